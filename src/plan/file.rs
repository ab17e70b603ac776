//! The files that steps read and write.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::path::RootedPath;

/// What a file holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileType {
    Preprocessed,
    /// The host code that cudafe++ splits off a source.
    HostText,
    /// The code that cicc writes to register and launch the kernels. It holds its own path.
    Stub,
    /// C text that cicc writes beside the PTX, and that no tool reads.
    DeviceText,
    Bitcode,
    Ptx,
    Cubin,
    Fatbin,
    Object,
    /// A list of headers, as a compiler writes it for make.
    MakeRule,
    Other,
}

impl FileType {
    /// The endings of nvcc's file names. Its dry run shows a file's type in no other way, and the
    /// clang front end names its files alike.
    const ENDINGS: [(&str, Self); 11] = [
        (".ii", Self::Preprocessed),
        (".cudafe1.cpp", Self::HostText),
        (".stub.c", Self::Stub),
        (".cudafe1.c", Self::DeviceText),
        (".gpu", Self::DeviceText),
        (".bc", Self::Bitcode),
        (".ptx", Self::Ptx),
        (".cubin", Self::Cubin),
        (".fatbin", Self::Fatbin),
        (".o", Self::Object),
        (".d", Self::MakeRule),
    ];

    fn of(path: &Path) -> Self {
        let name = path.as_os_str().as_bytes();
        let mut endings = Self::ENDINGS.into_iter();
        endings
            .find(|(ending, _)| name.ends_with(ending.as_bytes()))
            .map_or(Self::Other, |(_, file_type)| file_type)
    }
}

/// A file that a step reads or writes.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub struct File {
    pub path: RootedPath,
    pub file_type: FileType,
}

impl File {
    /// The beginning of the name of each [internal](Self::internal) file.
    pub const INTERNAL_PREFIX: &str = "cudrive-internal.";

    pub fn new(path: RootedPath) -> Self {
        Self {
            file_type: FileType::of(path.spelling()),
            path,
        }
    }

    pub fn scratch(name: impl Into<OsString>) -> Self {
        Self::new(RootedPath::scratch(name))
    }

    /// A file outside the scratch directory. `Plan::root_paths` picks out those of the toolkit.
    pub fn workspace(path: impl Into<PathBuf>) -> Self {
        Self::new(RootedPath::workspace(path))
    }

    /// A scratch file that nvcc does not have, and that `--keep` does not keep.
    pub fn internal(name: &OsStr) -> Self {
        Self::scratch(OsString::from_iter([Self::INTERNAL_PREFIX.as_ref(), name]))
    }

    pub fn is_internal(&self) -> bool {
        (self.scratch_name()).is_some_and(|name| {
            name.as_bytes()
                .starts_with(Self::INTERNAL_PREFIX.as_bytes())
        })
    }

    pub fn is_scratch(&self) -> bool {
        self.scratch_name().is_some()
    }

    pub fn scratch_name(&self) -> Option<&OsStr> {
        self.path.scratch_name()
    }

    pub fn outside_scratch(&self) -> Option<&Path> {
        self.path.outside_scratch()
    }

    /// The path as a tool gets it, where the scratch directory is `scratch`.
    pub fn path(&self, scratch: &Path) -> PathBuf {
        self.path.resolve(scratch)
    }
}

/// The names of those of `files` that lie in the scratch directory.
pub fn scratch_names(files: &[File]) -> impl Iterator<Item = &OsStr> {
    files.iter().filter_map(File::scratch_name)
}
