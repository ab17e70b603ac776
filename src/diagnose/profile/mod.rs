//! Advice on a build's time. Each piece names its saving, and whether that is measured or estimated.

mod base_dir;
mod headers;
mod schedule;
mod target;

use super::{Code, Finding};
use crate::profile::Profile;

/// Seconds below which a saving is not worth a change to the build.
const WORTHWHILE: f64 = 2.0;

/// What the profile lacks, and then all the advice that applies.
pub fn advise(profile: &Profile) -> Vec<Finding> {
    let status = profile.command.map(|it| it.status).filter(|&it| it != 0);
    let is_whole = status.is_none() && !profile.is_cut;
    let findings = [
        status.map(failed_build),
        profile.is_cut.then(cut_trace),
        base_dir::advise(profile),
        schedule::serial_build(profile, WORTHWHILE),
        // The end of a build that has stopped early says nothing about that of a whole one.
        schedule::slow_tail(profile, WORTHWHILE).filter(|_| is_whole),
        target::advise(profile, WORTHWHILE),
        headers::advise(profile, WORTHWHILE),
    ];
    findings.into_iter().flatten().collect()
}

fn failed_build(status: u8) -> Finding {
    let message = format!(
        "the build ended with status {status}, and only the compiles that had ended are profiled"
    );
    Finding::error(Code::BuildFailed, message)
}

fn cut_trace() -> Finding {
    let message = "the trace ends early, as after a killed build, so its last steps may be missing";
    Finding::note(Code::CutTrace, message)
}

/// For a command in which no step ran. `words` is that command, as a shell would take it.
pub fn nothing_traced(words: &str) -> Finding {
    let message = "no compile went through cudrive, so there is nothing to profile";
    Finding::warning(Code::NothingTraced, message).fix(format!(
        "if the build was up to date, clean it and run `cudrive profile -- {words}` again\n\
         or if it was set up with another nvcc, configure a new build directory after `eval \"$(cudrive env)\"`"
    ))
}
