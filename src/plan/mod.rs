//! What to run: a graph of steps, and the two planners that make one.

mod arg;
mod builtin;
pub mod clang;
mod escapes;
mod graph;
mod module_id;
mod names;
pub mod nvidia;
mod print;
mod repeatable;
mod shared;
mod shell;
mod side_files;
mod step;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub use arg::{Arg, File, Piece, STEADY_DIR};
pub use builtin::{Builtin, DepfileSpec, Overwrite, Witness};
pub use escapes::{escape_for_make, prerequisites, unescape_c};
pub use graph::Graph;
pub use side_files::writes_beside_the_output;
pub use step::{Action, Command, Step, StepKind, Vars};

/// Steps in the order in which they are reported, which is nvcc's. Edges follow from their files.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// Warnings from planning, shown once before any step.
    pub warnings: Vec<u8>,
    /// The `#$ NAME=value` lines that `-v` prints first.
    pub preamble: Vec<u8>,
    pub steps: Vec<Step>,
    /// With `--keep`, the directory that stands in for the private scratch directory.
    pub keep_dir: Option<PathBuf>,
}

impl Plan {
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
