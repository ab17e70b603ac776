//! Prints the tools' messages, and the lines of `-v`, in plan order.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use super::readiness::Progress;
use super::streams::Streams;
use crate::error::Error;
use crate::plan::Step;

/// What shows a running compile to the user.
pub struct Printer<'a, 'b> {
    pub steps: &'a [Arc<Step>],
    /// Where scratch files go.
    pub dir: &'a Path,
    /// Whether `-v` is given.
    pub verbose: bool,
    pub streams: &'a mut Streams<'b>,
    /// The error with which a write to standard output has failed.
    pub lost_output: Option<Error>,
}

impl Printer<'_, '_> {
    pub fn show(&mut self, progress: Progress) {
        match progress {
            Progress::Reached(at) => {
                for line in self.steps[at].echo.iter().filter(|_| self.verbose) {
                    self.streams
                        .tell([b"#$ ", line.show(self.dir).as_bytes(), b"\n"].concat());
                }
            }
            Progress::Finished(outcome) => {
                self.streams.tell(&outcome.messages.stderr);
                if let Err(error) = self.streams.print(&outcome.messages.stdout) {
                    self.lost_output = Some(error);
                }
                if self.verbose && !outcome.is_success() {
                    self.streams
                        .tell(format!("# --error {:#x} --\n", outcome.status.code()));
                }
            }
        }
    }
}
