//! What the planner needs to know of the machine. All of the front end's I/O is in this file.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use super::targets::PlannedImages;
use crate::args::Request;
use crate::cuda::{NVCC_ABI, Quirk, Release, Target, Version};
use crate::error::{Error, Result};
use crate::provision::View;
use crate::system::is_wrapper;
use crate::toolchain::{Clang, HostCompiler, Machine, Part, Toolchain};

/// The toolchain and its surroundings, as plain data from which one request is planned.
#[derive(Debug)]
pub struct ClangFacts {
    pub(super) cwd: PathBuf,
    /// The user's `PATH`.
    pub(super) search_path: OsString,
    pub(super) clang: Clang,
    /// Where clang has its own headers. It is asked only for `-MM` and `-MMD`.
    pub(super) resource_dir: Option<PathBuf>,
    /// Whether clang has the flag [`NVCC_ABI`]. Only one that is newer than the table is asked.
    pub(super) has_nvcc_abi: bool,
    pub(super) toolkit: ToolkitFacts,
    pub(super) view: ViewDirs,
    pub(super) host: HostCompilerFacts,
    pub(super) quirks: Vec<&'static Quirk>,
    /// Why this toolchain cannot compile, if a quirk says that it cannot.
    pub(super) quirk_error: Option<Error>,
}

/// What the toolkit holds, and what it can compile for. It displays as messages name the toolkit.
#[derive(Debug)]
pub struct ToolkitFacts {
    pub description: String,
    /// The advice for a user who needs what only nvcc can do.
    pub how_to_use_nvcc: &'static str,
    pub version: Version,
    /// In ascending order.
    pub targets: Vec<Target>,
    pub default_target: Target,
    /// Those of [`USED_PARTS`] that it has.
    pub parts: BTreeMap<Part, PathBuf>,
    /// The bitcode library for each target of the request that has one.
    pub libdevice: BTreeMap<Target, PathBuf>,
    /// The value of nvlink's `-cpu-arch`.
    pub nvlink_cpu: &'static str,
    pub has_static_runtime: bool,
    pub has_device_runtime: bool,
}

/// The directories of the toolkit's view.
#[derive(Debug)]
pub struct ViewDirs {
    pub root: PathBuf,
    pub bin: PathBuf,
    pub include: PathBuf,
    pub lib: PathBuf,
    /// The directory of Thrust, CUB and libcu++, which have their own from CUDA 13.
    pub cccl: Option<PathBuf>,
    /// The quirks' headers that must be found before all others.
    pub include_first: Option<PathBuf>,
    /// The quirks' headers that stand in only where no other is found.
    pub include_last: Option<PathBuf>,
}

/// The host compiler, which compiles the sources that are not CUDA, and links.
#[derive(Debug)]
pub struct HostCompilerFacts {
    pub program: PathBuf,
    /// The program that links C++.
    pub linker: PathBuf,
    /// Whether it is a script or a launcher, which may add any flag.
    pub is_wrapper: bool,
    /// What it compiles for, if that is another processor than this machine's.
    pub cross_target: Option<String>,
    /// Its built-in search path for C++, in order.
    pub include_dirs: Vec<PathBuf>,
    pub cxx_library_dirs: Vec<PathBuf>,
    pub c_library_dirs: Vec<PathBuf>,
}

/// The parts of a toolkit that a step can name.
const USED_PARTS: [Part; 5] = [
    Part::Ptxas,
    Part::Fatbinary,
    Part::Nvlink,
    Part::LinkStub,
    Part::Runtime,
];

impl ClangFacts {
    /// Gathers the facts. It runs on every cache hit, so it looks only at what `request` needs, and
    /// tools' answers come from the memo.
    pub fn probe(
        machine: &Machine,
        toolchain: &Toolchain,
        view: &View,
        request: &Request,
    ) -> Result<Self> {
        let clang = toolchain
            .clang()
            .cloned()
            .ok_or_else(|| Error::new("the toolchain has no clang").fix("add --frontend=clang"))?;
        let toolkit = ToolkitFacts::probe(machine, toolchain, view, request)?;
        Ok(Self {
            cwd: machine.env.cwd.clone(),
            search_path: machine.env.var("PATH").unwrap_or_default().to_owned(),
            resource_dir: (!request.dependencies().system_headers)
                .then(|| resource_dir(machine, &clang))
                .flatten(),
            has_nvcc_abi: clang.release.is_newer_than_the_table() && has_nvcc_abi(machine, &clang),
            clang,
            toolkit,
            view: ViewDirs::probe(view),
            host: HostCompilerFacts::probe(&toolchain.host),
            quirks: toolchain.quirks.clone(),
            quirk_error: toolchain.check_refusals().err(),
        })
    }
}

