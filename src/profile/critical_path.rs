//! The longest chain of steps in which each had to wait for the one before.

use super::build::Step;

/// The indices of its steps, first to last. An edge that the times contradict is ignored, so no
/// trace has a loop, and the chain is never longer than the build.
pub fn critical_path(steps: &[Step]) -> Vec<usize> {
    // For each step so far: the length of the longest chain that ends in it, and the step before.
    let mut chains: Vec<(u64, Option<usize>)> = Vec::with_capacity(steps.len());
    for (at, step) in steps.iter().enumerate() {
        let earlier = (step.after.iter().copied())
            .filter(|&other| other < at && steps[other].span.end <= step.span.start);
        let before = earlier.max_by_key(|&other| chains[other].0);
        let length = before.map_or(0, |other| chains[other].0) + (step.span.end - step.span.start);
        chains.push((length, before));
    }
    let last = (0..chains.len()).max_by_key(|&at| chains[at].0);
    let mut path = Vec::from_iter(std::iter::successors(last, |&at| chains[at].1));
    path.reverse();
    path
}
