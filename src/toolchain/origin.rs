//! What led cudrive to a toolkit.

use std::fmt;
use std::path::PathBuf;

use crate::config::Origin;

/// What led to a toolkit, in the order of preference.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ToolkitOrigin {
    /// `--toolkit` and its equivalents, given a path.
    Setting(Origin),
    /// `CUDA_HOME` and its kin.
    Variable(&'static str),
    /// This `nvcc` or `ptxas` on PATH.
    Path(PathBuf),
    /// The active conda or Python environment, known by this variable or program.
    Environment(&'static str),
    /// `/usr/local/cuda`.
    Default,
    System,
    /// By `cudrive install`.
    Installed,
}

impl fmt::Display for ToolkitOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setting(origin) => origin.fmt(f),
            Self::Variable(name) | Self::Environment(name) => f.write_str(name),
            Self::Path(_) => f.write_str("PATH"),
            Self::Default => f.write_str("/usr/local/cuda"),
            Self::System => f.write_str("system"),
            Self::Installed => f.write_str("cudrive install"),
        }
    }
}
