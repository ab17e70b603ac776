//! Directories of headers and libraries, some of which a toolkit shares with other software.

use std::path::PathBuf;

use crate::system::files;

/// How the names of a toolkit's headers and libraries start, `lib` aside.
const CUDA_NAMES: &[&str] = &[
    "builtin_types.h",
    "cccl",
    "channel_descriptor.h",
    "common_functions.h",
    "cooperative_groups",
    "crt",
    "cu",
    "device_",
    "driver_",
    "fatbin",
    "host_",
    "library_types.h",
    "math_constants.h",
    "math_functions",
    "mma.h",
    "nccl",
    "npp",
    "nv",
    "sm_",
    "stubs",
    "surface_",
    "texture_",
    "thrust",
    "vector_",
];

/// Other software whose names start in the same way.
const OTHER_NAMES: &[&str] = &["cups", "curl", "curses", "nvme", "nvidia-"];

/// A directory that holds some of a toolkit's headers or libraries.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ToolkitDir {
    pub dir: PathBuf,
    /// Whether other software has files there too, as in `/usr/include`. Such a directory must
    /// never go on a search path as a whole.
    shared: bool,
}

impl ToolkitDir {
    pub(in crate::toolchain) fn own(dir: PathBuf) -> Self {
        Self { dir, shared: false }
    }

    pub(super) fn shared(dir: PathBuf) -> Self {
        Self { dir, shared: true }
    }

    pub(in crate::toolchain) fn moved_to(&self, dir: PathBuf) -> Self {
        Self {
            dir,
            shared: self.shared,
        }
    }

    /// The entries that belong to the toolkit.
    pub fn entries(&self) -> Vec<PathBuf> {
        files::children_where(&self.dir, |name| {
            let stem = name.strip_prefix("lib").unwrap_or(name);
            let among = |starts: &[&str]| {
                starts
                    .iter()
                    .any(|start| stem.starts_with(start) || name == *start)
            };
            if self.shared {
                among(CUDA_NAMES) && !among(OTHER_NAMES)
            } else {
                !matches!(name, "__init__.py" | "__pycache__")
            }
        })
    }
}
