//! A toolkit's headers and libraries for other platforms than its own.

use std::path::{Path, PathBuf};

use super::{Platform, ToolkitDir};
use crate::system::files;
use crate::toolchain::Machine;

/// Where NVIDIA's aarch64 wheels are unpacked, beside other wheels or in a conda prefix. Directories
/// whose names begin so count too.
pub const AARCH64_WHEELS: &str = "platforms/aarch64";

/// The headers and libraries with which a cross compiler builds for one platform.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CrossFiles {
    pub platform: Platform,
    pub include_dirs: Vec<ToolkitDir>,
    pub library_dirs: Vec<ToolkitDir>,
    /// Whether they lie in the toolkit's `targets`, where nvcc's `-target-dir` can select them.
    pub is_in_targets: bool,
}

impl CrossFiles {
    /// The files under each of `dirs`, in `include`, `lib64` and `lib`.
    fn under(platform: Platform, dirs: &[PathBuf], is_in_targets: bool) -> Self {
        let each = |names: &[&str]| {
            let places = dirs
                .iter()
                .flat_map(|dir| names.iter().map(|name| dir.join(name)));
            places.map(ToolkitDir::own).collect()
        };
        Self {
            platform,
            include_dirs: each(&["include"]),
            library_dirs: each(&["lib64", "lib"]),
            is_in_targets,
        }
    }

    /// The files of a directory in NVIDIA's `targets`.
    pub(super) fn in_targets(dir: &Path) -> Self {
        Self::under(Platform::named(files::name(dir)), &[dir.to_owned()], true)
    }

    /// The aarch64 wheels that were added to the install in `dir`, if any were. `belongs` tells the
    /// directories of this toolkit's from those of another release.
    pub(super) fn added_to(
        machine: &Machine,
        dir: &Path,
        belongs: impl Fn(&str) -> bool,
    ) -> Option<Self> {
        let mut wheels = machine
            .root
            .glob(dir, &format!("{AARCH64_WHEELS}*/nvidia/*"));
        wheels.retain(|wheel| belongs(files::name(wheel)));
        (!wheels.is_empty()).then(|| Self::under(Platform::arm(), &wheels, false))
    }
}
