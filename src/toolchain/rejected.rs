//! Why something that looked like a toolkit cannot be used.

use std::fmt;
use std::path::PathBuf;

use super::{Part, ToolkitOrigin};

/// A place that was tried as a toolkit, and cannot be used.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rejected {
    pub path: PathBuf,
    pub origin: ToolkitOrigin,
    pub reason: Unusable,
}

/// Why a place cannot be used as a toolkit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Unusable {
    Absent,
    DanglingLink,
    LinkLoop,
    /// The system's own words.
    Unreadable(String),
    NotAToolkit,
    /// Libraries and no compiler, as in a runtime image or beside PyTorch.
    RuntimeOnly,
    /// Seen through WSL.
    Windows,
    Lacks(Part),
    NoVersion,
}

impl Unusable {
    pub fn fix(&self) -> &'static str {
        match self {
            Self::Absent | Self::NotAToolkit => {
                "name a toolkit's root, a conda prefix or a site-packages directory; `cudrive list` shows those that work"
            }
            Self::DanglingLink | Self::LinkLoop => {
                "point the link at an installed toolkit, or remove it"
            }
            Self::Unreadable(_) => "make it readable for this user",
            Self::RuntimeOnly => "install the compiler too (a `devel` image, or `cudrive install`)",
            Self::Windows => "install a toolkit for Linux: `cudrive install`",
            Self::Lacks(_) | Self::NoVersion => {
                "install this toolkit again, or another with `cudrive install`"
            }
        }
    }
}

impl fmt::Display for Unusable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => f.write_str("does not exist"),
            Self::DanglingLink => f.write_str("is a link to nothing"),
            Self::LinkLoop => f.write_str("is a loop of links"),
            Self::Unreadable(error) => write!(f, "cannot be read: {error}"),
            Self::NotAToolkit => f.write_str("holds no CUDA toolkit"),
            Self::RuntimeOnly => f.write_str("has the CUDA runtime but no compiler"),
            Self::Windows => f.write_str("is a toolkit for Windows"),
            Self::Lacks(Part::Headers) => f.write_str("has no CUDA headers (cuda_runtime.h)"),
            Self::Lacks(part) => write!(f, "has no {part}"),
            Self::NoVersion => f.write_str("records no version that can be read"),
        }
    }
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} (from {}) {}",
            self.path.display(),
            self.origin,
            self.reason
        )
    }
}
