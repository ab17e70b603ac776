//! Checks that a dry run shows all of a command's work, and that the planner would pass over none.

use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::dry_run_request::DryRunRequest;
use super::dry_run_text::DryRunLine;
use super::not_understood::NotUnderstood;
use crate::args::{InputKind, Opt, Request};

/// The options whose work nvcc does itself, in no line of its dry run.
pub const DONE_INSIDE_NVCC: &[Opt] = &[
    Opt::Time,
    Opt::CleanTargets,
    Opt::DeviceTimeTrace,
    Opt::HostLinkerScript,
    Opt::AugmentHostLinkerScript,
    Opt::Verbose2,
];

/// Fails if no dry run can show the command's work. This comes before nvcc is asked, since even a
/// dry run acts on `--time`.
pub fn check_request(request: &Request, asked: &DryRunRequest) -> Result<(), NotUnderstood> {
    if let Some(opt) = DONE_INSIDE_NVCC.iter().find(|&&opt| request.has(opt)) {
        return Err(NotUnderstood(format!("only nvcc itself can do {opt}")));
    }
    if asked
        .words
        .iter()
        .any(|word| word.as_bytes().contains(&b'\n'))
    {
        return Err(NotUnderstood(
            "a flag holds a line break, which nvcc's plan cannot show".into(),
        ));
    }
    Ok(())
}

/// Fails if the dry run's text may hold commands in a form that the planner does not know.
///
/// A line that does not look like a command is taken for a warning or a variable. If a release
/// changed the look of its commands, the compile would succeed and write nothing.
pub fn check_dry_run(request: &Request, answer: &[u8]) -> Result<(), NotUnderstood> {
    let is_command = |text: &&[u8]| matches!(DryRunLine::of(text), DryRunLine::Command(_));
    let is_variable = |text: &&[u8]| matches!(DryRunLine::of(text), DryRunLine::Variable(..));
    let mut work = answer.lines().skip_while(|text| !is_command(text));
    if work.next().is_none() {
        // Other inputs may leave nothing to do, as in `-ptx main.cpp`. nvcc still lists its variables.
        let has_cuda = request.inputs().any(|input| input.kind == InputKind::Cuda);
        if has_cuda || !answer.lines().any(|text| is_variable(&text)) {
            return Err(NotUnderstood("nvcc's plan lists no command".into()));
        }
    }
    // nvcc sets its variables first, so a later one may be `NAME=value PROGRAM`.
    match work.find(is_variable) {
        Some(text) => Err(NotUnderstood(format!(
            "nvcc's plan sets a variable between its commands: {}",
            text.as_bstr()
        ))),
        None => Ok(()),
    }
}
