//! What `doctor` and `check` share: the toolchain that they judge, and its description.

use std::ffi::OsString;
use std::path::PathBuf;

use serde::Serialize;

use crate::args::CommandLine;
use crate::cuda::{ClangRelease, FrontEnd, HostFamily, Version};
use crate::diagnose::{Code, Finding};
use crate::error::Result;
use crate::text::lossy_path;
use crate::toolchain::{Layout, Machine, Request, Toolchain, Wants};

/// The toolchain that a compile would use, or the finding that says why there is none. Only a
/// mistyped setting is an error of the call.
pub fn toolchain(
    machine: &Machine,
    ccbin: Option<&OsString>,
) -> Result<Result<Toolchain, Finding>> {
    // Activating a conda environment names its compiler in NVCC_PREPEND_FLAGS.
    let wants = &Wants::of(&CommandLine::parse(ccbin_words(ccbin), machine.env)?.invocation);
    Request::of(machine)?;
    super::install::on_demand(machine)?;
    Ok(match machine.select() {
        Ok(toolkit) => Toolchain::around(machine, toolkit, wants)
            .map_err(|error| Finding::from_error(Code::NoCompiler, error)),
        Err(error) => Err(Finding::from_error(Code::NoToolkit, error)),
    })
}

pub fn ccbin_words(ccbin: Option<&OsString>) -> impl Iterator<Item = OsString> {
    ccbin
        .into_iter()
        .flat_map(|ccbin| ["-ccbin".into(), ccbin.clone()])
}

/// Every field is null where there is no toolchain.
#[derive(Default, Serialize)]
pub struct Description {
    toolkit: Option<Toolkit>,
    frontend: Option<FrontEnd>,
    clang: Option<Clang>,
    host_compiler: Option<Host>,
    /// The same, as rows of a table.
    #[serde(skip)]
    pub rows: Vec<[String; 2]>,
}

#[derive(Serialize)]
struct Toolkit {
    #[serde(serialize_with = "lossy_path")]
    root: PathBuf,
    layout: Layout,
    version: Version,
    origin: String,
}

#[derive(Serialize)]
struct Clang {
    #[serde(serialize_with = "lossy_path")]
    program: PathBuf,
    major: ClangRelease,
}

#[derive(Serialize)]
struct Host {
    #[serde(serialize_with = "lossy_path")]
    program: PathBuf,
    family: Option<HostFamily>,
    version: Option<Version>,
}

impl Description {
    pub fn of(toolchain: &Toolchain) -> Self {
        let Toolchain {
            toolkit,
            front_end,
            host,
            clang,
            ..
        } = toolchain;
        let identity = host.identity.as_ref();
        Self {
            toolkit: Some(Toolkit {
                root: toolkit.root.clone(),
                layout: toolkit.layout,
                version: toolkit.version,
                origin: toolkit.origin.to_string(),
            }),
            frontend: Some(*front_end),
            clang: clang.as_ref().map(|clang| Clang {
                program: clang.program.clone(),
                major: clang.release,
            }),
            host_compiler: Some(Host {
                program: host.program.clone(),
                family: identity.map(|id| id.family),
                version: identity.map(|id| id.version),
            }),
            rows: vec![
                row("toolkit", toolkit),
                row(
                    "front end",
                    clang
                        .as_ref()
                        .map_or(front_end.to_string(), ToString::to_string),
                ),
                row("host compiler", host),
            ],
        }
    }
}

pub fn row(label: &str, value: impl ToString) -> [String; 2] {
    [label.to_owned(), value.to_string()]
}
