//! The worker threads that run a plan's steps. The graph is all that they know of the steps.
//!
//! There is no thread that only schedules. Each worker takes the best ready step, runs it, and
//! takes the next. The first worker stays alone until the work proves long, since a few cache hits are
//! over sooner on one thread than on two.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Builder, Scope};
use std::time::{Duration, Instant};

use super::outcome::Outcome;
use super::readiness::{Node, Priority, Progress, StepStates};
use crate::system::lock;

/// The most background tasks that wait. A long plan may never leave a worker idle, so further ones run at once.
const MOST_DEFERRED: usize = 24;

/// How long the first worker may stay alone with steps that have not called themselves long.
const TIME_ALONE: Duration = Duration::from_millis(10);

/// Work that no step waits for. It gets idle workers, and the time at the end.
pub type BackgroundTask<'a> = Box<dyn FnOnce() + Send + 'a>;

/// The way for a running step to leave a [`BackgroundTask`] with the scheduler.
pub type Defer<'worker, 'a> = &'worker (dyn Fn(BackgroundTask<'a>) + Sync);

/// The way for a running step to say that it will take long, so that other steps start beside it.
pub type ExpectLong<'worker> = &'worker (dyn Fn() + Sync);

/// What runs one step.
type RunStep<'r, 'a> = &'r (dyn Fn(Priority, Defer<'_, 'a>, ExpectLong) -> Outcome + Sync);

/// Runs steps on up to `workers` threads until all have succeeded, or one has failed and all before it
/// have succeeded. The compile then ends as it would have one step at a time, and that failure is
/// returned. `cancel` must make every running step return soon.
pub fn run<'a>(
    nodes: &[Node],
    workers: usize,
    run_step: RunStep<'_, 'a>,
    cancel: &(dyn Fn() + Sync),
    tell: &mut (dyn FnMut(Progress) + Send),
) -> Option<(usize, Outcome)> {
    let scheduler = Scheduler {
        workers,
        run_step,
        cancel,
        state: Mutex::new(WorkerState {
            steps: StepStates::new(nodes, tell),
            deferred: VecDeque::new(),
            running: 0,
            in_background: 0,
            idle: 0,
            is_starting: true,
            alone_since: Some(Instant::now()),
            has_panicked: false,
        }),
        changed: Condvar::new(),
    };
    thread::scope(|scope| scheduler.work(scope));
    lock(&scheduler.state).steps.take_failure()
}

/// What the workers share.
struct Scheduler<'s, 'a> {
    workers: usize,
    run_step: RunStep<'s, 'a>,
    cancel: &'s (dyn Fn() + Sync),
    state: Mutex<WorkerState<'s, 'a>>,
    changed: Condvar,
}

/// What there is to do, and how many workers are doing what.
struct WorkerState<'s, 'a> {
    steps: StepStates<'s>,
    deferred: VecDeque<BackgroundTask<'a>>,
    running: usize,
    /// How many run a background task. Those never keep a step from starting.
    in_background: usize,
    idle: usize,
    /// Whether a worker has been started, and has yet to look for work.
    is_starting: bool,
    /// `None` once further workers are wanted.
    alone_since: Option<Instant>,
    has_panicked: bool,
}

