//! Rules for `-rdc` code: one id for each unit, and a device link before the host link.

use std::collections::{BTreeMap, HashSet};

use crate::binary::{Binary, ModuleRole};
use crate::diagnose::{Code, Finding};
use crate::text::some_of;

pub fn collisions(binaries: &[Binary]) -> Vec<Finding> {
    // A linked file repeats the ids of the objects that went into it, so it is a group of its own.
    let mut holders: BTreeMap<(Option<usize>, &str), Vec<&Binary>> = BTreeMap::new();
    for (index, binary) in binaries.iter().enumerate() {
        let group = binary.kind.is_linked().then_some(index);
        for id in binary.ids(ModuleRole::Relocatable) {
            holders.entry((group, id)).or_default().push(binary);
        }
    }
    let colliding = holders
        .into_iter()
        .filter(|(_, holders)| !are_one_unit(holders));
    colliding
        .map(|((_, id), holders)| collision(id, &holders))
        .collect()
}

/// An object and its copies in archives or other directories are one unit, unless two of them lie side by side.
fn are_one_unit(holders: &[&Binary]) -> bool {
    let containers: HashSet<_> = holders
        .iter()
        .map(|holder| holder.place.container())
        .collect();
    let is_copy = |holder: &&Binary| holder.host.digest == holders[0].host.digest;
    containers.len() == holders.len() && holders.iter().all(is_copy)
}

fn collision(id: &str, holders: &[&Binary]) -> Finding {
    let mut places: Vec<_> = holders.iter().map(|holder| &holder.place).collect();
    places.dedup();
    let message = format!(
        "{} units have the module id {id}, so they cannot be linked together: {}",
        holders.len(),
        some_of(&places),
    );
    Finding::error(Code::ModuleIdCollision, message)
        .fix("compile each with cudrive, whose ids differ, or give the sources different names")
        .at(&places[0].file)
}

pub fn not_device_linked(binaries: &[Binary]) -> Vec<Finding> {
    let linked = binaries.iter().filter(|binary| binary.kind.is_linked());
    // A program may hold the device link for a library that it loads.
    let resolved: HashSet<&str> = linked
        .clone()
        .flat_map(|binary| binary.ids(ModuleRole::DeviceLinked))
        .collect();
    let finding = |binary: &Binary| {
        let pending: Vec<&str> = binary
            .ids(ModuleRole::Relocatable)
            .filter(|id| !resolved.contains(id))
            .collect();
        let (what, fix) = if !pending.is_empty() {
            (
                format!(
                    "its -rdc code was never device-linked: {}",
                    some_of(&pending)
                ),
                "link with cudrive, or add the object from `cudrive -dlink OBJECTS -o link.o` to the link",
            )
        } else if binary.host.orphan_kernels {
            (
                "its -fgpu-rdc code was never device-linked, and the host link dropped it"
                    .to_owned(),
                "link with `clang++ --offload-link`",
            )
        } else {
            return None;
        };
        let message = format!("{} cannot run its kernels: {what}", binary.place);
        Some(
            Finding::error(Code::NotDeviceLinked, message)
                .fix(fix)
                .at(&binary.place.file),
        )
    };
    linked.filter_map(finding).collect()
}
