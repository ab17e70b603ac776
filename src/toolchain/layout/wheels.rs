//! NVIDIA's Python wheels.

use std::path::{Path, PathBuf};

use super::{CrossFiles, Layout, Shape, ToolkitDir};
use crate::system::files;
use crate::toolchain::Machine;
use crate::toolchain::versions::Packages;

/// The directories of CUDA 11's and 12's wheels that make up the compiler, the root first.
const SPLIT_CORE: [&str; 3] = ["cuda_nvcc", "cuda_runtime", "cuda_cccl"];

/// The libraries whose wheels keep a directory of their own beside CUDA 13's single tree.
const APART: [&str; 4] = ["cudnn", "cusparselt", "nccl", "nvshmem"];

/// `dir` as `nvidia/cu13`, or as one of the directories of the split wheels.
pub(super) fn tree(machine: &Machine, dir: &Path) -> Option<Shape> {
    let nvidia = dir.parent().filter(|parent| parent.ends_with("nvidia"))?;
    let site = nvidia.parent()?;
    if is_single_tree(files::name(dir)) {
        let mut shape = Shape::under(dir, Layout::Wheels);
        shape.add(dir, ToolkitDir::own);
        for wheel in files::children_where(nvidia, |name| APART.contains(&name)) {
            shape.add(&wheel, ToolkitDir::own);
        }
        let belongs = |name: &str| name == files::name(dir) || APART.contains(&name);
        shape
            .cross
            .extend(CrossFiles::added_to(machine, site, belongs));
        shape.packages = Packages::of_wheels(site, false);
        return Some(shape);
    }
    if !SPLIT_CORE.contains(&files::name(dir)) {
        return None;
    }
    let root = SPLIT_CORE
        .iter()
        .find_map(|name| machine.root.dir(&nvidia.join(name)))?;
    let mut shape = Shape::under(&root, Layout::SplitWheels);
    let libraries = files::children_where(nvidia, |name| {
        !SPLIT_CORE.contains(&name) && !is_single_tree(name)
    });
    for wheel in SPLIT_CORE
        .iter()
        .map(|name| nvidia.join(name))
        .chain(libraries)
    {
        shape.add(&wheel, ToolkitDir::own);
    }
    shape
        .cross
        .extend(CrossFiles::added_to(machine, site, |name| {
            !is_single_tree(name)
        }));
    shape.packages = Packages::of_wheels(site, true);
    Some(shape)
}

/// The wheels in `dir`: a Python environment, a site-packages directory or the `nvidia` in one.
pub(super) fn within(machine: &Machine, dir: &Path) -> Vec<Shape> {
    let sites = site_directories(machine, dir)
        .into_iter()
        .chain([dir.to_owned()]);
    let namespaces = sites
        .map(|site| site.join("nvidia"))
        .chain([dir.to_owned()]);
    namespaces
        .filter_map(|nvidia| {
            machine
                .root
                .dir(&nvidia)
                .filter(|dir| dir.ends_with("nvidia"))
        })
        .flat_map(|nvidia| {
            let mut roots = files::children_where(&nvidia, is_single_tree);
            roots.reverse();
            roots.extend(
                SPLIT_CORE
                    .iter()
                    .map(|name| nvidia.join(name))
                    .find(|dir| dir.exists()),
            );
            roots
        })
        .filter_map(|root| tree(machine, &machine.root.dir(&root)?))
        .collect()
}

/// The directories in which the Python at `prefix` has its packages.
pub(in crate::toolchain) fn site_directories(machine: &Machine, prefix: &Path) -> Vec<PathBuf> {
    let pythons = machine.root.glob(prefix, "lib/python3*");
    pythons
        .iter()
        .flat_map(|python| ["site-packages", "dist-packages"].map(|name| python.join(name)))
        .filter_map(|site| machine.root.dir(&site))
        .collect()
}

fn is_single_tree(name: &str) -> bool {
    name.strip_prefix("cu")
        .is_some_and(|major| major.parse::<u32>().is_ok())
}
