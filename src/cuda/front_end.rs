//! Which compiler turns CUDA C++ into PTX.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A front end: the compiler that turns CUDA C++ into PTX.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FrontEndKind {
    /// cudafe++ and cicc, as nvcc runs them.
    Nvidia,
    Clang,
}

impl fmt::Display for FrontEndKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nvidia => "nvidia",
            Self::Clang => "clang",
        })
    }
}
