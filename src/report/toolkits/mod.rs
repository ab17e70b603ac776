//! The facts that `list` gives of each toolkit, which are also its JSON.

mod text;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::cuda::{FrontEndKind, HostLimits, PtxVersion, Quirk, Span, Standard, Target, Version};
use crate::text::lossy_path;
use crate::toolchain::{
    Component, HostOptions, Layout, Machine, Platform, Rejected, Toolchain, Toolkit, VersionSource,
};

/// Every toolkit on the machine, and the places that were passed over.
#[derive(Default, Serialize)]
pub struct ToolkitList {
    toolkits: Vec<ListedToolkit>,
    skipped: Vec<SkippedToolkit>,
}

/// What `list` says of one usable toolkit.
#[derive(Serialize)]
struct ListedToolkit {
    #[serde(serialize_with = "lossy_path")]
    root: PathBuf,
    layout: Layout,
    version: Version,
    /// The version that NVIDIA publishes the whole under, where that is recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    update: Option<Version>,
    version_source: VersionSource,
    selected: bool,
    origin: String,
    platform: Platform,
    frontend: FrontEndKind,
    has_nvcc: bool,
    targets: Vec<Target>,
    default_target: Option<Target>,
    ptx: Option<PtxVersion>,
    newest_standard: Option<Standard>,
    host_limits: HostLimits,
    quirks: Vec<ListedQuirk>,
    components: BTreeMap<&'static str, Component>,
    /// The keys of the components that are of another release.
    mismatched: Vec<&'static str>,
}

/// What `list` says of one quirk of a toolkit.
#[derive(Serialize)]
struct ListedQuirk {
    id: &'static str,
    /// Whether its conditions hold on this machine.
    active: bool,
    summary: &'static str,
    /// Whether it holds for some releases only. A row that holds for every release would only crowd
    /// the text.
    #[serde(skip)]
    depends_on_release: bool,
}

/// What `list` says of a toolkit that cannot be used.
#[derive(Serialize)]
struct SkippedToolkit {
    #[serde(serialize_with = "lossy_path")]
    path: PathBuf,
    origin: String,
    reason: String,
    /// All three, for a person.
    #[serde(skip)]
    line: String,
}

impl ListedToolkit {
    fn new(machine: &Machine, toolkit: Toolkit, selected: bool) -> Self {
        let components = toolkit.components(machine);
        let mismatched = components
            .iter()
            .filter(|component| component.differs_from(toolkit.release()));
        Self {
            layout: toolkit.layout,
            version: toolkit.version,
            update: toolkit.update(machine),
            version_source: toolkit.version_source,
            selected,
            origin: toolkit.origin.to_string(),
            frontend: machine
                .front_end(&toolkit)
                .unwrap_or(toolkit.own_front_end()),
            has_nvcc: toolkit.has_nvcc(),
            targets: toolkit.targets(machine),
            default_target: toolkit.default_target(machine),
            ptx: toolkit.ptx(machine),
            newest_standard: toolkit.newest_standard(machine),
            host_limits: toolkit.host_limits(machine),
            quirks: quirks(machine, &toolkit),
            mismatched: mismatched.map(|component| component.part.name()).collect(),
            components: components
                .into_iter()
                .map(|component| (component.part.name(), component))
                .collect(),
            platform: toolkit.platform,
            root: toolkit.root,
        }
    }
}

/// The rows that hold here, and those that mark this release out whatever the machine.
fn quirks(machine: &Machine, toolkit: &Toolkit) -> Vec<ListedQuirk> {
    let active = match Toolchain::for_toolkit(machine, toolkit.clone(), &HostOptions::default()) {
        Ok(toolchain) => toolchain.quirks,
        Err(_) => Quirk::active(&toolkit.quirk_facts()),
    };
    let marking: Vec<&Quirk> = Quirk::marking(toolkit.release()).collect();
    Quirk::all()
        .filter(|quirk| active.contains(quirk) || marking.contains(quirk))
        .map(|quirk| ListedQuirk {
            id: quirk.id,
            active: active.contains(&quirk),
            summary: quirk.summary,
            depends_on_release: quirk.when.toolkit != Span::ANY,
        })
        .collect()
}

impl From<Rejected> for SkippedToolkit {
    fn from(rejected: Rejected) -> Self {
        Self {
            line: rejected.to_string(),
            path: rejected.path,
            origin: rejected.origin.to_string(),
            reason: rejected.reason.to_string(),
        }
    }
}

impl ToolkitList {
    pub fn new(machine: &Machine, selected: Option<&Toolkit>) -> Self {
        let mut list = Self::default();
        for candidate in machine.candidates() {
            match candidate {
                Ok(toolkit) => {
                    let is_selected =
                        selected.is_some_and(|selected| selected.root == toolkit.root);
                    list.toolkits
                        .push(ListedToolkit::new(machine, toolkit, is_selected));
                }
                Err(rejected) => list.skipped.push(rejected.into()),
            }
        }
        list
    }
}
