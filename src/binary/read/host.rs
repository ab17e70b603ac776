//! Host objects, programs and shared libraries: their device sections, module ids and stubs.

use bstr::ByteSlice;

use super::elf::Elf;
use super::linkage::Linkage;
use super::region::Region;
use super::sniff::BITCODE_MAGIC;
use super::state::ReadState;
use super::{entries, hip, offloading, row, stubs, wrappers};
use crate::binary::format::section;
use crate::binary::model::Unreadable;
use crate::binary::unit_name::source_of_id;
use crate::binary::{Binary, BinaryKind, Fatbin, ModuleEntry, ModuleRole};
use crate::cuda::is_cuda_library;
use crate::error::Result;

/// What nvcc writes in place of an id when there is no `-rdc`.
const PLACEHOLDER_ID: &[u8] = b"__NV_MODULE_ID";
/// What a device link puts before the id of each unit that it linked.
const LINKED_ID_PREFIX: &[u8] = b"def ";
/// How the section with the symbols of gcc's IR begins.
const GCC_IR_SYMBOLS: &[u8] = b".gnu.lto_.symtab";
/// How many bytes of an IR's names are searched.
const MAX_NAME_BYTES: u64 = 64 << 20;

pub fn read(binary: &mut Binary, region: Region, state: &mut ReadState) -> Result<()> {
    if region.head(BITCODE_MAGIC.len() as u64).bytes()? == BITCODE_MAGIC {
        // Its table of names comes last.
        return note_ir(
            region.skip(region.len().saturating_sub(MAX_NAME_BYTES)),
            state,
        );
    }
    let elf = Elf::parse(region)?;
    if binary.kind == BinaryKind::SharedLibrary && elf.has_section(".interp") {
        binary.kind = BinaryKind::Program;
    }
    let needed = Linkage::read(&elf)?.needed.into_iter();
    let needed = needed.filter_map(|soname| soname.into_string().ok());
    binary.needs = needed.filter(|soname| is_cuda_library(soname)).collect();
    binary.host.modules = modules(&elf)?;
    let has_link = binary.ids(ModuleRole::DeviceLinked).next().is_some();
    binary.fatbins = [
        loadable(&elf, has_link, state)?,
        relocatable(&elf, state)?,
        of_clang(&elf, state)?,
    ]
    .into_iter()
    .flatten()
    .collect();
    if binary.fatbins.iter().all(|fatbin| fatbin.images.is_empty()) {
        for (_, names) in elf.sections(|name| name.starts_with(GCC_IR_SYMBOLS))? {
            note_ir(names.head(MAX_NAME_BYTES), state)?;
        }
    }
    binary.host.orphan_kernels = entries::has_orphan_kernels(&elf, binary)?;
    let is_deferred = |fatbin: &Fatbin| fatbin.is_link_output && fatbin.images.is_empty();
    binary.host.has_deferred_link =
        state.unreadable.is_empty() && binary.fatbins.iter().any(is_deferred);
    binary.fatbins.retain(|fatbin| !fatbin.images.is_empty());
    name_relocatable_sources(binary);
    if state.find_stubs {
        binary.host.stubs = stubs::find(&elf, &Vec::from_iter(binary.kernel_symbols()))?;
    }
    Ok(())
}

/// Takes each `-rdc` unit's source from its module id. A linker keeps ids and fatbins in one order.
fn name_relocatable_sources(binary: &mut Binary) {
    let ids = binary.ids(ModuleRole::Relocatable);
    let sources: Vec<_> = ids.map(source_of_id).collect();
    if sources.len() == binary.relocatable_fatbins().count() {
        let fatbins = binary.fatbins.iter_mut().filter(|it| it.relocatable);
        for (fatbin, source) in fatbins.zip(sources) {
            if let Some(contents) = &mut fatbin.contents {
                contents.source = contents.source.take().or(source);
            }
        }
    }
}

/// Records that a compiler's IR holds a fatbin, if its `names` say so. An object from `-flto` shows
/// its fatbin only by the function that it calls to register it.
fn note_ir(names: Region, state: &mut ReadState) -> Result<()> {
    if names.bytes()?.contains_str("__cudaRegister") {
        state.unreadable.insert(Unreadable::HostIr);
    }
    Ok(())
}

fn loadable(elf: &Elf, has_link: bool, state: &mut ReadState) -> Result<Vec<Fatbin>> {
    let outputs = has_link
        .then(|| wrappers::link_outputs(elf))
        .transpose()?
        .unwrap_or_default();
    let mut found = Vec::new();
    for section in elf.sections_named(section::FATBIN)? {
        for (fatbin, region) in row::read(section, state)? {
            found.push(Fatbin {
                relocatable: false,
                is_link_output: outputs.contains(&region.offset_in(section)),
                ..fatbin
            });
        }
    }
    Ok(found)
}

fn relocatable(elf: &Elf, state: &mut ReadState) -> Result<Vec<Fatbin>> {
    let mut found = Vec::new();
    for section in elf.sections_named(section::RELOCATABLE_FATBIN)? {
        for (mut fatbin, region) in row::read(section, state)? {
            fatbin.relocatable = true;
            if elf.is_relocatable() {
                let digest = blake3::Hasher::new()
                    .update_reader(region.cursor())?
                    .finalize();
                fatbin.digest = Some(digest.into());
            }
            found.push(fatbin);
        }
    }
    Ok(found)
}

/// What only clang writes: HIP bundles, and the images of its new offload driver.
fn of_clang(elf: &Elf, state: &mut ReadState) -> Result<Vec<Fatbin>> {
    let mut found = Vec::new();
    for data in elf.sections_named(section::HIP_FATBIN)? {
        found.extend(hip::read_all(data, state)?);
    }
    for data in elf.sections_named(section::LLVM_OFFLOADING)? {
        found.push(Fatbin {
            relocatable: elf.is_relocatable(),
            ..offloading::read_all(data, state)?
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
            state.open_images,
        )?;
    }
    found.push(bundled);
    Ok(found)
}

fn modules(elf: &Elf) -> Result<Vec<ModuleEntry>> {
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
            modules.push(ModuleEntry { id, role });
        }
    }
    Ok(modules)
}
