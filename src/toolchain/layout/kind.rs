//! The kinds of layout, by who packaged the toolkit.

use std::fmt;
use std::path::Path;

use serde::Serialize;

/// How a toolkit's files are arranged, which follows from who packaged it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// NVIDIA's runfile, deb and rpm, with or without `targets/`.
    Nvidia,
    Debian,
    Arch,
    Conda,
    /// From CUDA 13: one tree, `nvidia/cu13`.
    Wheels,
    /// CUDA 11 and 12: a directory per wheel, and no nvcc.
    SplitWheels,
    HpcSdk,
    Nix,
    Spack,
}

impl Layout {
    pub fn is_wheels(self) -> bool {
        matches!(self, Self::Wheels | Self::SplitWheels)
    }

    /// Whether other software has its files under `root` too.
    pub fn shares(self, root: &Path) -> bool {
        self == Self::Conda || root.ends_with("usr") || root.ends_with("usr/local")
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
