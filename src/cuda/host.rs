//! Host compilers, as far as toolkits care about them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Which compiler a host compiler is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HostFamily {
    Gcc,
    Clang,
    /// nvc++, icpx and others that pose as gcc or clang, and have limits of their own.
    Other,
}

impl fmt::Display for HostFamily {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gcc => "gcc",
            Self::Clang => "clang",
            Self::Other => "compiler",
        })
    }
}

/// The newest major versions that a toolkit's nvcc accepts. `None` gives no verdict.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct HostLimits {
    pub gcc: Option<u32>,
    pub clang: Option<u32>,
}

impl HostLimits {
    pub fn newest(self, family: HostFamily) -> Option<u32> {
        match family {
            HostFamily::Gcc => self.gcc,
            HostFamily::Clang => self.clang,
            HostFamily::Other => None,
        }
    }

    pub fn admit(self, family: HostFamily, major: u32) -> bool {
        self.newest(family).is_none_or(|newest| major <= newest)
    }
}
