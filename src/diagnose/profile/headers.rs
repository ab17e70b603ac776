//! Headers that NVIDIA's tools parse again after every edit, and that clang would precompile.
//!
//! No tool says how long it parsed. But cudafe++ does little else, and cicc begins with the same
//! work, so cudafe++'s time stands for one reading of the source.

use crate::diagnose::{Code, Finding};
use crate::profile::{Build, File, Profile, Step, Tool};
use crate::text::{duration, percent};

/// The part of the CPU time from which headers dominate.
const LEAST_SHARE: f64 = 0.5;
/// Parsing headers takes up to this many times as long as preprocessing them; PyTorch's take 12. What
/// cudafe++ needs beyond that goes into the source's own templates, which nothing precompiles.
const PARSING_PER_PREPROCESSING: f64 = 15.0;
/// The part of the time in headers that precompiled ones save. It is more on the benchmark's sources.
const SAVED_SHARE: f64 = 0.8;

/// The seconds that the compiles of one file have spent in its headers.
struct HeaderTime {
    in_all: f64,
    /// In one compile and without the host compiler, which does not run again after a kernel's edit.
    per_edit: f64,
}

pub fn advise(profile: &Profile, worthwhile: f64) -> Option<Finding> {
    let build = &profile.build;
    let timed = |file| Some((file, header_time(build, file)?));
    let files = Vec::from_iter(build.sources().filter_map(timed));
    let in_all: f64 = files.iter().map(|(_, time)| time.in_all).sum();
    let (file, time) = (files.iter()).max_by(|a, b| a.1.per_edit.total_cmp(&b.1.per_edit))?;
    let (saving, whole) = (SAVED_SHARE * time.per_edit, profile.total.work);
    if saving < worthwhile || in_all < LEAST_SHARE * whole {
        return None;
    }
    let message = format!(
        "about {} of the CPU time goes into headers, which NVIDIA's tools parse again after each edit\n\
         estimated saving with clang, which precompiles them: {} of CPU time for each edit of {}",
        percent(in_all, whole),
        duration(saving),
        profile.name_of(file),
    );
    Some(Finding::note(Code::HeavyHeaders, message).fix(
        "for the edit loop, run `eval \"$(cudrive env --frontend=clang)\"` and configure a new build directory",
    ))
}

/// `None` unless cudafe++ has run on the file and succeeded.
fn header_time(build: &Build, file: &File) -> Option<HeaderTime> {
    let steps = |tool| build.steps_of(file).filter(move |step| step.tool == tool);
    let runs = |tool| steps(tool).filter(|step| !step.is_hit() && !step.has_failed);
    let cost = |step: &Step| step.saved.unwrap_or(step.work());
    let preprocessing = steps(Tool::Preprocessor).map(cost).fold(0.0, f64::max);
    let reading = (runs(Tool::Cudafe).map(Step::work).reduce(f64::min)?)
        .min(PARSING_PER_PREPROCESSING * preprocessing);
    let parsed = |tool| -> f64 { runs(tool).map(|step| step.work().min(reading)).sum() };
    let preprocessed: f64 = runs(Tool::Preprocessor).map(Step::work).sum();
    let device_side = preprocessed + parsed(Tool::Cudafe) + parsed(Tool::Cicc);
    Some(HeaderTime {
        in_all: device_side + parsed(Tool::HostCompiler),
        per_edit: device_side / file.runs.len() as f64,
    })
}
