//! The cause and the cure that cudrive prints under the text of a tool that failed.

use crate::diagnose::{Checker, FailedCompile, FailedStep};
use crate::frontend::Compilation;
use crate::report::text;
use crate::run;

/// What diagnoses the compilation's toolchain.
pub fn checker<'a>(compilation: &Compilation<'a>) -> Checker<'a> {
    Checker {
        machine: compilation.machine,
        toolchain: compilation.toolchain,
    }
}

/// The text to print under a failed step's messages. It is empty if no cause is known.
pub fn for_failed_step(compilation: &Compilation, failure: &run::StepFailure) -> String {
    let inputs = failure.step.inputs.iter();
    let step = FailedStep {
        kind: failure.step.kind,
        source: failure.step.source.as_deref(),
        inputs: inputs.map(|it| it.path(compilation.scratch_dir)).collect(),
        was_killed: failure.outcome.was_killed(),
    };
    diagnose(compilation, Some(step), &failure.outcome.messages.stderr)
}

/// The text to print under the messages with which nvcc refused a command.
pub fn for_nvcc_refusal(compilation: &Compilation, stderr: &[u8]) -> String {
    diagnose(compilation, None, stderr)
}

fn diagnose(compilation: &Compilation, step: Option<FailedStep>, stderr: &[u8]) -> String {
    let plain = anstream::adapter::strip_bytes(stderr).into_vec();
    let failure = FailedCompile {
        request: compilation.request,
        step,
        text: &String::from_utf8_lossy(&plain),
        library_dir: &compilation.view.lib(),
        scratch_dir: compilation.scratch_dir,
    };
    text::cures(&checker(compilation).after_failure(&failure))
}
