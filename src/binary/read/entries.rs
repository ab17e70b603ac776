//! The table in which clang's new offload driver lists a host file's kernels and variables.

use std::collections::HashSet;

use bstr::ByteSlice;
use object::LittleEndian as LE;
use object::endian::U64;

use super::elf::Elf;
use crate::binary::Binary;
use crate::binary::format::section;
use crate::error::Result;

/// The table from clang 20 on, whose entries are seven words long.
const TABLE: &str = "llvm_offload_entries";
const OLDER_TABLE: &str = "cuda_offloading_entries";
/// The names that the entries point to.
const NAMES: &str = ".llvm.rodata.offloading";
/// How the second word of a CUDA entry starts: its version, 1, and its language, 2.
const CUDA_ENTRY: u32 = 2 << 16 | 1;

/// Whether the table lists kernels whose code the file lacks: a plain host link drops it.
pub fn has_orphan_kernels(elf: &Elf, binary: &Binary) -> Result<bool> {
    let tables = elf.sections(|name| name == TABLE.as_bytes() || name == OLDER_TABLE.as_bytes())?;
    if tables.iter().all(|(_, table)| table.is_empty()) {
        return Ok(false);
    }
    let code = [
        section::FATBIN,
        section::HIP_FATBIN,
        section::LLVM_OFFLOADING,
    ];
    if !code.iter().any(|name| elf.has_section(name)) {
        return Ok(true);
    }
    let mut fatbins = binary.fatbins.iter();
    let kernels_are_known =
        fatbins.all(|fatbin| fatbin.contents.is_some() || fatbin.images.is_empty());
    Ok(kernels_are_known && names_a_missing_kernel(elf, binary)?)
}

/// Whether the table names a kernel that the file has no code for. Of the names, each that is no
/// kernel of the file must be accounted for by an entry for something else.
fn names_a_missing_kernel(elf: &Elf, binary: &Binary) -> Result<bool> {
    let (Some(table), Some(names)) = (elf.mapped(TABLE)?, elf.mapped(NAMES)?) else {
        return Ok(false);
    };
    let mut others = 0;
    table
        .data
        .each_record(|[_, kind, _, _, size, ..]: &[U64<LE>; 7]| {
            others += usize::from(kind.get(LE) as u32 != CUDA_ENTRY || size.get(LE) != 0);
            Ok(())
        })?;
    let (kernels, names) = (binary.kernel_symbols(), names.data.bytes()?);
    let is_missing = |name: &&[u8]| !name.is_empty() && !kernels.contains(&*name.to_str_lossy());
    let missing: HashSet<_> = names.split_str("\0").filter(is_missing).collect();
    Ok(missing.len() > others)
}
