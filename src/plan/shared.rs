//! The steps that both planners make in the same way.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::escapes::escape_for_make;
use super::names::stem_of;
use super::{Action, Builtin, DepfileSpec, File, Overwrite, Step, StepKind};
use crate::args::{Invocation, Opt};

pub fn builtin(
    kind: StepKind,
    builtin: Builtin,
    source: &Path,
    inputs: Vec<File>,
    output: Option<File>,
) -> Step {
    Step {
        inputs,
        outputs: output.into_iter().collect(),
        source: Some(source.to_owned()),
        ..Step::new(kind, Action::Builtin(builtin))
    }
}

/// Saves standard input, whose source name is `-`.
pub fn stdin(output: File) -> Step {
    builtin(
        StepKind::Stdin,
        Builtin::Stdin,
        Path::new("-"),
        Vec::new(),
        Some(output),
    )
}

pub fn publish(staged: File, destination: PathBuf, overwrite: Overwrite) -> Step {
    Step {
        inputs: vec![staged],
        outputs: vec![File::User(destination)],
        ..Step::new(
            StepKind::Publish,
            Action::Builtin(Builtin::Publish(overwrite)),
        )
    }
}

/// The Make rule for one source, from what its `passes` wrote. With no output it is printed.
pub fn depfile(call: &Invocation, source: &Path, passes: Vec<File>, output: Option<File>) -> Step {
    let lists_only = call.has(Opt::Deps) || call.has(Opt::UserDeps);
    let mut object = stem_of(source).to_owned();
    object.push(".o");
    let object = call
        .value(Opt::Output)
        .filter(|_| !lists_only)
        .unwrap_or(&object);
    // nvcc puts the directory in front of any target, even one that -o or -MT names.
    let mut target = OsString::new();
    if let Some(dir) = call.value(Opt::OutputDir) {
        target.push(escape_for_make(dir));
        target.push("/");
    }
    target.push(
        call.value(Opt::DepTarget)
            .map_or_else(|| escape_for_make(object), OsStr::to_owned),
    );
    let spec = DepfileSpec {
        target,
        system_headers: !call.has(Opt::UserDeps) && !call.has(Opt::UserDepsWithCompile),
        system_dirs: Vec::new(),
        phony_targets: call.has(Opt::DepPhony),
    };
    builtin(
        StepKind::Depfile,
        Builtin::Depfile(spec),
        source,
        passes,
        output,
    )
}
