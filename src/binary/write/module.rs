//! Finishes a host object from clang: puts in the fatbin, and settles the names of its module
//! and its kernels.

use std::collections::HashSet;

use object::LittleEndian as LE;
use object::pod::from_bytes;
use object::read::elf::Sym;

use super::elf::RelocatableObject;
use crate::binary::format::{FatbinHeader, section};
use crate::binary::kernel_name::KernelSymbol;
use crate::error::{Error, Result};

/// Functions that clang names alike in every object.
const MODULE_FUNCTIONS: [&str; 2] = ["__cuda_module_ctor", "__cuda_module_dtor"];
/// With `-rdc`, symbols that end in clang's own module id, which follows from the source's path.
const LINK_SYMBOLS: [&str; 2] = ["__fatbinwrap", "__cudaRegisterLinkedBinary"];
const CLANG_ID_PREFIX: &str = "__nv_";

/// The object for the user, from clang's own.
pub fn finish_module(host_object: &[u8], module_id: &str, fatbin: &[u8]) -> Result<Vec<u8>> {
    let mut object = RelocatableObject::parse(host_object)?;
    embed(&mut object, fatbin)?;
    name_module(&mut object, module_id);
    name_kernels(&mut object);
    Ok(object.write())
}

/// Gives each of clang's stubs its kernel's name too. nvcc's objects define and call a kernel by
/// the kernel's name; clang's, by the stub's. Defining both and calling the kernel's lets either
/// kind of object launch the other's kernels.
fn name_kernels(object: &mut RelocatableObject) {
    let symbols = object.symbols();
    let defined: HashSet<_> = symbols
        .iter()
        .filter(|(_, symbol)| !symbol.is_undefined(LE))
        .map(|(name, _)| name)
        .collect();
    for (index, (name, symbol)) in symbols.iter().enumerate() {
        let Some(kernel) = KernelSymbol::parse(name).launches() else {
            continue;
        };
        if symbol.is_undefined(LE) {
            object.rename(index, &kernel);
        } else if !symbol.is_local() && !defined.contains(&kernel) {
            // Relocations follow the index, so the registered address is that of the kernel's name,
            // which is the one that a program outside this library takes.
            object.alias(index, name);
            object.rename(index, &kernel);
        }
    }
}

/// Puts the fatbin into its section. A source with no kernel or device variable has no place for a
/// fatbin, and needs none.
fn embed(object: &mut RelocatableObject, fatbin: &[u8]) -> Result<()> {
    for name in [section::FATBIN, section::RELOCATABLE_FATBIN] {
        let Some(contents) = object.section(name) else {
            continue;
        };
        // The host side is compiled against an empty fatbin, which some clangs end with a NUL.
        if matches!(from_bytes::<FatbinHeader>(contents), Ok((_, [] | [0]))) {
            *contents = fatbin.to_vec().into();
        } else if !contents.starts_with(fatbin) {
            return Err(Error::new(format!(
                "the host object's section {name} holds more than the place for its fatbin"
            ))
            .fix(
                "drop the host option that instruments global variables, or use --frontend=nvidia on a toolkit with nvcc",
            ));
        }
    }
    Ok(())
}

fn name_module(object: &mut RelocatableObject, id: &str) {
    for (index, (name, _)) in object.symbols().iter().enumerate() {
        let ends_in_id = |stem: &&str| {
            name.strip_prefix(stem)
                .is_some_and(|id| id.starts_with(CLANG_ID_PREFIX))
        };
        if MODULE_FUNCTIONS.contains(&name.as_str()) {
            object.rename(index, &format!("{name}{id}"));
        } else if let Some(stem) = LINK_SYMBOLS.into_iter().find(ends_in_id) {
            object.rename(index, &format!("{stem}{id}"));
        }
    }
    if let Some(text) = object.section(section::MODULE_ID) {
        *text = format!("{id}\0").into_bytes().into();
        object.drop_old_names();
    }
}
