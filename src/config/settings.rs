//! The settings in force: option beats a view's pin beats variable beats `cudrive.toml`.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use crate::cuda::FrontEnd;

/// Where a setting came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    Option(&'static str),
    View(PathBuf),
    Variable(&'static str),
    File(PathBuf),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Option(name) | Self::Variable(name) => f.write_str(name),
            Self::View(path) => write!(f, "the view {}", path.display()),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setting<T> {
    pub value: T,
    pub origin: Origin,
}

/// When the whole command goes to nvcc.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Handoff {
    #[default]
    Auto,
    Never,
    Always,
}

#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// A path or a version requirement.
    pub toolkit: Option<Setting<OsString>>,
    /// `None` is `auto`.
    pub front_end: Option<Setting<FrontEnd>>,
    pub clang: Option<Setting<OsString>>,
    pub search_root: Option<PathBuf>,
    pub install_toolkit: bool,
    /// Whether stored results and remembered probes are read and written.
    pub cache: bool,
    /// `None` where the user has no home.
    pub cache_dir: Option<PathBuf>,
    pub cache_size: u64,
    /// Where views and installed toolkits live.
    pub data_dir: PathBuf,
    pub memory: Option<u64>,
    pub handoff: Handoff,
    /// The LIST that `-arch=native` stands for where there is no GPU.
    pub native: Option<Setting<String>>,
    pub explain: bool,
    pub trace: Option<PathBuf>,
}
