//! What a view holds.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::builder::ViewBuilder;
use super::overlay::OVERLAY_DIR;
use super::platform::{self, STUBS};
use super::tree::{Tree, TreeEntry};
use crate::config::Pin;
use crate::error::{Error, Result};
use crate::system::files;
use crate::text::shell::quoted;
use crate::toolchain::{Machine, Part, Toolchain, Toolkit};

/// What is linked from a `bin` that holds much else, as those of conda and Debian do.
const PROGRAMS: &[&str] = &[
    "__nvcc_device_query",
    "bin2c",
    "compute-sanitizer",
    "crt",
    "cu++filt",
    "cuda-gdb",
    "cuda-gdbserver",
    "cuda-memcheck",
    "cudafe++",
    "cuobjdump",
    "fatbinary",
    "ncu",
    "nsys",
    "nvdisasm",
    "nvlink",
    "nvprof",
    "nvprune",
    "ptxas",
    "tileiras",
];

/// What is never linked from `bin`. People put a compiler there for nvcc alone, and the view's
/// `bin` goes first on PATH.
const NOT_PROGRAMS: &[&str] = &[
    "c++",
    "cc",
    "clang",
    "clang++",
    "g++",
    "gcc",
    "nvcc.profile",
];

/// What is linked from a root that holds much else.
const DIRECTORIES: &[&str] = &["compute-sanitizer", "extras", "gds", "libnvvp", "nvml"];

/// The directories whose entries a view links to.
pub fn sources(toolkit: &Toolkit) -> impl Iterator<Item = PathBuf> {
    let cross = toolkit.cross.iter();
    let includes =
        (toolkit.include_dirs.iter()).chain(cross.clone().flat_map(|it| &it.include_dirs));
    let libraries = (toolkit.library_dirs.iter()).chain(cross.flat_map(|it| &it.library_dirs));
    let stubs = libraries.clone().map(|place| place.dir.join(STUBS));
    (includes.chain(libraries).map(|place| &place.dir))
        .chain(&toolkit.bin_dirs)
        .chain([&toolkit.root])
        .cloned()
        .chain(stubs)
        .chain(toolkit.path(Part::Libdevice).map(Path::to_owned))
}

/// The entries of the view of `toolchain` that lies at `root`.
pub fn of(root: &Path, machine: &Machine, toolchain: &Toolchain) -> Result<Tree> {
    let toolkit = &toolchain.toolkit;
    let mut view = ViewBuilder::new(machine);
    let version = format!(
        "CUDA Version {}.{}\n",
        toolkit.release(),
        toolkit.version.patch.unwrap_or(0)
    );
    view.add("version.txt", TreeEntry::File(version.into()));
    view.add(Pin::FILE, TreeEntry::File(pin(toolchain)?.into()));
    view.add(
        "bin/nvcc",
        TreeEntry::Script(launcher(root, machine, toolchain)),
    );
    programs(&mut view, toolkit);
    platform::add_all(&mut view, toolkit)?;
    nvvm(&mut view, toolkit);
    the_rest(&mut view, toolkit);
    Ok(view.into_tree())
}

fn programs(view: &mut ViewBuilder, toolkit: &Toolkit) {
    for dir in &toolkit.bin_dirs {
        for name in PROGRAMS {
            view.link(Path::new("bin").join(name), &dir.join(name));
        }
    }
    if toolkit.own_root().is_some() {
        view.link_children("bin", &toolkit.root.join("bin"), |name| {
            !NOT_PROGRAMS.contains(&name)
        });
    }
}

fn nvvm(view: &mut ViewBuilder, toolkit: &Toolkit) {
    for (part, path) in [
        (Part::Cicc, "nvvm/bin/cicc"),
        (Part::Libdevice, "nvvm/libdevice"),
    ] {
        if let Some(target) = toolkit.path(part) {
            view.link(path, target);
        }
    }
    view.link_children("nvvm", &toolkit.root.join("nvvm"), |_| true);
    // The CUDA 13 wheels keep libnvvm beside the runtime, where nvlink does not look.
    if view.has(&platform::dir_of(&toolkit.platform).join("lib/libnvvm.so")) {
        view.add("nvvm/lib64", TreeEntry::Link("../lib64".into()));
    }
}

/// Whatever else the toolkit's root holds, such as `extras` and `share`.
fn the_rest(view: &mut ViewBuilder, toolkit: &Toolkit) {
    let shared = || Vec::from_iter(DIRECTORIES.iter().map(|name| toolkit.root.join(name)));
    for entry in toolkit
        .own_root()
        .map_or_else(shared, |root| root.entries())
    {
        let name = files::name(&entry);
        if !name.starts_with('.') && name != OVERLAY_DIR {
            view.link(name, &entry);
        }
    }
    // Wheels and conda keep CUPTI with the other libraries, and Makefiles look for it here.
    if view.has(&platform::dir_of(&toolkit.platform).join("include/cupti.h")) {
        for name in ["include", "lib64"] {
            let link = TreeEntry::Link(Path::new("../..").join(name));
            view.add(Path::new("extras/CUPTI").join(name), link);
        }
    }
}

fn pin(toolchain: &Toolchain) -> Result<String> {
    // TOML holds only text. A path that is none spoils the view's nvcc, but not cudrive's own compiles.
    let as_text = |path: &Path| PathBuf::from(path.to_string_lossy().as_ref());
    let pin = Pin {
        format: Pin::FORMAT,
        toolkit: as_text(&toolchain.toolkit.root),
        frontend: toolchain.front_end(),
        clang: toolchain.clang().map(|clang| as_text(&clang.program)),
    };
    toml::to_string(&pin).map_err(Error::new)
}

/// The script that is the view's `bin/nvcc`. Its comment changes with the compiler, for the caches
/// that identify one by this file. Where an upgrade has moved cudrive, the one on PATH takes over,
/// and repairs the view.
fn launcher(view: &Path, machine: &Machine, toolchain: &Toolchain) -> Vec<u8> {
    let clang = toolchain
        .clang()
        .map(|clang| format!(" {}", clang.release))
        .unwrap_or_default();
    let head = format!(
        "#!/bin/sh\n# cudrive {}, CUDA {}, front end {}{clang}\ncudrive=",
        env!("CARGO_PKG_VERSION"),
        toolchain.toolkit.version,
        toolchain.front_end()
    );
    [
        head.as_bytes(),
        quoted(&machine.env.exe).as_bytes(),
        b"\n[ -x \"$cudrive\" ] || cudrive=cudrive\nexec \"$cudrive\" ",
        Pin::OPTION.as_bytes(),
        quoted(view).as_bytes(),
        b" \"$@\"\n",
    ]
    .concat()
}
