//! The CUDA release of headers and libraries that a command line names, outside any known toolkit.

use std::path::Path;

use super::{Machine, Part, versions};
use crate::cuda::Release;

impl Machine<'_> {
    /// The release whose headers are in `dir`.
    pub fn release_of_headers(&self, dir: &Path) -> Option<Release> {
        let above = || versions::of_headers(self, dir.parent().filter(|_| dir.ends_with("cccl"))?);
        // A wheel of the compiler has only `crt`, which holds no version.
        let of_compiler = || {
            let ptxas = dir.join("../bin/ptxas");
            let is_there = dir.join("crt").is_dir() && ptxas.is_file();
            is_there.then(|| versions::of_tool(self, Part::Ptxas, &ptxas))?
        };
        let version = versions::of_headers(self, dir)
            .or_else(above)
            .or_else(of_compiler);
        Some(version?.release)
    }

    /// The release whose libraries are in `dir`, by its runtime or else by the headers beside it.
    pub fn release_of_libraries(&self, dir: &Path) -> Option<Release> {
        let beside = || versions::of_headers(self, &dir.join("../include"));
        Some(versions::of_runtime(self, dir).or_else(beside)?.release)
    }
}
