//! The Make rule that `-M`, `-MD` and their relatives ask for.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::item::ItemList;
use super::table::Opt;

/// All that a call says about the Make rule of each source.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DependencyRequest {
    /// `-M` or `-MM`: the rule is the output, so `-o` does not name its target.
    pub lists_only: bool,
    /// `-MD` or `-MMD`: the rule is written beside the output.
    pub with_compile: bool,
    /// Whether system headers are listed, as they are but for `-MM` and `-MMD`.
    pub system_headers: bool,
    /// `-MP`: each header gets an empty rule of its own.
    pub phony_targets: bool,
    /// `-MF`: where the rule goes.
    pub file: Option<PathBuf>,
    /// `-MT`: the rule's target.
    pub target: Option<OsString>,
}

impl DependencyRequest {
    pub(super) fn of(items: &ItemList) -> Self {
        Self {
            lists_only: items.has(Opt::Deps) || items.has(Opt::UserDeps),
            with_compile: items.has(Opt::DepsWithCompile) || items.has(Opt::UserDepsWithCompile),
            system_headers: !items.has(Opt::UserDeps) && !items.has(Opt::UserDepsWithCompile),
            phony_targets: items.has(Opt::DepPhony),
            file: items.value(Opt::DepFile).map(PathBuf::from),
            target: items.value(Opt::DepTarget).map(OsStr::to_owned),
        }
    }
}
