//! The shapes in which toolkits are installed: from a directory to the places of its components.

mod cross;
mod kind;
mod nix;
mod platform;
mod profile;
mod shape;
mod shared;
mod tree;
mod wheels;

use std::path::{Path, PathBuf};

pub use cross::{AARCH64_WHEELS, CrossFiles};
pub use kind::Layout;
pub use platform::Platform;
pub(super) use profile::Profile;
pub(super) use shape::Shape;
pub use shared::ToolkitDir;
pub(super) use wheels::site_directories;

use super::Machine;
use crate::config::Pin;
use crate::system::files;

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

/// The installs that a tool in `dir/bin` can be a part of. That leaves out the Python packages
/// under `dir`.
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

/// The root of the toolkit that `dir` is a well-known part of, else `dir` itself. People also name
/// `bin`, or conda's `targets/x86_64-linux`.
fn enclosing_root(dir: &Path) -> &Path {
    let dir = dir
        .parent()
        .filter(|_| files::name(dir) == "bin")
        .unwrap_or(dir);
    let targets = dir.parent().filter(|above| files::name(above) == "targets");
    targets.and_then(Path::parent).unwrap_or(dir)
}
