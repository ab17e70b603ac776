//! The shapes in which toolkits are installed: from a directory to the places of its components.

mod nix;
mod platform;
mod profile;
mod shared;
mod tree;
mod wheels;

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

pub use platform::Platform;
pub(super) use profile::Profile;
pub use shared::ToolkitDir;
pub(super) use wheels::site_directories;

use super::Machine;
use super::versions::Packages;
use crate::config::Pin;
use crate::system::files;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// NVIDIA's runfile, deb and rpm, with or without `targets/`.
    Nvidia,
    Debian,
    Arch,
    Conda,
    /// From CUDA 13: one tree, `nvidia/cu13`.
    Wheels,
    /// CUDA 11 and 12: a directory per wheel, and no nvcc.
    SplitWheels,
    HpcSdk,
    Nix,
    Spack,
}

impl Layout {
    pub fn is_wheels(self) -> bool {
        matches!(self, Self::Wheels | Self::SplitWheels)
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Where an install would have its components. Nothing says yet that they are there.
#[derive(Debug, Clone)]
pub(super) struct Shape {
    /// A real path, which leads back to this shape and to no other.
    pub root: PathBuf,
    pub layout: Layout,
    pub platform: Platform,
    pub bin: Vec<PathBuf>,
    pub libdevice: Vec<PathBuf>,
    pub include: Vec<ToolkitDir>,
    pub lib: Vec<ToolkitDir>,
    pub packages: Packages,
}

/// The installs that the real directory `dir` stands for, the preferred one first.
pub(super) fn shapes(machine: &Machine, dir: &Path) -> Vec<Shape> {
    let mut shapes = shapes_at(machine, dir);
    if shapes.is_empty() {
        shapes = wheels::within(machine, dir);
    }
    if shapes.is_empty() {
        shapes.push(tree::plain(machine, enclosing_root(dir)));
    }
    shapes
}

/// Those of which a tool in `dir/bin` can be a part. That leaves out the Python packages under `dir`.
pub(super) fn shapes_at(machine: &Machine, dir: &Path) -> Vec<Shape> {
    let pinned = pinned_by_view(machine, dir);
    let dir = enclosing_root(pinned.as_deref().unwrap_or(dir));
    wheels::tree(machine, dir)
        .or_else(|| tree::debian(machine, dir))
        .or_else(|| Some(tree::plain(machine, dir)).filter(|plain| plain.has_compiler(machine)))
        .map_or_else(|| tree::hpc_sdk_releases(machine, dir), |shape| vec![shape])
}

fn pinned_by_view(machine: &Machine, dir: &Path) -> Option<PathBuf> {
    let pin = dir
        .join(Pin::FILE)
        .is_file()
        .then(|| Pin::read(dir).ok())??;
    Some(machine.root.dir(&pin.toolkit).unwrap_or(pin.toolkit))
}

/// People also name `bin`, or conda's `targets/x86_64-linux`.
fn enclosing_root(dir: &Path) -> &Path {
    let dir = dir
        .parent()
        .filter(|_| files::name(dir) == "bin")
        .unwrap_or(dir);
    let targets = dir.parent().filter(|above| files::name(above) == "targets");
    targets.and_then(Path::parent).unwrap_or(dir)
}

impl Shape {
    /// The conventional places under `root`.
    fn under(root: &Path, layout: Layout) -> Self {
        Self {
            root: root.to_owned(),
            layout,
            platform: Platform::native(),
            bin: vec![root.join("bin"), root.join("nvvm/bin")],
            libdevice: vec![root.join("nvvm/libdevice")],
            include: Vec::new(),
            lib: Vec::new(),
            packages: Packages::default(),
        }
    }

    /// Adds the `include`, `lib64` and `lib` of `dir`.
    fn add(&mut self, dir: &Path, place: fn(PathBuf) -> ToolkitDir) {
        self.include.push(place(dir.join("include")));
        self.lib
            .extend(["lib64", "lib"].map(|name| place(dir.join(name))));
    }

    pub fn find_in_bin(&self, machine: &Machine, name: &str) -> Option<PathBuf> {
        self.bin
            .iter()
            .find_map(|dir| machine.root.file(&dir.join(name)))
    }

    /// A program called nvcc with nothing of a toolkit around it is some wrapper.
    pub fn has_compiler(&self, machine: &Machine) -> bool {
        let has = |name| self.find_in_bin(machine, name).is_some();
        has("ptxas") || (has("nvcc") && (has("nvcc.profile") || self.root.join("nvvm").exists()))
    }
}
