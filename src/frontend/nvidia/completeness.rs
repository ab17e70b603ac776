//! Signs that a dry run holds work which the planner would pass over.
//!
//! A line that does not look like a command is taken for a warning or a variable. If a release
//! changed the look of its commands, the compile would succeed and write nothing.

use bstr::ByteSlice;

use super::NotUnderstood;
use super::dryrun::Line;
use crate::args::{InputKind, Request};

pub fn check(request: &Request, answer: &[u8]) -> Result<(), NotUnderstood> {
    let is_command = |text: &&[u8]| matches!(Line::of(text), Line::Command(_));
    let is_variable = |text: &&[u8]| matches!(Line::of(text), Line::Variable(..));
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
