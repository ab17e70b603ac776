//! An installed clang.

use std::fmt;
use std::path::PathBuf;

use crate::cuda::ClangRelease;

/// An installed clang, with its major release.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Clang {
    /// Its absolute path, with links kept. It may be `clang` or `clang++`.
    pub program: PathBuf,
    pub release: ClangRelease,
}

/// `clang 19 (/usr/bin/clang++-19)`.
impl fmt::Display for Clang {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "clang {} ({})", self.release, self.program.display())
    }
}