fn resource_dir(machine: &Machine, clang: &Clang) -> Option<PathBuf> {
    let args = ["-print-resource-dir"];
    let ask = || Some(machine.ask(&clang.program, &args)?.trim_end().into());
    machine.memo.remember(&clang.program, &args, ask)
}

fn has_nvcc_abi(machine: &Machine, clang: &Clang) -> bool {
    let help = || machine.ask(&clang.program, &["--help-hidden"]);
    let ask = || Some(help()?.contains(NVCC_ABI));
    machine.memo.remember(&clang.program, &NVCC_ABI, ask) == Some(true)
}

impl ToolkitFacts {
    fn probe(
        machine: &Machine,
        toolchain: &Toolchain,
        view: &View,
        request: &Request,
    ) -> Result<Self> {
        let toolkit = &toolchain.toolkit;
        let default_target = toolkit.default_target(machine).ok_or_else(|| {
            Error::new(format!("the ptxas of {toolkit} does not list its targets"))
                .fix("run `cudrive doctor`")
        })?;
        let targets = match toolkit.info() {
            Some(row) => row.targets(),
            None => toolkit.targets(machine),
        };
        // The planner reports a request whose targets are wrong.
        let archs =
            PlannedImages::of(request, &targets, default_target).map(|images| images.archs());
        let libdevice = |arch| Some((arch, toolkit.libdevice(arch)?));
        let part = |part| Some((part, toolkit.path(part)?.to_owned()));
        let processor = toolchain.host.cross_target().map(|it| it.processor());
        Ok(Self {
            description: toolkit.to_string(),
            how_to_use_nvcc: toolkit.how_to_use_nvcc(),
            version: toolkit.version,
            targets,
            default_target,
            parts: USED_PARTS.into_iter().filter_map(part).collect(),
            libdevice: archs.into_iter().flatten().filter_map(libdevice).collect(),
            nvlink_cpu: toolkit.platform.nvlink_cpu(processor),
            has_static_runtime: view.lib().join("libcudart_static.a").exists(),
            has_device_runtime: view.lib().join("libcudadevrt.a").exists(),
        })
    }

    pub fn release(&self) -> Release {
        self.version.release
    }

    pub fn part(&self, part: Part) -> Option<&Path> {
        self.parts.get(&part).map(PathBuf::as_path)
    }

    /// The path of a part that a step cannot do without.
    pub fn require(&self, part: Part) -> Result<&Path> {
        self.part(part).ok_or_else(|| self.lacks(part))
    }

    /// The error for something that every whole toolkit has, and this one does not.
    pub fn lacks(&self, what: impl fmt::Display) -> Error {
        Error::new(format!("{self} has no {what}"))
            .fix("reinstall the toolkit, or choose another with --toolkit")
    }

    /// Whether it has nvlink, and the stub that registers what nvlink has linked.
    pub fn can_link_device_code(&self) -> bool {
        self.part(Part::Nvlink).is_some() && self.part(Part::LinkStub).is_some()
    }
}

impl fmt::Display for ToolkitFacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

impl ViewDirs {
    fn probe(view: &View) -> Self {
        Self {
            root: view.root.clone(),
            bin: view.bin(),
            include: view.include(),
            lib: view.lib(),
            cccl: Some(view.include().join("cccl")).filter(|dir| dir.is_dir()),
            include_first: view.include_first().map(Path::to_owned),
            include_last: view.include_last().map(Path::to_owned),
        }
    }
}

impl HostCompilerFacts {
    fn probe(host: &HostCompiler) -> Self {
        let identity = host.identity.iter();
        Self {
            program: host.program.clone(),
            linker: host.linker(),
            is_wrapper: is_wrapper(&host.program),
            cross_target: host.cross_target().map(ToString::to_string),
            include_dirs: identity.flat_map(|it| it.include_dirs.clone()).collect(),
            cxx_library_dirs: host.cxx_library_dirs().map(Path::to_owned).collect(),
            c_library_dirs: host.c_library_dirs().map(Path::to_owned).collect(),
        }
    }
}
