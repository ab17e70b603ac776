//! What `doctor` and `check` show of the toolchain that they judge.

use std::path::PathBuf;

use serde::Serialize;

use crate::cuda::{ClangRelease, FrontEndKind, HostFamily, Version};
use crate::text::lossy_path;
use crate::toolchain::{Layout, Toolchain};

/// The toolchain as `doctor` and `check` report it. Every field is null where there is no
/// toolchain.
#[derive(Default, Serialize)]
pub struct ToolchainDescription {
    toolkit: Option<ToolkitJson>,
    frontend: Option<FrontEndKind>,
    clang: Option<ClangJson>,
    host_compiler: Option<HostJson>,
    /// The same, as rows of a table.
    #[serde(skip)]
    pub rows: Vec<[String; 2]>,
}

/// The `toolkit` object of a report.
#[derive(Serialize)]
struct ToolkitJson {
    #[serde(serialize_with = "lossy_path")]
    root: PathBuf,
    layout: Layout,
    version: Version,
    origin: String,
}

/// The `clang` object of a report.
#[derive(Serialize)]
struct ClangJson {
    #[serde(serialize_with = "lossy_path")]
    program: PathBuf,
    major: ClangRelease,
}

/// The `host_compiler` object of a report.
#[derive(Serialize)]
struct HostJson {
    #[serde(serialize_with = "lossy_path")]
    program: PathBuf,
    family: Option<HostFamily>,
    version: Option<Version>,
}

impl ToolchainDescription {
    pub fn of(toolchain: &Toolchain) -> Self {
        let Toolchain { toolkit, host, .. } = toolchain;
        let identity = host.identity.as_ref();
        Self {
            toolkit: Some(ToolkitJson {
                root: toolkit.root.clone(),
                layout: toolkit.layout,
                version: toolkit.version,
                origin: toolkit.origin.to_string(),
            }),
            frontend: Some(toolchain.front_end()),
            clang: toolchain.clang().map(|clang| ClangJson {
                program: clang.program.clone(),
                major: clang.release,
            }),
            host_compiler: Some(HostJson {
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
