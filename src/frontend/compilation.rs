//! What a front end is given to work on.

use std::path::Path;

use crate::args::{Opt, Request};
use crate::config::Handoff;
use crate::provision::View;
use crate::toolchain::{Machine, Toolchain};

/// One command line, with the toolchain and the directories that have been chosen for it.
pub struct Compilation<'a> {
    pub machine: &'a Machine<'a>,
    pub request: &'a Request,
    pub toolchain: &'a Toolchain,
    pub view: &'a View,
    /// The private directory for intermediate files.
    pub scratch_dir: &'a Path,
    /// Whether `--plan` is given. Steps are then wanted even under `--dryrun`, and nvcc must not run.
    pub prints_plan: bool,
}

impl Compilation<'_> {
    /// Whether the command is to end by printing what `nvcc --dryrun` prints.
    pub fn prints_dry_run(&self) -> bool {
        self.request.has(Opt::Dryrun) && !self.prints_plan
    }

    /// When the whole command may be left to nvcc.
    pub fn handoff(&self) -> Handoff {
        match self.prints_plan {
            true => Handoff::Never,
            false => self.machine.settings.handoff,
        }
    }
}
