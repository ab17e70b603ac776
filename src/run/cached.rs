//! Puts the cache in front of the executor.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;
use std::time::SystemTime;

use super::Context;
use super::done::{Account, Done, Status};
use super::executor::Executor;
use super::schedule::{Execute, Priority};
use crate::cache::{Cache, Executed, Lookup, Printed, Ran, ToRun, Verdict};
use crate::plan::{Plan, Step, StepKind};
use crate::system::lock;

impl Executed for Done {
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

/// Work that fills the cache, and that no step waits for.
enum Chore<'a> {
    Prepare,
    File(Box<Ran<'a>>),
}

/// A long plan may never leave a worker idle. Past this, results are filed as they come.
const MOST_CHORES: usize = 24;

pub struct Cached<'a> {
    executor: &'a Executor<'a>,
    plan: &'a Plan,
    cache: Option<Cache<'a>>,
    explains: bool,
    /// Steps that have been looked up in vain, and wait for a worker.
    missed: Mutex<HashMap<usize, Box<ToRun<'a>>>>,
    chores: Mutex<VecDeque<(Priority, Chore<'a>)>>,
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
            chores: Mutex::default(),
        }
    }

    pub fn close(self) {
        self.cache.into_iter().for_each(Cache::close);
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
    fn at_once(&self, priority: Priority) -> Option<Done> {
        let step = priority.step();
        let start = SystemTime::now();
        match self
            .cache
            .as_ref()
            .map(|cache| cache.lookup(&self.plan.steps[step]))
        {
            Some(Lookup::Hit(Printed { stdout, stderr })) => {
                let cache = self.account(step, Verdict::Hit, Vec::new());
                return Some(Done {
                    stdout,
                    stderr,
                    cache,
                    ..Done::since(start)
                });
            }
            Some(Lookup::Run(to_run)) => {
                lock(&self.chores)
                    .extend(to_run.may_be_stored().then_some((priority, Chore::Prepare)));
                lock(&self.missed).insert(step, to_run);
            }
            None => {}
        }
        // The caller starts the program of `-run`, once the scratch space is gone.
        (self.plan.steps[step].kind == StepKind::Run).then(|| Done::since(start))
    }

    fn execute(&self, priority: Priority, report: &dyn Fn(Done)) {
        let step = priority.step();
        let to_run = lock(&self.missed).remove(&step);
        let Some((cache, to_run)) = self.cache.as_ref().zip(to_run) else {
            return report(self.executor.perform(&self.plan.steps[step], priority));
        };
        let perform = |step: &Step| self.executor.perform(step, priority);
        let (done, mut ran) = cache.run(*to_run, &perform);
        let notes = std::mem::take(&mut ran.notes);
        let mut verdict = ran.verdict();
        // `--explain` says whether the result could be stored, which only filing shows.
        if self.explains
            || !matches!(verdict, Verdict::Miss(_))
            || lock(&self.chores).len() > MOST_CHORES
        {
            verdict = cache.file(ran, &perform);
        } else {
            lock(&self.chores).push_back((priority, Chore::File(Box::new(ran))));
        }
        report(Done {
            cache: self.account(step, verdict, notes),
            ..done
        });
    }

    fn has_chores(&self) -> bool {
        !lock(&self.chores).is_empty()
    }

    fn do_chores(&self) {
        let next = || self.cache.as_ref().zip(lock(&self.chores).pop_front());
        while let Some((cache, (priority, chore))) = next() {
            let perform = |step: &Step| self.executor.perform(step, priority);
            match chore {
                Chore::Prepare => cache.prepare(&self.plan.steps[priority.step()], &perform),
                Chore::File(ran) => drop(cache.file(*ran, &perform)),
            }
        }
    }

    fn cancel(&self) {
        self.executor.cancel();
    }
}
