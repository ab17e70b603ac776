//! The toolchain that `doctor` and `check` judge.

use std::ffi::OsString;

use crate::args::CommandLine;
use crate::config::Settings;
use crate::cuda::Library;
use crate::diagnose::{Code, Finding};
use crate::error::Result;
use crate::toolchain::{HostOptions, Machine, Toolchain, ToolkitChoice};

/// The toolchain that a compile would use, or the finding that says why there is none. Only a
/// mistyped setting or a damaged lock is an error of the call.
pub fn resolve(machine: &Machine, ccbin: Option<&OsString>) -> Result<Result<Toolchain, Finding>> {
    // Activating a conda environment names its compiler in NVCC_PREPEND_FLAGS.
    let wants = &HostOptions::of(&CommandLine::parse(ccbin_words(ccbin), machine.env)?.request);
    ToolkitChoice::of(machine)?;
    machine.project_lock()?;
    super::install::on_demand(machine)?;
    Ok(match machine.select() {
        Ok(toolkit) => Toolchain::for_toolkit(machine, toolkit, wants)
            .map_err(|error| Finding::from_error(Code::NoCompiler, error)),
        Err(error) => Err(Finding::from_error(Code::NoToolkit, error)),
    })
}

/// The libraries of `with` in `cudrive.toml`.
pub fn libraries_of_project(settings: &Settings) -> Result<Vec<&'static Library>> {
    let Some(with) = &settings.with else {
        return Ok(Vec::new());
    };
    let libraries: Result<_> = with.value.iter().map(|name| Library::named(name)).collect();
    libraries.map_err(|error| error.within(format!("{}: with", with.origin)))
}

/// The words of a command line that name `ccbin` as the host compiler.
pub fn ccbin_words(ccbin: Option<&OsString>) -> impl Iterator<Item = OsString> {
    ccbin
        .into_iter()
        .flat_map(|ccbin| ["-ccbin".into(), ccbin.clone()])
}
