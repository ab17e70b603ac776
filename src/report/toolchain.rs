//! What `doctor` and `check` show of the toolchain that they judge.

use std::path::PathBuf;

use serde::Serialize;

use crate::cuda::{ClangRelease, FrontEndKind, HostFamily, Version};
use crate::text::lossy_path;
use crate::toolchain::{Layout, Toolchain};

/// Every field is null where there is no toolchain.
#[derive(Default, Serialize)]
pub struct Description {
    toolkit: Option<Toolkit>,
    frontend: Option<FrontEndKind>,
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
        let Toolchain { toolkit, host, .. } = toolchain;
        let identity = host.identity.as_ref();
        Self {
            toolkit: Some(Toolkit {
                root: toolkit.root.clone(),
                layout: toolkit.layout,
                version: toolkit.version,
                origin: toolkit.origin.to_string(),
            }),
            frontend: Some(toolchain.front_end()),
            clang: toolchain.clang().map(|clang| Clang {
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
                    toolchain
                        .clang()
                        .map_or(toolchain.front_end().to_string(), ToString::to_string),
                ),
                row("host compiler", host),
            ],
        }
    }
}

pub fn row(label: &str, value: impl ToString) -> [String; 2] {
    [label.to_owned(), value.to_string()]
}
