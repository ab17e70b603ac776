//! The cause and the cure, under the text of a tool that failed.

use super::Job;
use crate::diagnose::{Examiner, FailedStep, Failure};
use crate::report::text;
use crate::run::{self, Streams};

impl Job<'_> {
    pub(super) fn subject(&self) -> Examiner<'_> {
        Examiner {
            machine: self.machine,
            toolchain: &self.toolchain,
        }
    }

    pub(super) fn explain_failure(&self, failure: &run::Failure, streams: &mut Streams) {
        let step = FailedStep {
            kind: failure.step.kind,
            source: failure.step.source.as_deref(),
            was_killed: failure.done.was_killed(),
        };
        self.explain(Some(step), &failure.done.stderr, streams);
    }

    /// `step` is `None` where nvcc refused the command.
    pub(super) fn explain(&self, step: Option<FailedStep>, stderr: &[u8], streams: &mut Streams) {
        let plain = anstream::adapter::strip_bytes(stderr).into_vec();
        let failure = Failure {
            request: self.request,
            step,
            text: &String::from_utf8_lossy(&plain),
        };
        streams.tell(text::cures(&self.subject().after_failure(&failure)));
    }
}
