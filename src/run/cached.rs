//! Puts the cache in front of the executor.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use super::Context;
use super::done::{Done, Status};
use super::executor::Executor;
use super::schedule::{Execute, Priority};
use crate::cache::{self, Cache, Lookup, Pending, Verdict};
use crate::plan::Plan;

/// What `--explain` and `--trace` say of the cache's part in a step.
#[derive(Debug, Clone)]
pub struct Account {
    pub verdict: Verdict,
    /// What became of precompiled headers, and after a miss the key's fields.
    pub details: Vec<String>,
}

impl cache::Outcome for Done {
    fn exit_code(&self) -> Option<u8> {
        match self.status {
            Status::Exited(code) => Some(code),
            Status::Signalled(_) => None,
        }
    }

    fn stdout(&self) -> &[u8] {
        &self.stdout
    }

    fn stderr(&self) -> &[u8] {
        &self.stderr
    }
}

pub struct Cached<'a> {
    executor: &'a Executor<'a>,
    plan: &'a Plan,
    cache: Option<Cache<'a>>,
    explains: bool,
    /// Steps that have been looked up in vain, and wait for a worker.
    missed: Mutex<HashMap<usize, Box<Pending<'a>>>>,
}

impl<'a> Cached<'a> {
    pub fn new(
        executor: &'a Executor<'a>,
        plan: &'a Plan,
        context: &Context<'a>,
        terminal: bool,
    ) -> Self {
        Self {
            executor,
            plan,
            cache: Cache::open(
                context.settings,
                context.env,
                plan,
                executor.dir(),
                terminal,
            ),
            explains: context.settings.explain,
            missed: Mutex::default(),
        }
    }

    pub fn close(self) {
        self.cache.into_iter().for_each(Cache::close);
    }

    fn missed(&self) -> MutexGuard<'_, HashMap<usize, Box<Pending<'a>>>> {
        self.missed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn account(&self, step: usize, verdict: Verdict, mut details: Vec<String>) -> Option<Account> {
        let is_miss = matches!(verdict, Verdict::Miss(_));
        let cache = self.cache.as_ref().filter(|_| self.explains && is_miss);
        let key = cache.and_then(|cache| cache.describe(&self.plan.steps[step]));
        details.extend(key.iter().flat_map(|key| key.lines()).map(str::to_owned));
        Some(Account { verdict, details })
    }
}

impl Execute for Cached<'_> {
    /// A hit takes no worker, no job slot and none of the memory budget.
    fn at_once(&self, step: usize) -> Option<Done> {
        let start = SystemTime::now();
        match self
            .cache
            .as_ref()
            .map(|cache| cache.lookup(&self.plan.steps[step]))
        {
            Some(Lookup::Hit(cache::Messages { stdout, stderr })) => {
                let cache = self.account(step, Verdict::Hit, Vec::new());
                return Some(Done {
                    stdout,
                    stderr,
                    cache,
                    ..Done::since(start)
                });
            }
            Some(Lookup::Run(pending)) => drop(self.missed().insert(step, pending)),
            None => {}
        }
        self.executor.at_once(step)
    }

    /// The result is filed after the report, while the steps that waited for it run.
    fn execute(&self, priority: Priority, report: &dyn Fn(Done)) {
        let step = priority.step();
        let pending = self.missed().remove(&step);
        let Some((cache, pending)) = self.cache.as_ref().zip(pending) else {
            return self.executor.execute(priority, report);
        };
        let (done, mut ran) = cache.run(*pending, &|step| self.executor.perform(step, priority));
        let notes = std::mem::take(&mut ran.notes);
        let tell = |verdict| {
            report(Done {
                cache: self.account(step, verdict, notes),
                ..done
            })
        };
        if self.explains {
            // Only filing shows whether the result could be stored.
            tell(cache.file(ran));
        } else {
            tell(ran.verdict());
            cache.file(ran);
        }
    }

    fn cancel(&self) {
        self.executor.cancel();
    }
}
