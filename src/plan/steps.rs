//! A plan: all the steps of one compile.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::arg::Arg;
use super::kind::StepKind;
use super::path::Roots;
use super::step::{Action, Step, StepId};

/// The steps of one compile, in the order in which they are reported, which is nvcc's. Edges follow from their files.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// Warnings from planning, shown once before any step.
    pub warnings: Vec<u8>,
    /// The `#$ NAME=value` lines that `-v` prints first.
    pub preamble: Vec<u8>,
    pub steps: Vec<Step>,
    /// With `--keep`, the directory that stands in for the private scratch directory.
    pub keep_dir: Option<PathBuf>,
    /// Where the toolkit and the view lie. See [`Self::root_paths`].
    pub roots: Roots,
    /// The scratch files that are named after their target, each with the name that nvcc has for it.
    pub usual_names: Vec<(OsString, OsString)>,
    /// Whether results are looked up and stored. See [`Self::use_cache`].
    pub uses_cache: bool,
}

impl Plan {
    /// The id of each step. The numbers between them belong to their helpers.
    pub fn ids(&self) -> Vec<StepId> {
        let mut next = 0;
        let id = |step: &Step| {
            next += step.on_miss.helpers.len() + 1;
            StepId(next - 1)
        };
        self.steps.iter().map(id).collect()
    }

    /// Makes links name `run_path` for the loader, if it holds `dir`. The linker itself heeds
    /// `LD_RUN_PATH` only where there is no `-rpath`, and lld never.
    pub fn keep_run_path(&mut self, run_path: Option<&OsStr>, dir: &Path) {
        if !run_path
            .into_iter()
            .flat_map(std::env::split_paths)
            .any(|it| it == dir)
        {
            return;
        }
        for step in &mut self.steps {
            if let (StepKind::Link, Action::Spawn(command)) = (step.kind, &mut step.action) {
                let flags = [
                    "-Xlinker".as_ref(),
                    "-rpath".as_ref(),
                    "-Xlinker".as_ref(),
                    run_path.unwrap_or_default(),
                ];
                command.args.extend(flags.map(Arg::text));
            }
        }
    }
}
