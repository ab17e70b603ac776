//! Which step runs when. The graph is all that this knows of them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::mpsc;
use std::thread::{self, Builder};

use super::done::Done;

/// Steps are taken longest path first within runs of this many, so that a call with hundreds of
/// sources reports the first one's errors before it has begun the last.
const WINDOW: usize = 128;

pub struct Node<'a> {
    /// Steps that must finish first. A later one among them need not succeed, since its failure
    /// is only reported in its turn.
    pub after: &'a [usize],
    /// All earlier steps must succeed first.
    pub ordered: bool,
    pub cost: u64,
}

/// The greater runs first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(Default))]
pub struct Priority {
    window: Reverse<usize>,
    longest_path: u64,
    step: Reverse<usize>,
}

impl Priority {
    pub fn step(self) -> usize {
        self.step.0
    }
}

pub trait Execute: Sync {
    /// Finishes a step on the scheduler's thread, if that takes no time worth a worker.
    fn at_once(&self, priority: Priority) -> Option<Done>;
    /// Runs a step on a worker's thread, and calls `report` once.
    fn execute(&self, priority: Priority, report: &dyn Fn(Done));
    /// Makes every running `execute` return soon.
    fn cancel(&self);
    /// Whether there is work that no step waits for. It gets idle workers, and the time at the end.
    fn has_chores(&self) -> bool {
        false
    }
    fn do_chores(&self) {}
}

/// These come in plan order, whatever order the steps ran in.
pub enum Event<'a> {
    /// All before this step have succeeded.
    Reached(usize),
    Finished(usize, &'a Done),
}

/// Runs until all have succeeded, or one has failed and all before it have succeeded: the call
/// then ends as it would have one step at a time. Steps after the failure have no result.
pub fn run(
    nodes: &[Node],
    workers: usize,
    executor: &impl Execute,
    tell: &mut dyn FnMut(Event),
) -> Vec<Option<Done>> {
    let mut state = State::new(nodes, tell);
    let (sender, reports) = mpsc::channel();
    thread::scope(|scope| {
        let mut running = 0;
        while !state.is_over() {
            if let Some(priority) = state.unblocked.pop() {
                match executor.at_once(priority) {
                    Some(done) => state.finish(priority.step(), done),
                    None => state.queue.push(priority),
                }
            } else if let Some(priority) = (running < workers).then(|| state.next()).flatten() {
                running += 1;
                let sender = sender.clone();
                let work = move || {
                    let _alarm = Alarm(sender.clone());
                    executor.execute(priority, &|done| {
                        drop(sender.send(Some((priority.step(), done))))
                    });
                };
                // Where the system allows no more threads, the steps take turns on this one.
                if Builder::new().spawn_scoped(scope, work.clone()).is_err() {
                    work();
                }
            } else {
                assert!(running > 0, "steps wait for each other");
                if running < workers && executor.has_chores() {
                    let _ = Builder::new().spawn_scoped(scope, || executor.do_chores());
                }
                let Ok(Some((step, done))) = reports.recv() else {
                    break;
                };
                running -= 1;
                state.finish(step, done);
            }
        }
        if running > 0 {
            executor.cancel();
        }
        executor.do_chores();
    });
    state
        .done
        .iter_mut()
        .skip(state.frontier + 1)
        .for_each(|done| *done = None);
    state.done
}

/// Wakes the scheduler if a worker panics, which would otherwise leave it waiting for ever.
struct Alarm(mpsc::Sender<Option<(usize, Done)>>);

impl Drop for Alarm {
    fn drop(&mut self) {
        if thread::panicking() {
            let _ = self.0.send(None);
        }
    }
}

struct State<'a> {
    nodes: &'a [Node<'a>],
    tell: &'a mut dyn FnMut(Event),
    priorities: Vec<Priority>,
    dependents: Vec<Vec<usize>>,
    waits_for: Vec<usize>,
    /// Free to run, and not yet offered to `at_once`.
    unblocked: BinaryHeap<Priority>,
    /// Waiting for a worker.
    queue: BinaryHeap<Priority>,
    done: Vec<Option<Done>>,
    /// The first step that has not succeeded.
    frontier: usize,
    first_failure: usize,
}

