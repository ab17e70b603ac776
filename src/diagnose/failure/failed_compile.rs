//! What is known of a compile that failed.

use std::path::{Path, PathBuf};

use crate::args::Request;
use crate::plan::StepKind;

/// A compile that failed: what was asked, which step failed, and what its tool said.
pub struct FailedCompile<'a> {
    pub request: &'a Request,
    /// The step that failed. `None` where nvcc refused the command before any step.
    pub step: Option<FailedStep<'a>>,
    /// What the tool wrote to standard error.
    pub text: &'a str,
    /// The directory from which the toolkit's libraries are linked.
    pub library_dir: &'a Path,
    /// The compile's own directory, where a rule may leave files.
    pub scratch_dir: &'a Path,
}

/// The step that made a compile fail.
pub struct FailedStep<'a> {
    pub kind: StepKind,
    pub source: Option<&'a Path>,
    /// The files that the plan has it read.
    pub inputs: Vec<PathBuf>,
    /// It got SIGKILL, or the compiler that it started did.
    pub was_killed: bool,
}

impl FailedCompile<'_> {
    pub(super) fn says(&self, any_of: &[&str]) -> bool {
        any_of.iter().any(|words| self.text.contains(words))
    }

    /// The lines that state an error, without the source that compilers quote below them.
    pub(super) fn errors(&self) -> impl Iterator<Item = &str> {
        let states_error = |line: &&str| {
            ["error", "undefined reference"]
                .iter()
                .any(|it| line.contains(it))
        };
        self.text
            .lines()
            .filter(|line| !line.starts_with(' '))
            .filter(states_error)
    }

    /// The identifiers in the errors, after the place that each begins with.
    pub(super) fn error_names(&self) -> impl Iterator<Item = &str> {
        let statements = self.errors().filter_map(|line| {
            let (_, rest) = line.split_once("undefined ").or(line.split_once("error"))?;
            // What a compiler suggests in its place is not what the source lacks.
            rest.split("did you mean").next()
        });
        statements.flat_map(|text| text.split(|c: char| c != '_' && !c.is_ascii_alphanumeric()))
    }

    /// Whether the text has `path`, and not just as the end of a longer name.
    pub(super) fn names_file(&self, path: &Path) -> bool {
        let mut found = self.text.match_indices(path.to_str().unwrap_or("\0"));
        found.any(|(at, _)| at == 0 || self.text[..at].ends_with([' ', '\n', '\'', '/']))
    }

    /// The text between `before` and the next `after`, on one line.
    pub(super) fn between(&self, before: &str, after: &str) -> Option<&str> {
        (self.text.lines()).find_map(|line| Some(line.split_once(before)?.1.split_once(after)?.0))
    }
}
