//! The components that a toolkit is a set of.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use crate::cuda::{Release, Version};

/// One of the tools, files and directories that a toolkit is made of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    Nvcc,
    Cudafe,
    Cicc,
    Ptxas,
    Fatbinary,
    Nvlink,
    /// The file `crt/link.stub`.
    LinkStub,
    /// The directory that holds `cuda_runtime.h`.
    Headers,
    /// The directory `crt` of the compiler's own headers.
    Crt,
    /// The directory that holds `thrust`, `cub` and `cuda`.
    Cccl,
    /// The directory of libdevice's bitcode.
    Libdevice,
    /// The directory that holds `libcudart`.
    Runtime,
}

impl Part {
    pub const TOOLS: [Self; 6] = [
        Self::Nvcc,
        Self::Cudafe,
        Self::Cicc,
        Self::Ptxas,
        Self::Fatbinary,
        Self::Nvlink,
    ];

    /// The key in JSON, and a tool's file name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nvcc => "nvcc",
            Self::Cudafe => "cudafe++",
            Self::Cicc => "cicc",
            Self::Ptxas => "ptxas",
            Self::Fatbinary => "fatbinary",
            Self::Nvlink => "nvlink",
            Self::LinkStub => "link.stub",
            Self::Headers => "headers",
            Self::Crt => "crt",
            Self::Cccl => "cccl",
            Self::Libdevice => "libdevice",
            Self::Runtime => "runtime",
        }
    }

    /// The packages that can hold this part, the most specific first: wheels, conda packages and
    /// entries of `version.json`, with `_` for `-`, and without `nvidia_` and `_cu12`.
    pub(super) fn packages(self) -> impl Iterator<Item = &'static str> {
        const COMPILER: &[&str] = &["cuda_nvcc_tools", "cuda_nvcc"];
        let (own, fallback): (&[&str], _) = match self {
            Self::Nvcc | Self::Cudafe | Self::Ptxas | Self::Fatbinary | Self::Nvlink => {
                (&[], COMPILER)
            }
            Self::Cicc | Self::Libdevice => (
                &["nvvm", "libnvvm", "cuda_nvvm_tools", "cuda_nvvm"],
                COMPILER,
            ),
            Self::LinkStub => (&["cuda_crt_tools"], COMPILER),
            Self::Crt => (&["cuda_crt", "cuda_crt_dev", "cuda_nvcc_dev"], COMPILER),
            Self::Headers => (&["cuda_runtime", "cuda_cudart_dev", "cuda_cudart"], &[][..]),
            Self::Runtime => (&["cuda_runtime", "cuda_cudart"], &[][..]),
            Self::Cccl => (&["cuda_cccl", "cccl", "cuda_thrust"], &[][..]),
        };
        own.iter().chain(fallback).copied()
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A part that a toolkit has, with its path and version.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Component {
    #[serde(skip)]
    pub part: Part,
    #[serde(serialize_with = "crate::text::lossy_path")]
    pub path: PathBuf,
    /// Its version, where something records it.
    pub version: Option<Version>,
    /// The wheel or conda package that holds it, as its installer spells it: `nvidia-nvvm`.
    pub package: Option<String>,
}

impl Component {
    /// Whether it comes from another release than `release`. Build numbers differ within a coherent
    /// toolkit, and CCCL has numbers of its own.
    pub fn differs_from(&self, release: Release) -> bool {
        self.part != Part::Cccl
            && self
                .version
                .is_some_and(|version| version.release != release)
    }
}
