//! NVIDIA's tree, the layouts that vary it, and Debian's split of it.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::{CrossFiles, Layout, Platform, Profile, Shape, ToolkitDir, nix};
use crate::cuda::Release;
use crate::system::files;
use crate::toolchain::Machine;
use crate::toolchain::versions::Packages;

const DEBIAN_PRIVATE: &str = "lib/nvidia-cuda-toolkit";

/// `root` read as one tree.
pub(super) fn plain(machine: &Machine, root: &Path) -> Shape {
    let mut shape = Shape::under(root, layout_of(machine, root));
    let present = machine.root.glob(root, "targets/*");
    let names: Vec<&str> = present.iter().map(|dir| files::name(dir)).collect();
    if let Some(platform) = Platform::among(&names) {
        shape.add(
            &root.join("targets").join(platform.dir_name()),
            ToolkitDir::own,
        );
        let others = present
            .iter()
            .filter(|dir| !dir.ends_with(platform.dir_name()));
        shape.cross = others.map(|dir| CrossFiles::in_targets(dir)).collect();
        shape.platform = platform;
    }
    let shared = shape.layout.shares(root);
    shape.add(
        root,
        if shared {
            ToolkitDir::shared
        } else {
            ToolkitDir::own
        },
    );
    match shape.layout {
        Layout::Conda => {
            shape.packages = Packages::of_conda(&root.join("conda-meta"));
            shape
                .cross
                .extend(CrossFiles::added_to(machine, root, |_| true));
        }
        Layout::HpcSdk => shape.add(
            &root.join("../../math_libs").join(files::name(root)),
            ToolkitDir::own,
        ),
        Layout::Nix => nix::add_components(machine, &mut shape),
        _ => {}
    }
    Profile::beside(machine, &root.join("bin")).add_to(&mut shape);
    shape
}

fn layout_of(machine: &Machine, root: &Path) -> Layout {
    let has = |name| machine.root.dir(&root.join(name)).is_some();
    let parent = root.parent().unwrap_or(root);
    if has("conda-meta") {
        Layout::Conda
    } else if has(".spack") {
        Layout::Spack
    } else if parent.ends_with("nix/store") {
        Layout::Nix
    } else if root.ends_with("opt/cuda") {
        Layout::Arch
    } else if parent.ends_with("cuda")
        && root
            .ancestors()
            .nth(3)
            .is_some_and(|dir| files::name(dir).starts_with("Linux_"))
    {
        Layout::HpcSdk
    } else {
        Layout::Nvidia
    }
}

/// The releases of an HPC SDK, given its `YY.M` directory or that one's `compilers` or `cuda`.
pub(super) fn hpc_sdk_releases(machine: &Machine, dir: &Path) -> Vec<Shape> {
    let sdk = dir
        .parent()
        .filter(|_| matches!(files::name(dir), "compilers" | "cuda"))
        .unwrap_or(dir);
    let chosen = machine
        .env
        .var("NVHPC_CUDA_HOME")
        .and_then(|dir| machine.root.dir(Path::new(dir)));
    let mut roots: Vec<(PathBuf, Release)> = machine
        .root
        .glob(sdk, "cuda/*")
        .iter()
        .filter_map(|root| Some((machine.root.dir(root)?, files::name(root).parse().ok()?)))
        .collect();
    roots.sort_by_key(|(root, release)| Reverse((Some(root) == chosen.as_ref(), *release)));
    roots.iter().map(|(root, _)| plain(machine, root)).collect()
}

/// Debian's and Ubuntu's `nvidia-cuda-toolkit`, given `/usr` or one of its two directories there.
pub(super) fn debian(machine: &Machine, dir: &Path) -> Option<Shape> {
    let is_inner = dir.ends_with(DEBIAN_PRIVATE) || dir.ends_with("lib/cuda");
    let usr = dir.ancestors().nth(if is_inner { 2 } else { 0 })?;
    let private = machine.root.dir(&usr.join(DEBIAN_PRIVATE))?;
    let root = machine
        .root
        .dir(&usr.join("lib/cuda"))
        .unwrap_or_else(|| private.clone());
    let multiarch =
        ["x86_64", "aarch64", "powerpc64le"].map(|cpu| usr.join(format!("lib/{cpu}-linux-gnu")));
    Some(Shape {
        bin: vec![private.join("bin"), usr.join("bin")],
        libdevice: vec![private.join("libdevice"), root.join("nvvm/libdevice")],
        include: vec![ToolkitDir::shared(usr.join("include"))],
        lib: multiarch.map(ToolkitDir::shared).into(),
        ..Shape::under(&root, Layout::Debian)
    })
}
