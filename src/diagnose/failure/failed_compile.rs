//! What is known of a compile that failed.

use std::path::Path;

use crate::args::Request;
use crate::plan::StepKind;

/// A compile that failed: what was asked, which step failed, and what its tool said.
pub struct FailedCompile<'a> {
    pub request: &'a Request,
    /// The step that failed. `None` where nvcc refused the command before any step.
    pub step: Option<FailedStep<'a>>,
    /// What the tool wrote to standard error.
    pub text: &'a str,
}

/// The step that made a compile fail.
pub struct FailedStep<'a> {
    pub kind: StepKind,
    pub source: Option<&'a Path>,
    /// It got SIGKILL, or the compiler that it started did.
    pub was_killed: bool,
}

impl FailedCompile<'_> {
    pub(super) fn says(&self, any_of: &[&str]) -> bool {
        any_of.iter().any(|words| self.text.contains(words))
    }

    /// The text between `before` and the next `after`, on one line.
    pub(super) fn between(&self, before: &str, after: &str) -> Option<&str> {
        (self.text.lines()).find_map(|line| Some(line.split_once(before)?.1.split_once(after)?.0))
    }
}
