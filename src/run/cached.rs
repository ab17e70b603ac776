//! The runner that asks the cache first, and stores what the next runner makes.

use std::sync::Arc;

use super::events::{Event, Note, Place, Stopwatch};
use super::identify::identify;
use super::outcome::Outcome;
use super::runner::{Runner, Task};
use super::schedule::{Defer, ExpectLong};
use crate::cache::{Cache, Exchange, Lookup, PendingResult, StepResult, Verdict};
use crate::inputs::{InputContext, Miss, Uncacheable, objects_to_listing};
use crate::plan::{Action, OnMiss};
use crate::remote::Traffic;
use crate::store::Key;
use crate::system::Moment;

/// The key that a step has missed under, and why. Or why its result cannot be stored.
type Missed = Result<(Key, Miss), Uncacheable>;

/// The first runner of a compile that uses the cache.
pub struct CachedRunner<'a, 'worker> {
    pub cache: &'a Cache<'a>,
    pub inputs: &'a InputContext<'a>,
    pub next: &'a dyn Runner,
    /// Where to leave the work that no step waits for.
    pub defer: Defer<'worker, 'a>,
    pub expect_long: ExpectLong<'worker>,
}

impl Runner for CachedRunner<'_, '_> {
    fn run(&self, task: &Task) -> Outcome {
        let stopwatch = Stopwatch::start();
        let mut exchange = Exchange::default();
        let lookup = (self.cache).lookup(task.id, &task.step, &mut exchange, self.expect_long);
        report(task, exchange);
        let missed = match lookup {
            Ok(Lookup {
                key,
                found: Ok(hit),
            }) => {
                task.emit(Event::LookedUp {
                    verdict: Verdict::Hit,
                    key: Some(key),
                    span: stopwatch.stop(),
                });
                task.emit(Event::Found {
                    place: if hit.is_shared {
                        Place::SharedCache
                    } else {
                        Place::Local
                    },
                    saved_cpu: hit.cpu,
                });
                return Outcome::success(hit.messages);
            }
            Ok(Lookup {
                key,
                found: Err(miss),
            }) => Ok((key, miss)),
            Err(refusal) => Err(refusal),
        };
        self.run_missed(task, missed, stopwatch)
    }
}

impl CachedRunner<'_, '_> {
    /// Runs a step whose result is not in the cache. `lookup` has run since it was looked for.
    fn run_missed(&self, task: &Task, missed: Missed, lookup: Stopwatch) -> Outcome {
        let (verdict, key) = match &missed {
            Ok((key, miss)) => (Verdict::Miss(miss.clone()), Some(key.clone())),
            Err(refusal) => (Verdict::Uncacheable(refusal.clone()), None),
        };
        task.emit(Event::LookedUp {
            verdict,
            key,
            span: lookup.stop(),
        });
        if !matches!(task.step.action, Action::Builtin(_)) {
            (self.expect_long)();
        }
        if let Err(failure) = self.unpack_inputs(task) {
            task.ran(Stopwatch::start(), failure.status);
            refuse(task, Uncacheable::Failed);
            return failure;
        }
        let Ok((key, miss)) = missed else {
            return self.run_unstored(task);
        };
        match self.cache.before_run(&task.step, key, miss) {
            Ok(pending) => self.run_and_store(task, pending),
            Err(refusal) => {
                refuse(task, refusal);
                self.run_unstored(task)
            }
        }
    }

    /// Brings the outputs of earlier hits to the disk. Where they prove to be lost, their step runs
    /// after all. Its messages have been shown already, so only its failure is passed on.
    fn unpack_inputs(&self, task: &Task) -> Result<(), Outcome> {
        for packed in self.cache.packed_inputs(&task.step) {
            let mut failure = None;
            packed.arrival.get_or_init(|| {
                let writer = task.for_step(packed.id, packed.step.clone());
                let mut exchange = Exchange::default();
                let unpacked = self.cache.unpack(&packed, &mut exchange);
                report(&writer, exchange);
                if let Err(miss) = unpacked {
                    let lookup = Stopwatch::start();
                    let missed = self.cache.key(&writer.step).map(|key| (key, miss));
                    failure = Some(self.run_missed(&writer, missed, lookup))
                        .filter(|outcome| !outcome.is_success());
                }
            });
            failure.map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    /// Runs a step as it would run with the cache off.
    fn run_unstored(&self, task: &Task) -> Outcome {
        let mut plain = task.clone();
        if plain.step.on_miss != OnMiss::default() {
            Arc::make_mut(&mut plain.step).on_miss = OnMiss::default();
        }
        let outcome = self.next.run(&plain);
        self.cache.after_run(&task.step);
        outcome
    }

    fn run_and_store(&self, task: &Task, pending: PendingResult) -> Outcome {
        let Self {
            cache,
            inputs,
            next,
            ..
        } = *self;
        let has_tool = task.step.policy.tool.is_some();
        if has_tool && inputs.store().is_writable() {
            // The tool is hashed while it runs, so that storing its result need not wait for that.
            let task = task.clone();
            (self.defer)(Box::new(move || {
                drop(identify(&task, inputs, next, Moment::now()))
            }));
        }
        let mut outcome = next.run(task);
        cache.after_run(&task.step);
        // The user must not see a message about flags that only the cache has asked for.
        if task.step.on_miss.asks_for_header_list
            && objects_to_listing(&task.step, inputs, &outcome.messages.stderr)
        {
            refuse(task, Uncacheable::UnknownTool);
            return self.run_unstored(task);
        }
        let Some(outputs) = outcome
            .is_success()
            .then(|| cache.outputs(&task.step))
            .flatten()
        else {
            refuse(task, Uncacheable::Failed);
            return outcome;
        };
        if !inputs.store().is_writable() {
            refuse(task, Uncacheable::Unwritable);
            return outcome;
        }
        let precompiled = std::mem::take(&mut outcome.precompiled);
        let result = StepResult {
            outputs,
            messages: outcome.messages.clone(),
            precompiled,
            cpu: task.events.cpu_of_runs(task.id),
        };
        let task = task.clone();
        (self.defer)(Box::new(move || {
            let identity = has_tool
                .then(|| identify(&task, inputs, next, pending.started))
                .transpose();
            let stopwatch = Stopwatch::start();
            let stored =
                identity.and_then(|identity| cache.store(&task.step, &pending, result, identity));
            let verdict = stored.map_or_else(Verdict::Uncacheable, |upload| {
                upload.into_iter().for_each(|it| report(&task, it.send()));
                Verdict::Miss(pending.miss)
            });
            task.emit(Event::Stored {
                verdict,
                span: stopwatch.stop(),
            });
        }));
        outcome
    }
}

/// Reports that a step's result will not be stored.
fn refuse(task: &Task, refusal: Uncacheable) {
    task.emit(Event::Stored {
        verdict: Verdict::Uncacheable(refusal),
        span: Stopwatch::start().stop(),
    });
}

/// Reports what has passed between the shared cache and this step, if anything has.
fn report(task: &Task, Exchange { traffic, fault }: Exchange) {
    if traffic != Traffic::default() {
        task.emit(Event::Moved(traffic));
    }
    if let Some(fault) = fault {
        task.note(Note::NotShared(fault.to_string()));
    }
}
