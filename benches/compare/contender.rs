//! The compilers and caches that are compared.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contender {
    Nvcc,
    NvccThreads,
    Ccache,
    Sccache,
    Clang,
    CudriveNvidia,
    CudriveClang,
}

use Contender::*;

impl Contender {
    pub const ALL: [Self; 7] = [
        Nvcc,
        NvccThreads,
        Ccache,
        Sccache,
        Clang,
        CudriveNvidia,
        CudriveClang,
    ];
    pub const CUDRIVE: [Self; 2] = [CudriveNvidia, CudriveClang];

    pub fn is_cudrive(self) -> bool {
        Self::CUDRIVE.contains(&self)
    }

    /// Those without a cache do the same work whatever was edited.
    pub fn has_cache(self) -> bool {
        !matches!(self, Nvcc | NvccThreads | Clang)
    }
}

impl fmt::Display for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Nvcc => "nvcc",
            NvccThreads => "nvcc -t2",
            Ccache => "ccache",
            Sccache => "sccache",
            Clang => "plain clang",
            CudriveNvidia => "cudrive, nvidia",
            CudriveClang => "cudrive, clang",
        })
    }
}
