//! Finding each part among the places that a layout gives.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::layout::Shape;
use super::search_root::LINK_LIMIT;
use super::{Machine, Part, ToolkitDir};
use crate::system::files;

/// The real directories among `places`, each once.
pub(super) fn existing(machine: &Machine, places: &[ToolkitDir]) -> Vec<ToolkitDir> {
    let mut found: Vec<ToolkitDir> = Vec::new();
    for place in places {
        if let Some(dir) = machine
            .root
            .dir(&place.dir)
            .filter(|dir| found.iter().all(|seen| seen.dir != *dir))
        {
            found.push(place.moved_to(dir));
        }
    }
    found
}

/// The path of each part that is present.
pub(super) fn locate(
    machine: &Machine,
    shape: &Shape,
    include: &[ToolkitDir],
    lib: &[ToolkitDir],
) -> BTreeMap<Part, PathBuf> {
    let root = &machine.root;
    let has = |dir: &Path, name: &str| root.file(&dir.join(name)).is_some();
    let includes = || include.iter().map(|place| place.dir.clone());
    let libs = || lib.iter().map(|place| place.dir.clone());
    let tool = |part: Part| match part {
        Part::Nvcc => shape
            .find_in_bin(machine, "nvcc")
            .filter(|nvcc| !machine.is_cudrive(nvcc))
            .map(|nvcc| beside_profile(machine, nvcc)),
        _ => shape.find_in_bin(machine, part.name()),
    };
    let headers = ["cuda_runtime.h", "cuda.h"]
        .into_iter()
        .find_map(|name| includes().find(|dir| has(dir, name)));
    let cccl = includes()
        .flat_map(|dir| [dir.join("cccl"), dir])
        .find(|dir| has(dir, "thrust/version.h"));
    let libdevice = shape
        .libdevice
        .iter()
        .filter_map(|dir| root.dir(dir))
        .find(|dir| {
            has(dir, "libdevice.10.bc") || !root.glob(dir, "libdevice.compute_*").is_empty()
        });
    let runtime = libs()
        .find(|dir| has(dir, "libcudart_static.a"))
        .or_else(|| libs().find(|dir| !root.glob(dir, "libcudart.so*").is_empty()));
    let others = [
        (Part::LinkStub, shape.find_in_bin(machine, "crt/link.stub")),
        (Part::Headers, headers),
        (
            Part::Crt,
            includes().find_map(|dir| root.dir(&dir.join("crt"))),
        ),
        (Part::Cccl, cccl),
        (Part::Libdevice, libdevice),
        (Part::Runtime, runtime),
    ];
    let tools = Part::TOOLS.map(|part| (part, tool(part)));
    tools
        .into_iter()
        .chain(others)
        .filter_map(|(part, path)| Some((part, path?)))
        .collect()
}

/// Follows links from `tool` until `nvcc.profile` lies beside it: nvcc reads the profile beside the
/// path that it is called by, so a tree of links with its own profile is a toolkit of its own.
pub(super) fn beside_profile(machine: &Machine, mut tool: PathBuf) -> PathBuf {
    for _ in 0..LINK_LIMIT {
        let Some(dir) = tool.parent().and_then(|dir| machine.root.dir(dir)) else {
            break;
        };
        tool = dir.join(files::name(&tool));
        match tool.read_link() {
            Ok(target) if machine.root.file(&dir.join("nvcc.profile")).is_none() => {
                tool = machine.root.seen_from(&dir, &target);
            }
            _ => break,
        }
    }
    tool
}
