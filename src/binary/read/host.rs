//! Host objects, programs and shared libraries: their device sections, module ids and stubs.

use bstr::ByteSlice;

use super::elf::Elf;
use super::region::Region;
use super::{Scan, fatbin, hip, offloading, stubs};
use crate::binary::format::section;
use crate::binary::{Binary, Fatbin, FileKind, Module, ModuleRole};
use crate::error::Result;

/// What nvcc writes in place of an id when there is no `-rdc`.
const PLACEHOLDER_ID: &[u8] = b"__NV_MODULE_ID";
/// What a device link puts before the id of each unit that it linked.
const LINKED_ID_PREFIX: &[u8] = b"def ";
/// The kernel table of clang's new offload driver, under its names in clang 20 on and before.
const OFFLOAD_ENTRIES: [&[u8]; 2] = [b"llvm_offload_entries", b"cuda_offloading_entries"];

pub fn read(binary: &mut Binary, region: Region, scan: &mut Scan) -> Result<()> {
    let elf = Elf::parse(region)?;
    if binary.kind == FileKind::SharedLibrary && elf.has_section(".interp") {
        binary.kind = FileKind::Program;
    }
    binary.fatbins = fatbins(&elf, scan)?;
    binary.host.modules = modules(&elf)?;
    binary.host.orphan_kernels = has_orphan_kernels(&elf)?;
    if elf.is_relocatable() && !binary.host.modules.is_empty() {
        binary.host.digest = Some(
            blake3::Hasher::new()
                .update_reader(region.cursor())?
                .finalize(),
        );
    }
    let kernels: Vec<&str> = binary.kernels().into_keys().collect();
    binary.host.stubs = stubs::find(&elf, &kernels)?;
    Ok(())
}

fn fatbins(elf: &Elf, scan: &mut Scan) -> Result<Vec<Fatbin>> {
    let mut found = Vec::new();
    for (name, relocatable) in [
        (section::FATBIN, false),
        (section::RELOCATABLE_FATBIN, true),
    ] {
        for data in elf.sections_named(name)? {
            let row = fatbin::read_all(data, scan)?.into_iter();
            found.extend(row.map(|fatbin| Fatbin {
                relocatable,
                ..fatbin
            }));
        }
    }
    for data in elf.sections_named(section::HIP_FATBIN)? {
        found.extend(hip::read_all(data, scan)?);
    }
    for data in elf.sections_named(section::LLVM_OFFLOADING)? {
        found.push(Fatbin {
            relocatable: elf.is_relocatable(),
            ..offloading::read_all(data, scan)?
        });
    }
    let mut bundled = Fatbin {
        relocatable: true,
        ..Fatbin::default()
    };
    for (name, data) in elf.sections(|name| name.starts_with(hip::MAGIC))? {
        hip::add_entry(
            &mut bundled,
            &name[hip::MAGIC.len()..],
            data,
            scan.open_images,
        )?;
    }
    found.push(bundled);
    Ok(found)
}

fn has_orphan_kernels(elf: &Elf) -> Result<bool> {
    let tables = elf.sections(|name| OFFLOAD_ENTRIES.contains(&name))?;
    let code = [
        section::FATBIN,
        section::HIP_FATBIN,
        section::LLVM_OFFLOADING,
    ];
    Ok(tables.iter().any(|(_, table)| !table.is_empty())
        && !code.iter().any(|name| elf.has_section(name)))
}

fn modules(elf: &Elf) -> Result<Vec<Module>> {
    let mut modules = Vec::new();
    for data in elf.sections_named(section::MODULE_ID)? {
        let bytes = data.bytes()?;
        let texts = bytes.split(|&byte| byte == 0);
        for text in texts.filter(|text| !text.is_empty() && *text != PLACEHOLDER_ID) {
            let (id, role) = match text.strip_prefix(LINKED_ID_PREFIX) {
                Some(id) => (id, ModuleRole::DeviceLinked),
                None => (text, ModuleRole::Relocatable),
            };
            let id = id.to_str_lossy().into_owned();
            modules.push(Module { id, role });
        }
    }
    Ok(modules)
}
