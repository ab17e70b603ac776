//! The shared CUDA runtime: the toolkit's own, and the one that programs would get.

use std::path::PathBuf;

use super::{FoundLibrary, Machine, Part, Toolkit};

impl Toolkit {
    /// The name by which a program that is built with `-cudart shared` asks for the runtime. It has
    /// the minor release up to CUDA 10, and `.0` throughout CUDA 11.
    fn runtime_soname(&self) -> String {
        match self.release() {
            release if release.major < 11 => format!("libcudart.so.{release}"),
            release if release.major == 11 => "libcudart.so.11.0".to_owned(),
            release => format!("libcudart.so.{}", release.major),
        }
    }

    pub fn shared_runtime(&self) -> Option<PathBuf> {
        let path = self.path(Part::Runtime)?.join(self.runtime_soname());
        path.is_file().then_some(path)
    }
}

impl Machine<'_> {
    /// The runtime that the loader gives a program of `toolkit` that has no run path.
    pub fn loaded_runtime(&self, toolkit: &Toolkit) -> Option<FoundLibrary> {
        self.loader().find(toolkit.runtime_soname().as_ref())
    }
}
