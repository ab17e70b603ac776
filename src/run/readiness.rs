//! Which steps are ready to run, which of them is the most urgent, and when the compile is over.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::outcome::Outcome;

/// The size of the runs of steps within which the longest path goes first. A call with hundreds of
/// sources then reports the first one's errors before it has begun the last.
const WINDOW: usize = 128;

/// A step, as the scheduler sees it.
pub struct Node<'a> {
    /// The steps that must finish first. A later one among them need not succeed, since its failure
    /// is only reported in its turn.
    pub after: &'a [usize],
    /// Whether all earlier steps must succeed first.
    pub ordered: bool,
    pub cost: u64,
}

/// A step's claim to a worker. The greater runs first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(test, derive(Default))]
pub struct Priority {
    window: Reverse<usize>,
    longest_path: u64,
    step: Reverse<usize>,
}

impl Priority {
    /// The step's place among the nodes.
    pub fn step(self) -> usize {
        self.step.0
    }
}

/// How far a compile has come. This is told in plan order, whatever order the steps ran in.
pub enum Progress<'a> {
    /// All before this step have succeeded.
    Reached(usize),
    /// The step that was last reached has ended.
    Finished(&'a Outcome),
}

/// Which steps wait, are ready or have finished.
pub struct StepStates<'a> {
    nodes: &'a [Node<'a>],
    tell: &'a mut (dyn FnMut(Progress) + Send),
    priorities: Vec<Priority>,
    dependents: Vec<Vec<usize>>,
    waits_for: Vec<usize>,
    ready: BinaryHeap<Priority>,
    /// The outcomes that have yet to be told, and that of the failure.
    outcomes: Vec<Option<Outcome>>,
    /// The first step that has not succeeded.
    frontier: usize,
    first_failure: usize,
}

impl<'a> StepStates<'a> {
    pub fn new(nodes: &'a [Node], tell: &'a mut (dyn FnMut(Progress) + Send)) -> Self {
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
            ready: priorities
                .iter()
                .copied()
                .filter(|priority| waits_for[priority.step()] == 0)
                .collect(),
            priorities,
            dependents,
            waits_for,
            outcomes: vec![None; nodes.len()],
            frontier: 0,
            first_failure: nodes.len(),
        };
        state.reach_frontier();
        state
    }

    pub fn is_over(&self) -> bool {
        self.frontier == self.first_failure
    }

    /// The failure that has ended the compile, with its step.
    pub fn take_failure(&mut self) -> Option<(usize, Outcome)> {
        let outcome = self.outcomes.get_mut(self.frontier)?.take()?;
        Some((self.frontier, outcome))
    }

    /// Takes the best ready step, after [`Self::has_ready`] has found one.
    pub fn take_ready(&mut self) -> Option<Priority> {
        self.ready.pop()
    }

    /// Whether a step is ready that can still decide the compile. It is then first in `ready`.
    pub fn has_ready(&mut self) -> bool {
        let is_needed = |step: &usize| *step < self.first_failure;
        while let Some(priority) = self.ready.peek().filter(|_| !self.is_over()) {
            if is_needed(&priority.step()) || self.dependents[priority.step()].iter().any(is_needed)
            {
                return true;
            }
            self.ready.pop();
        }
        false
    }

    fn release(&mut self, step: usize) {
        self.waits_for[step] -= 1;
        if self.waits_for[step] == 0 {
            self.ready.push(self.priorities[step]);
        }
    }

    fn reach_frontier(&mut self) {
        if let Some(node) = self.nodes.get(self.frontier) {
            (self.tell)(Progress::Reached(self.frontier));
            if node.ordered {
                self.release(self.frontier);
            }
        }
    }

    pub fn finish(&mut self, step: usize, outcome: Outcome) {
        for dependent in std::mem::take(&mut self.dependents[step]) {
            if outcome.is_success() || dependent < step {
                self.release(dependent);
            }
        }
        if !outcome.is_success() {
            self.first_failure = self.first_failure.min(step);
        }
        self.outcomes[step] = Some(outcome);
        while let Some(Some(outcome)) = self.outcomes.get(self.frontier) {
            (self.tell)(Progress::Finished(outcome));
            if !outcome.is_success() {
                break;
            }
            self.outcomes[self.frontier] = None;
            self.frontier += 1;
            self.reach_frontier();
        }
    }
}
