//! The facts of the machine that the planner needs, gathered before it starts.

use std::path::{Path, PathBuf};

use crate::args::{Opt, Request};
use crate::cuda::{NVCC_ABI, Release, Target};
use crate::error::{Error, Result};
use crate::provision::View;
use crate::toolchain::{Clang, Machine, Part, Toolchain};

pub struct Setup<'a> {
    pub(super) cwd: &'a Path,
    /// The user's `PATH`.
    pub(super) search_path: &'a std::ffi::OsStr,
    pub(super) toolchain: &'a Toolchain,
    pub(super) clang: &'a Clang,
    pub(super) view: &'a View,
    /// The toolkit's, in ascending order.
    pub(super) targets: Vec<Target>,
    pub(super) default_target: Target,
    /// From CUDA 13, Thrust, CUB and libcu++ have a directory of their own.
    pub(super) cccl: Option<PathBuf>,
    /// Where clang has its own headers. It is asked only for `-MM` and `-MMD`.
    pub(super) resource_dir: Option<PathBuf>,
    /// Whether clang has the flag [`NVCC_ABI`]. Only one that is newer than the table is asked.
    pub(super) has_nvcc_abi: bool,
    pub(super) has_static_runtime: bool,
    pub(super) has_device_runtime: bool,
}

impl<'a> Setup<'a> {
    pub fn new(
        machine: &'a Machine,
        toolchain: &'a Toolchain,
        view: &'a View,
        request: &Request,
    ) -> Result<Self> {
        let toolkit = &toolchain.toolkit;
        let clang = (toolchain.clang.as_ref())
            .ok_or_else(|| Error::new("the toolchain has no clang").fix("add --frontend=clang"))?;
        let default_target = toolkit.default_target(machine).ok_or_else(|| {
            Error::new(format!("the ptxas of {toolkit} does not list its targets"))
                .fix("run `cudrive doctor`")
        })?;
        let ask_resource_dir = || {
            let args = ["-print-resource-dir"];
            let ask = || Some(machine.ask(&clang.program, &args)?.trim_end().into());
            machine.memo.remember(&clang.program, &args, ask)
        };
        let ask_nvcc_abi = || {
            let ask = || {
                Some(
                    machine
                        .ask(&clang.program, &["--help-hidden"])?
                        .contains(NVCC_ABI),
                )
            };
            machine.memo.remember(&clang.program, &NVCC_ABI, ask)
        };
        let omits_system_headers =
            request.has(Opt::UserDeps) || request.has(Opt::UserDepsWithCompile);
        Ok(Self {
            cwd: &machine.env.cwd,
            search_path: machine.env.var("PATH").unwrap_or_default(),
            toolchain,
            clang,
            view,
            targets: match toolkit.info() {
                Some(row) => row.targets(),
                None => toolkit.targets(machine),
            },
            default_target,
            cccl: Some(view.include().join("cccl")).filter(|dir| dir.is_dir()),
            resource_dir: omits_system_headers.then(ask_resource_dir).flatten(),
            has_nvcc_abi: clang.release.is_newer_than_the_table() && ask_nvcc_abi() == Some(true),
            has_static_runtime: view.lib().join("libcudart_static.a").exists(),
            has_device_runtime: view.lib().join("libcudadevrt.a").exists(),
        })
    }

    pub(super) fn release(&self) -> Release {
        self.toolchain.toolkit.release()
    }

    pub(super) fn part(&self, part: Part) -> Option<&'a Path> {
        self.toolchain.toolkit.path(part)
    }

    /// A part that the step in hand cannot do without.
    pub(super) fn tool(&self, part: Part) -> Result<&'a Path> {
        self.part(part).ok_or_else(|| self.lacks(part))
    }

    pub(super) fn lacks(&self, what: impl std::fmt::Display) -> Error {
        Error::new(format!("{} has no {what}", self.toolchain.toolkit))
            .fix("reinstall the toolkit, or choose another with --toolkit")
    }

    /// nvlink and the stub that registers what it linked.
    pub(super) fn device_linker(&self) -> Option<(&'a Path, &'a Path)> {
        self.part(Part::Nvlink).zip(self.part(Part::LinkStub))
    }
}
