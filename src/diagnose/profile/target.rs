//! A GPU target that costs much of a build.

use std::collections::{BTreeMap, BTreeSet};

use crate::cuda::Target;
use crate::diagnose::{Code, Finding};
use crate::profile::{Profile, Step, Tool};
use crate::text::{duration, joined, percent};

/// The part of the CPU time from which a target is costly: a third, to one digit.
const LEAST_SHARE: f64 = 0.3;

pub fn advise(profile: &Profile, worthwhile: f64) -> Option<Finding> {
    let build = &profile.build;
    let mut savings: BTreeMap<Target, f64> = BTreeMap::new();
    for file in build.sources() {
        for (target, seconds) in avoidable(build.steps_of(file)) {
            *savings.entry(target).or_default() += seconds;
        }
    }
    let (&target, &seconds) = savings.iter().max_by(|a, b| a.1.total_cmp(b.1))?;
    let whole = profile.total.work;
    if seconds < worthwhile.max(LEAST_SHARE * whole) {
        return None;
    }
    let all = BTreeSet::from_iter(profile.targets.iter().filter_map(|(target, _)| *target));
    let others = all.iter().filter(|other| **other != target);
    let message = format!(
        "{target} is the costliest of {} GPU targets\n\
         measured saving without it: {} of CPU time ({})",
        all.len(),
        duration(seconds),
        percent(seconds, whole),
    );
    Some(Finding::note(Code::CostlyTarget, message).fix(format!(
        "while you develop, build only for your own GPU: -arch=native, or CMAKE_CUDA_ARCHITECTURES=native\n\
         or if your GPU does not need {target}, leave out just that: CMAKE_CUDA_ARCHITECTURES='{}'",
        joined(others.map(|other| other.bare()), ";"),
    )))
}

/// The steps of one file that would go with their target, each with its CPU time.
///
/// A file's only target cannot go. Nor can PTX from which another target's cubin may be made, as
/// under `arch=compute_80,code=[sm_80,sm_86]`. What a base directory would save is not counted twice.
fn avoidable<'a>(
    steps: impl Iterator<Item = &'a Step> + Clone,
) -> impl Iterator<Item = (Target, f64)> {
    let targets = |wanted: fn(Tool) -> bool| {
        let steps = steps.clone().filter(|step| wanted(step.tool));
        BTreeSet::from_iter(steps.filter_map(|step| step.target))
    };
    let (all, with_ptx) = (targets(|_| true), targets(Tool::writes_ptx));
    let borrows_ptx = all.difference(&with_ptx).max().copied();
    steps.filter_map(move |step| {
        let target = step.target.filter(|_| all.len() > 1)?;
        let is_shared = step.tool != Tool::Ptxas && borrows_ptx.is_some_and(|it| it > target);
        (!is_shared && !step.wants_base_dir).then(|| (target, step.work()))
    })
}
