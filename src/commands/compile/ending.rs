//! How a compile command ends.

use std::process::Command;

use crate::diagnose::Finding;

/// What is left for the caller to do once a compile command is over.
pub enum Ending {
    /// Exit with this status.
    Exit(u8),
    /// Print cudrive's own help, and exit with success.
    ShowHelp,
    /// Show why no step was run.
    Refused(Finding),
    /// Run this program in cudrive's place: nvcc itself, or the one that `-run` built.
    Exec(Command),
}
