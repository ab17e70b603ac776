//! What every part of the planner reads.

use std::path::{Path, PathBuf};

use super::facts::ClangFacts;
use super::targets::PlannedImages;
use super::words::suffixed;
use crate::args::{Opt, Request};
use crate::plan::stem_of;

/// A request, together with the toolchain that serves it and the images that it asks for.
#[derive(Clone, Copy)]
pub struct PlanContext<'a> {
    pub request: &'a Request,
    pub facts: &'a ClangFacts,
    pub images: &'a PlannedImages,
}

impl PlanContext<'_> {
    /// Where a result goes: `-o`, or `default` in the output directory.
    pub fn destination(self, default: impl AsRef<Path>) -> PathBuf {
        let dir = self.request.path(Opt::OutputDir).unwrap_or(Path::new(""));
        self.request
            .path(Opt::Output)
            .map_or_else(|| dir.join(default), Path::to_owned)
    }

    /// Where a result goes that is named after `source` by default.
    pub fn destination_for(self, source: &Path, suffix: &str) -> PathBuf {
        self.destination(suffixed(stem_of(source), suffix))
    }
}
