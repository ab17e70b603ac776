//! Cores that stood idle because of the order, or the number, of a build's jobs.

use crate::diagnose::{Code, Finding};
use crate::profile::{Build, Load, Profile, Span, seconds};
use crate::text::{duration, percent};

/// The part of a build's time that another schedule must save.
const LEAST_SHARE: f64 = 0.1;
/// The fewest compiles that show how a build is run.
const FEWEST_COMPILES: usize = 4;
/// Compiles that fill less of a build than this may have other work between them or beside them.
const BACK_TO_BACK: f64 = 0.8;
/// The microseconds without a compile after which the next one may have waited for other work.
const GAP: u64 = 1_000_000;

/// The part of a command's CPU time that its trace must hold. Other work may fill the cores that look idle.
const TRACED_SHARE: f64 = 0.7;

fn has_other_work(profile: &Profile) -> bool {
    (profile.command).is_some_and(|command| profile.total.cpu < TRACED_SHARE * command.cpu)
}

/// A build that runs one compile after the other.
pub fn serial_build(profile: &Profile, worthwhile: f64) -> Option<Finding> {
    let (build, wall) = (&profile.build, profile.wall());
    let cores = build.cores?;
    let compiling: f64 = build.compiles.iter().map(seconds).sum();
    // The compiles of an edit loop follow one another too.
    let is_one_build = build.pauses.is_empty() && build.sources().all(|it| it.runs.len() == 1);
    if profile.most_compiles_at_once > 1
        || build.compiles.len().min(build.sources().count()) < FEWEST_COMPILES
        || compiling < BACK_TO_BACK * wall
        || !is_one_build
        || has_other_work(profile)
    {
        return None;
    }
    // This goes by the cores that steps held, since CPU time would call those of a busy machine idle.
    let held = &profile.cores_held;
    let spread_out = held.average(&profile.span) * wall / f64::from(cores);
    let longest = build.compiles.iter().map(seconds).fold(0.0, f64::max);
    let least = spread_out.max(longest).max(profile.critical_seconds());
    let saving = held.busy_seconds() - least;
    if saving < worthwhile.max(LEAST_SHARE * wall) {
        return None;
    }
    let message = format!(
        "the build ran one compile at a time on {cores} cores\n\
         estimated saving with a job for each core: {} of {} ({})",
        duration(saving),
        duration(wall),
        percent(saving, wall),
    );
    Some(Finding::warning(Code::SerialBuild, message).fix(format!(
        "give the build tool -j{cores}\nor for a PyTorch extension, install ninja and unset MAX_JOBS"
    )))
}

/// A source that is still being compiled long after all the others.
pub fn slow_tail(profile: &Profile, worthwhile: f64) -> Option<Finding> {
    let build = &profile.build;
    let runs = (build.sources()).flat_map(|file| file.runs.iter().map(move |run| (file, run)));
    let mut runs = Vec::from_iter(runs);
    runs.sort_by_key(|(_, run)| run.end);
    let [.., _, (_, before), (file, last)] = runs[..] else {
        return None;
    };
    // A compile that began after all the others may have had to, as for a generated source.
    if last.start >= before.end || has_other_work(profile) {
        return None;
    }
    let start = start_of_stretch(build, last);
    let (together, alone) = (start..before.end, before.end..last.end);
    let work = Load::of_cpu(build.steps.iter().map(|step| (&step.span, step.work())));
    // What the tail would shrink by if it kept as many cores busy as the rest of the build did.
    let unused = seconds(&alone) * (1.0 - work.average(&alone) / work.average(&together));
    if unused.is_nan() {
        return None;
    }
    let wall = profile.wall();
    let least_saving = worthwhile.max(LEAST_SHARE * wall);
    let earlier = unused.min(seconds(&(start..last.start)));
    let (saving, change, fix) = match earlier >= least_saving {
        true => (
            earlier,
            "if it starts first",
            "put it first in the build's list of sources",
        ),
        false => (
            unused.min(seconds(last) / 2.0),
            "if it is split in halves",
            "move half of its kernels or template instantiations to a new source, and list both first",
        ),
    };
    if saving < least_saving {
        return None;
    }
    let name = profile.name_of(file);
    let message = format!(
        "{name} holds up the end: for the last {} it is the only source that is still being compiled\n\
         estimated saving {change}: {} of {} ({})",
        duration(seconds(&alone)),
        duration(saving),
        duration(wall),
        percent(saving, wall),
    );
    Some(Finding::note(Code::SlowTail, message).fix(fix).at(name))
}

/// When the unbroken stretch of compiles began that `run` is part of.
fn start_of_stretch(build: &Build, run: &Span) -> u64 {
    let mut stretch = 0..0;
    for compile in build.compiles.iter().take_while(|it| it.start <= run.start) {
        if compile.start > stretch.end + GAP || build.resumes_at(compile.start) {
            stretch.start = compile.start;
        }
        stretch.end = stretch.end.max(compile.end);
    }
    stretch.start
}