impl<'s, 'a> Scheduler<'s, 'a> {
    /// One worker's loop.
    fn work<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let _alarm = PanicAlarm(self);
        let mut state = lock(&self.state);
        state.is_starting = false;
        while !state.has_panicked {
            if self.has_step(&mut state)
                && let Some(priority) = state.steps.take_ready()
            {
                state.running += 1;
                self.call_for_help(state, scope);
                let defer = |task| self.defer(task, scope);
                let outcome = (self.run_step)(priority, &defer, &|| self.expect_long(scope));
                state = self.finish(priority.step(), outcome);
            } else if self.has_background_task(&state)
                && let Some(task) = state.deferred.pop_front()
            {
                state.in_background += 1;
                self.call_for_help(state, scope);
                task();
                state = lock(&self.state);
                state.in_background -= 1;
            } else if state.steps.is_over() {
                break;
            } else {
                assert!(state.running > 0, "steps wait for each other");
                state.idle += 1;
                state = self
                    .changed
                    .wait(state)
                    .unwrap_or_else(PoisonError::into_inner);
                state.idle -= 1;
            }
        }
        self.changed.notify_all();
    }

    fn has_step(&self, state: &mut WorkerState) -> bool {
        state.running < self.workers && state.steps.has_ready()
    }

    fn has_background_task(&self, state: &WorkerState) -> bool {
        state.running + state.in_background < self.workers && !state.deferred.is_empty()
    }

    /// Wakes or starts one more worker, if there is work for it. That one calls for the next.
    fn call_for_help<'scope>(
        &'scope self,
        mut state: MutexGuard<WorkerState>,
        scope: &'scope Scope<'scope, '_>,
    ) {
        state
            .alone_since
            .take_if(|since| since.elapsed() > TIME_ALONE);
        let has_work = self.has_step(&mut state) || self.has_background_task(&state);
        if !has_work || state.is_starting || state.alone_since.is_some() {
            return;
        }
        if state.idle > 0 {
            return self.changed.notify_one();
        }
        // Where the system allows no more threads, the work takes turns on those that there are.
        let worker = Builder::new().spawn_scoped(scope, || self.work(scope));
        state.is_starting = worker.is_ok();
    }

    fn expect_long<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>) {
        let mut state = lock(&self.state);
        if state.alone_since.take().is_some() {
            self.call_for_help(state, scope);
        }
    }

    fn defer<'scope>(&'scope self, task: BackgroundTask<'a>, scope: &'scope Scope<'scope, '_>) {
        let mut state = lock(&self.state);
        if state.deferred.len() >= MOST_DEFERRED {
            drop(state);
            return task();
        }
        state.deferred.push_back(task);
        self.call_for_help(state, scope);
    }

    /// Enters a step's outcome, and ends the other steps if it decides the compile.
    fn finish(&self, step: usize, outcome: Outcome) -> MutexGuard<'_, WorkerState<'s, 'a>> {
        let mut state = lock(&self.state);
        state.running -= 1;
        if !state.steps.is_over() {
            state.steps.finish(step, outcome);
            if state.steps.is_over() && state.running > 0 {
                (self.cancel)();
            }
        }
        state
    }
}

/// Stops the other workers if its own panics, since they would wait for its step for ever.
struct PanicAlarm<'r, 's, 'a>(&'r Scheduler<'s, 'a>);

