//! The directories in which an install would have its components.

use std::path::{Path, PathBuf};

use super::{CrossFiles, Layout, Platform, ToolkitDir};
use crate::toolchain::Machine;
use crate::toolchain::versions::Packages;

/// The directories in which an install would have its components. Nothing says yet that they are
/// there.
#[derive(Debug, Clone)]
pub(in crate::toolchain) struct Shape {
    /// A real path, which leads back to this shape and to no other.
    pub root: PathBuf,
    pub layout: Layout,
    pub platform: Platform,
    pub bin: Vec<PathBuf>,
    pub libdevice: Vec<PathBuf>,
    pub include: Vec<ToolkitDir>,
    pub lib: Vec<ToolkitDir>,
    pub cross: Vec<CrossFiles>,
    pub packages: Packages,
}

impl Shape {
    /// The conventional places under `root`.
    pub(super) fn under(root: &Path, layout: Layout) -> Self {
        Self {
            root: root.to_owned(),
            layout,
            platform: Platform::native(),
            bin: vec![root.join("bin"), root.join("nvvm/bin")],
            libdevice: vec![root.join("nvvm/libdevice")],
            include: Vec::new(),
            lib: Vec::new(),
            cross: Vec::new(),
            packages: Packages::default(),
        }
    }

    /// Adds the `include`, `lib64` and `lib` of `dir`.
    pub(super) fn add(&mut self, dir: &Path, place: fn(PathBuf) -> ToolkitDir) {
        self.include.push(place(dir.join("include")));
        self.lib
            .extend(["lib64", "lib"].map(|name| place(dir.join(name))));
    }

    pub fn find_in_bin(&self, machine: &Machine, name: &str) -> Option<PathBuf> {
        self.bin
            .iter()
            .find_map(|dir| machine.root.file(&dir.join(name)))
    }

    /// Whether a real compiler is there. A program called nvcc with nothing of a toolkit around it
    /// is some wrapper.
    pub fn has_compiler(&self, machine: &Machine) -> bool {
        let has = |name| self.find_in_bin(machine, name).is_some();
        has("ptxas") || (has("nvcc") && (has("nvcc.profile") || self.root.join("nvvm").exists()))
    }
}
