//! Rules for `-rdc` code: one id for each unit, and a device link before the host link.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::explain::gencodes;
use crate::binary::{Binary, BinaryKind, Location, ModuleRole};
use crate::diagnose::{Code, Finding};
use crate::text::{either, some_of};

/// One `-rdc` unit, in the file that holds it.
struct RdcUnit<'a> {
    location: &'a Location,
    digest: Option<&'a blake3::Hash>,
}

/// A finding for each module id that several units have.
pub fn collisions(binaries: &[Binary]) -> Vec<Finding> {
    // A linked file repeats the ids of the objects that went into it, so it is a group of its own.
    let mut holders: BTreeMap<(Option<usize>, &str), Vec<RdcUnit>> = BTreeMap::new();
    for (index, binary) in binaries.iter().enumerate() {
        let group = binary.kind.is_linked().then_some(index);
        // A linker keeps ids and fatbins in one order.
        let mut digests = binary
            .relocatable_fatbins()
            .map(|fatbin| fatbin.digest.as_deref());
        for id in binary.ids(ModuleRole::Relocatable) {
            let unit = RdcUnit {
                location: &binary.location,
                digest: digests.next().flatten(),
            };
            holders.entry((group, id)).or_default().push(unit);
        }
    }
    let findings = holders
        .iter()
        .filter_map(|((_, id), units)| collision(id, units));
    findings.collect()
}

/// The finding for units with one module id, unless they are copies. An object and its copies in
/// archives or other directories are one unit, unless two of them lie side by side.
fn collision(id: &str, units: &[RdcUnit]) -> Option<Finding> {
    let containers: HashSet<_> = units.iter().map(|unit| unit.location.container()).collect();
    let are_copies = units.iter().all(|unit| unit.digest == units[0].digest);
    if are_copies && containers.len() == units.len() {
        return None;
    }
    let mut locations: Vec<_> = units.iter().map(|unit| unit.location).collect();
    locations.dedup();
    let message = format!(
        "{} units have the module id {id}, so they cannot be linked together: {}",
        units.len(),
        some_of(&locations),
    );
    let fix = either([
        (are_copies && units[0].digest.is_some())
            .then(|| "link only one of them, as their device code is the same".into()),
        Some(
            "compile each with cudrive, whose ids differ, or give the sources different names"
                .into(),
        ),
    ]);
    Some(
        Finding::error(Code::ModuleIdCollision, message)
            .fix(fix)
            .at(&locations[0].file),
    )
}

/// A finding for each program or shared library whose `-rdc` code was never device-linked.
pub fn not_device_linked(binaries: &[Binary]) -> Vec<Finding> {
    let linked = binaries.iter().filter(|binary| binary.kind.is_linked());
    // A program may hold the device link for a library that it loads. One that also holds the unit
    // has linked its own copy.
    let mut on_offer: HashSet<&str> = HashSet::new();
    for binary in linked.clone() {
        let own: HashSet<&str> = binary.ids(ModuleRole::Relocatable).collect();
        on_offer.extend(
            binary
                .ids(ModuleRole::DeviceLinked)
                .filter(|id| !own.contains(id)),
        );
    }
    let finding = |binary: &Binary| {
        let modules = binary.modules().into_iter();
        let pending =
            modules.filter(|(id, role)| *role == ModuleRole::Relocatable && !on_offer.contains(id));
        let pending: Vec<&str> = pending.map(|(id, _)| id).collect();
        let (what, fix) = if !pending.is_empty() {
            (
                format!(
                    "its -rdc code was never device-linked: {}",
                    some_of(&pending)
                ),
                how_to_link(binary),
            )
        } else if binary.host.orphan_kernels {
            (
                "its -fgpu-rdc code was never device-linked, and the host link dropped it"
                    .to_owned(),
                "link with `clang++ --offload-link`".to_owned(),
            )
        } else {
            return None;
        };
        let message = format!("{} cannot run its kernels: {what}", binary.location);
        Some(
            Finding::error(Code::NotDeviceLinked, message)
                .fix(fix)
                .at(&binary.location.file),
        )
    };
    linked.filter_map(finding).collect()
}

/// The commands that device-link the file's units. Without the units' targets, the link would be
/// for the default one, and leave them all out.
fn how_to_link(binary: &Binary) -> String {
    let units = || {
        binary
            .relocatable_fatbins()
            .map(|unit| unit.targets().collect::<BTreeSet<_>>())
    };
    let common = units()
        .reduce(|common, unit| &common & &unit)
        .filter(|common| !common.is_empty());
    let targets = gencodes(common.unwrap_or_else(|| units().flatten().collect()));
    let (shared, pic) = match binary.kind {
        BinaryKind::SharedLibrary => (" -shared", " -Xcompiler -fPIC"),
        _ => ("", ""),
    };
    format!(
        "link with `cudrive {targets}{shared}`\nor add the object from `cudrive {targets}{pic} -dlink OBJECTS -o link.o` to the link"
    )
}