impl<'a> State<'a> {
    fn new(nodes: &'a [Node], tell: &'a mut dyn FnMut(Event)) -> Self {
        let mut dependents = vec![Vec::new(); nodes.len()];
        let mut paths: Vec<u64> = nodes.iter().map(|node| node.cost).collect();
        for (step, node) in nodes.iter().enumerate().rev() {
            for &earlier in node.after {
                dependents[earlier].push(step);
                paths[earlier] = paths[earlier].max(nodes[earlier].cost + paths[step]);
            }
        }
        let priority = |(step, longest_path)| Priority {
            window: Reverse(step / WINDOW),
            longest_path,
            step: Reverse(step),
        };
        let priorities: Vec<_> = paths.into_iter().enumerate().map(priority).collect();
        let waits_for: Vec<_> = nodes
            .iter()
            .map(|node| node.after.len() + usize::from(node.ordered))
            .collect();
        let mut state = Self {
            nodes,
            tell,
            unblocked: priorities
                .iter()
                .copied()
                .filter(|priority| waits_for[priority.step()] == 0)
                .collect(),
            queue: BinaryHeap::new(),
            priorities,
            dependents,
            waits_for,
            done: vec![None; nodes.len()],
            frontier: 0,
            first_failure: nodes.len(),
        };
        state.reach_frontier();
        state
    }

    fn is_over(&self) -> bool {
        self.frontier == self.first_failure
    }

    fn next(&mut self) -> Option<Priority> {
        let is_needed = |step: &usize| *step < self.first_failure;
        std::iter::from_fn(|| self.queue.pop()).find(|priority| {
            is_needed(&priority.step()) || self.dependents[priority.step()].iter().any(is_needed)
        })
    }

    fn release(&mut self, step: usize) {
        self.waits_for[step] -= 1;
        if self.waits_for[step] == 0 {
            self.unblocked.push(self.priorities[step]);
        }
    }

    fn reach_frontier(&mut self) {
        if let Some(node) = self.nodes.get(self.frontier) {
            (self.tell)(Event::Reached(self.frontier));
            if node.ordered {
                self.release(self.frontier);
            }
        }
    }

    fn finish(&mut self, step: usize, done: Done) {
        for dependent in std::mem::take(&mut self.dependents[step]) {
            if done.status.is_success() || dependent < step {
                self.release(dependent);
            }
        }
        if !done.status.is_success() {
            self.first_failure = self.first_failure.min(step);
        }
        self.done[step] = Some(done);
        while let Some(Some(done)) = self.done.get_mut(self.frontier) {
            (self.tell)(Event::Finished(self.frontier, done));
            done.stdout = Vec::new();
            if !done.status.is_success() {
                break;
            }
            self.frontier += 1;
            self.reach_frontier();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;
    use std::time::SystemTime;

    use super::*;
    use crate::error::Error;

    struct Fake {
        failing: &'static [usize],
        started: Mutex<Vec<usize>>,
    }

    impl Execute for Fake {
        fn at_once(&self, _: Priority) -> Option<Done> {
            None
        }

        fn execute(&self, priority: Priority, report: &dyn Fn(Done)) {
            self.started.lock().unwrap().push(priority.step());
            report(match self.failing.contains(&priority.step()) {
                true => Done::failed(&Error::new("no"), 1),
                false => Done::since(SystemTime::now()),
            });
        }

        fn cancel(&self) {}
    }

    /// Two chains, 0-1 and the longer 2-3, then an ordered step that reads only from the second.
    fn started_and_told(failing: &'static [usize]) -> (Vec<usize>, Vec<usize>) {
        let node = |after, cost| Node {
            after,
            ordered: false,
            cost,
        };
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
        let fake = Fake {
            failing,
            started: Mutex::default(),
        };
        let mut told = Vec::new();
        run(&nodes, 1, &fake, &mut |event| {
            if let Event::Finished(step, _) = event {
                told.push(step);
            }
        });
        (fake.started.into_inner().unwrap(), told)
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
        let node = |after, cost| Node {
            after,
            ordered: false,
            cost,
        };
        let nodes = [node(&[3], 1), node(&[0], 1), node(&[], 9), node(&[], 1)];
        for (failing, expected) in [(&[3][..], 4), (&[2], 3), (&[1, 3], 2)] {
            let fake = Fake {
                failing,
                started: Mutex::default(),
            };
            let done = run(&nodes, 1, &fake, &mut |_| {});
            assert_eq!(done.iter().flatten().count(), expected, "{failing:?}");
        }
    }

    #[test]
    fn an_ordered_step_never_runs_after_a_failure() {
        assert_eq!(started_and_told(&[1]).0, [2, 3, 0, 1]);
    }
}
