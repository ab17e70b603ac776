//! Nix, where each component has a store path of its own.

use std::path::{Path, PathBuf};

use super::{Shape, ToolkitDir};
use crate::system::files;
use crate::toolchain::versions::Packages;
use crate::toolchain::{Machine, Part};

/// The packages that a compile needs beside nvcc's.
const COMPONENTS: [&str; 4] = ["-cuda_cudart-", "-cuda_cccl-", "-cuda_crt-", "-libnvvm-"];

/// Adds the store paths that the build environment names, or else those of nvcc's own release.
pub(super) fn add_components(machine: &Machine, shape: &mut Shape) {
    let root = shape.root.clone();
    let store = root.parent().unwrap_or(&root);
    let mut paths = named_by_environment(machine, store);
    if !paths
        .iter()
        .any(|path| files::name(path).contains(COMPONENTS[0]))
    {
        paths.extend(of_same_release(store, &root));
    }
    for path in &paths {
        shape.add(path, ToolkitDir::own);
        shape.bin.push(path.join("nvvm/bin"));
        shape.libdevice.push(path.join("nvvm/libdevice"));
    }
    // Of two paths of one package, the first is searched first and the last is recorded.
    shape.packages =
        Packages::of_store_paths(paths.iter().rev().chain([&root]).map(PathBuf::as_path));
}

fn named_by_environment(machine: &Machine, store: &Path) -> Vec<PathBuf> {
    ["NIX_CFLAGS_COMPILE", "NIX_LDFLAGS", "CUDAToolkit_ROOT"]
        .into_iter()
        .filter_map(|name| machine.env.var(name)?.to_str())
        .flat_map(|value| value.split([' ', ';']))
        .filter_map(|word| word.split_once("/nix/store/")?.1.split('/').next())
        .filter(|name| {
            ["-cuda", "-libcu", "-libnv", "-libnpp"]
                .iter()
                .any(|start| name.contains(start))
        })
        .map(|name| store.join(name))
        .collect()
}

fn of_same_release(store: &Path, nvcc: &Path) -> Vec<PathBuf> {
    let Some(version) = Packages::of_store_paths([nvcc].into_iter()).version(Part::Nvcc) else {
        return Vec::new();
    };
    let wanted = COMPONENTS.map(|name| format!("{name}{}.", version.release));
    files::children_where(store, |name| {
        wanted.iter().any(|part| name.contains(part)) && !name.ends_with(".drv")
    })
}