impl Drop for PanicAlarm<'_, '_, '_> {
    fn drop(&mut self) {
        if thread::panicking() {
            lock(&self.0.state).has_panicked = true;
            self.0.changed.notify_all();
            (self.0.cancel)();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::{Arc, Barrier};

    use super::*;
    use crate::cache::Messages;
    use crate::error::Error;

    fn node(after: &[usize], cost: u64) -> Node<'_> {
        Node {
            after,
            ordered: false,
            cost,
        }
    }

    fn outcome(succeeds: bool) -> Outcome {
        match succeeds {
            true => Outcome::success(Messages::default()),
            false => Outcome::failure(&Error::new("no"), 1),
        }
    }

    /// The steps in the order in which one worker starts them, and those that are told to have finished.
    fn run_alone(nodes: &[Node], failing: &[usize]) -> (Vec<usize>, Vec<usize>) {
        let (started, mut told, mut reached) = (Mutex::new(Vec::new()), Vec::new(), 0);
        let run_step = |priority: Priority, _: Defer, _: ExpectLong| {
            lock(&started).push(priority.step());
            outcome(!failing.contains(&priority.step()))
        };
        let failure = run(
            nodes,
            1,
            &run_step,
            &|| (),
            &mut |progress| match progress {
                Progress::Reached(step) => reached = step,
                Progress::Finished(_) => told.push(reached),
            },
        );
        assert_eq!(failure.map(|(step, _)| step), failing.first().copied());
        (started.into_inner().unwrap(), told)
    }

    /// Two chains, 0-1 and the longer 2-3, then an ordered step that reads only from the second.
    fn started_and_told(failing: &'static [usize]) -> (Vec<usize>, Vec<usize>) {
        let nodes = [
            node(&[], 1),
            node(&[0], 5),
            node(&[], 1),
            node(&[2], 9),
            Node {
                ordered: true,
                ..node(&[3], 1)
            },
        ];
        run_alone(&nodes, failing)
    }

    #[test]
    fn the_longest_path_runs_first_and_is_told_in_plan_order() {
        assert_eq!(
            started_and_told(&[]),
            (vec![2, 3, 0, 1, 4], vec![0, 1, 2, 3, 4])
        );
    }

    #[test]
    fn the_earliest_failure_in_plan_order_ends_the_call() {
        assert_eq!(started_and_told(&[1, 3]), (vec![2, 3, 0, 1], vec![0, 1]));
        assert_eq!(started_and_told(&[2]), (vec![2, 0, 1], vec![0, 1, 2]));
    }

    #[test]
    fn a_later_step_that_is_awaited_runs_and_fails_in_its_turn() {
        let nodes = [node(&[3], 1), node(&[0], 1), node(&[], 9), node(&[], 1)];
        for (failing, expected) in [(&[3][..], 4), (&[2], 3), (&[1, 3], 2)] {
            assert_eq!(run_alone(&nodes, failing).1.len(), expected, "{failing:?}");
        }
    }

    #[test]
    fn an_ordered_step_never_runs_after_a_failure() {
        assert_eq!(started_and_told(&[1]).0, [2, 3, 0, 1]);
    }

    #[test]
    fn ready_steps_run_side_by_side_and_a_failure_cancels_the_later_ones() {
        let (all_started, cancelled) = (Barrier::new(3), Barrier::new(3));
        let run_step = |priority: Priority, _: Defer, expect_long: ExpectLong| {
            expect_long();
            all_started.wait();
            if priority.step() > 0 {
                cancelled.wait();
            }
            outcome(false)
        };
        let nodes = [node(&[], 1), node(&[], 2), node(&[], 3)];
        let failure = run(&nodes, 3, &run_step, &|| _ = cancelled.wait(), &mut |_| {});
        assert_eq!(failure.map(|(step, _)| step), Some(0));
    }

    #[test]
    fn quick_steps_start_no_more_threads_than_there_are_workers() {
        let threads = Mutex::new(HashSet::new());
        let run_step = |_: Priority, _: Defer, expect_long: ExpectLong| {
            expect_long();
            lock(&threads).insert(thread::current().id());
            outcome(true)
        };
        let nodes = Vec::from_iter((0..5000).map(|_| node(&[], 1)));
        run(&nodes, 2, &run_step, &|| (), &mut |_| {});
        assert!(lock(&threads).len() <= 2);
    }

    #[test]
    fn background_tasks_wait_for_an_idle_worker_and_all_run() {
        let order = Arc::new(Mutex::new(Vec::new()));
        let run_step = |priority: Priority, defer: Defer<'_, '_>, _: ExpectLong| {
            lock(&order).push(("step", priority.step()));
            let order = order.clone();
            defer(Box::new(move || {
                lock(&order).push(("background", priority.step()))
            }));
            outcome(true)
        };
        run(
            &[node(&[], 1), node(&[0], 1)],
            1,
            &run_step,
            &|| (),
            &mut |_| {},
        );
        assert_eq!(
            *lock(&order),
            [
                ("step", 0),
                ("step", 1),
                ("background", 0),
                ("background", 1)
            ]
        );
    }
}
