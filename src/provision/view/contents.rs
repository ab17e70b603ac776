//! What a view holds.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::tree::{Tree, TreeEntry};
use crate::config::Pin;
use crate::error::{Error, Result};
use crate::system::files;
use crate::text::shell::quoted;
use crate::toolchain::{Machine, Part, Toolchain, Toolkit, ToolkitDir};

/// What is linked from the toolkit's `bin`, which in conda and Debian holds much else.
const PROGRAMS: &[&str] = &[
    "__nvcc_device_query",
    "bin2c",
    "compute-sanitizer",
    "crt",
    "cu++filt",
    "cuda-gdb",
    "cudafe++",
    "cuobjdump",
    "fatbinary",
    "nvdisasm",
    "nvlink",
    "nvprune",
    "ptxas",
    "tileiras",
];

/// The directories whose entries a view links to.
pub fn sources(toolkit: &Toolkit) -> impl Iterator<Item = &Path> {
    let places = toolkit
        .include_dirs
        .iter()
        .chain(&toolkit.library_dirs)
        .map(|place| &place.dir);
    places
        .chain(&toolkit.bin_dirs)
        .map(PathBuf::as_path)
        .chain(toolkit.path(Part::Libdevice))
}

/// The entries of the view of `toolchain` that lies at `root`.
pub fn of(root: &Path, machine: &Machine, toolchain: &Toolchain) -> Result<Tree> {
    let toolkit = &toolchain.toolkit;
    let mut view = ViewBuilder {
        machine,
        tree: Tree::new(),
    };
    view.programs(toolkit);
    view.nvvm(toolkit);
    view.platform(toolkit);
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
    Ok(view.tree)
}

/// Collects the entries of a view.
struct ViewBuilder<'a> {
    machine: &'a Machine<'a>,
    tree: Tree,
}

impl ViewBuilder<'_> {
    /// Adds an entry. The first entry of a name wins, as on a search path.
    fn add(&mut self, path: impl Into<PathBuf>, entry: TreeEntry) {
        self.tree.entry(path.into()).or_insert(entry);
    }

    /// Links to `target` if it exists.
    fn link(&mut self, path: impl Into<PathBuf>, target: &Path) {
        let root = &self.machine.root;
        if let Some(target) = root.file(target).or_else(|| root.dir(target)) {
            self.add(path, TreeEntry::Link(target));
        }
    }

    fn programs(&mut self, toolkit: &Toolkit) {
        for dir in &toolkit.bin_dirs {
            for name in PROGRAMS {
                self.link(Path::new("bin").join(name), &dir.join(name));
            }
        }
    }

    fn nvvm(&mut self, toolkit: &Toolkit) {
        for (part, path) in [
            (Part::Cicc, "nvvm/bin/cicc"),
            (Part::Libdevice, "nvvm/libdevice"),
        ] {
            if let Some(target) = toolkit.path(part) {
                self.link(path, target);
            }
        }
        for path in ["nvvm/include", "nvvm/lib64"] {
            self.link(path, &toolkit.root.join(path));
        }
    }

    fn platform(&mut self, toolkit: &Toolkit) {
        let platform = Path::new("targets").join(toolkit.platform.dir_name());
        let (include, lib) = (platform.join("include"), platform.join("lib"));
        for header in toolkit.include_dirs.iter().flat_map(ToolkitDir::entries) {
            self.link(include.join(files::name(&header)), &header);
        }
        let libraries: Vec<PathBuf> = toolkit
            .library_dirs
            .iter()
            .flat_map(ToolkitDir::entries)
            .collect();
        for library in &libraries {
            self.link(lib.join(files::name(library)), library);
        }
        // Wheels have only `libcudart.so.13`, and the linker looks for `libcudart.so`.
        for library in &libraries {
            if let Some((stem, _)) = files::name(library).split_once(".so.") {
                self.link(lib.join(format!("{stem}.so")), library);
            }
        }
        // The CUDA 13 wheels keep libnvvm beside the runtime, where nvlink does not look.
        if self.tree.contains_key(&lib.join("libnvvm.so")) {
            self.add("nvvm/lib64", TreeEntry::Link("../lib64".into()));
        }
        self.add("include", TreeEntry::Link(include));
        self.add("lib64", TreeEntry::Link(lib.clone()));
        self.add("lib", TreeEntry::Link(lib));
        for alias in toolkit.platform.aliases() {
            self.add(
                Path::new("targets").join(alias),
                TreeEntry::Link(toolkit.platform.dir_name().into()),
            );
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
