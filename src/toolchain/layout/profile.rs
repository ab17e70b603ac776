//! `nvcc.profile`, in which packagers record where they moved the components to.

use std::path::{Path, PathBuf};

use super::{Shape, ToolkitDir};
use crate::toolchain::Machine;

/// The text of an `nvcc.profile`, from which directories can be read.
pub(in crate::toolchain) struct Profile<'a> {
    machine: &'a Machine<'a>,
    bin: &'a Path,
    text: String,
}

impl<'a> Profile<'a> {
    /// The profile of the nvcc in `bin`. A missing one names nothing.
    pub fn beside(machine: &'a Machine, bin: &'a Path) -> Self {
        let text = machine
            .root
            .text(&bin.join("nvcc.profile"))
            .unwrap_or_default();
        Self { machine, bin, text }
    }

    /// The absolute directories in the value of `name`, each after `flag`. Those that the profile
    /// builds from variables are the conventional ones.
    pub fn dirs(&self, name: &str, flag: &str) -> Vec<PathBuf> {
        self.text
            .lines()
            .filter_map(|line| line.split_once('='))
            .filter(|(key, _)| key.trim_end_matches(['+', '?']).trim() == name)
            .flat_map(|(_, value)| shlex::split(value).unwrap_or_default())
            .filter_map(|word| word.strip_prefix(flag).map(PathBuf::from))
            .filter(|dir| dir.is_absolute() && !dir.ends_with("stubs"))
            .map(|dir| self.machine.root.seen_from(self.bin, &dir))
            .collect()
    }

    pub(super) fn add_to(&self, shape: &mut Shape) {
        shape.bin.extend(self.dirs("CICC_PATH", ""));
        shape.libdevice.extend(self.dirs("NVVMIR_LIBRARY_DIR", ""));
        shape.include.extend(
            self.dirs("INCLUDES", "-I")
                .into_iter()
                .map(ToolkitDir::shared),
        );
        shape.lib.extend(
            self.dirs("LIBRARIES", "-L")
                .into_iter()
                .map(ToolkitDir::shared),
        );
    }
}
