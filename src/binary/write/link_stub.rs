//! Writes a stub: a shared library that has names and no code, for linking where the real one is absent.

use std::collections::BTreeSet;

use object::write::elf::{FileHeader, SectionHeader, Sym, Writer};
use object::{Endianness, elf};

use crate::error::{Error, Result};

/// The size that each function appears to have.
const FUNCTION_SIZE: u64 = 16;

/// A stub of the library `soname` that defines `functions`. Linkers read its sections. It has no
/// segments, so the loader refuses it, whatever name or search path leads there.
pub fn link_stub(
    machine: elf::Machine,
    soname: &str,
    functions: &BTreeSet<String>,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = Writer::new(Endianness::Little, true, &mut bytes);
    write(file, machine, soname, functions).map_err(Error::new)?;
    Ok(bytes)
}

/// Lays the file out, and then writes it in the same order.
fn write<'a>(
    mut file: Writer<'a>,
    machine: elf::Machine,
    soname: &'a str,
    functions: &'a BTreeSet<String>,
) -> object::write::Result<()> {
    let code = vec![0; FUNCTION_SIZE as usize * functions.len()];
    let soname = file.add_dynamic_string(soname.as_bytes());
    let text_name = file.add_section_name(b".text");
    let text = file.reserve_section_index();
    file.reserve_dynsym_section_index();
    file.reserve_dynstr_section_index();
    file.reserve_dynamic_section_index();
    file.reserve_shstrtab_section_index();
    let names = Vec::from_iter(functions.iter().map(|name| {
        file.reserve_dynamic_symbol_index();
        file.add_dynamic_string(name.as_bytes())
    }));
    file.reserve_file_header();
    let code_at = file.reserve(code.len() as u64, 1);
    let (symbols_at, names_at) = (file.reserve_dynsym(), file.reserve_dynstr()?);
    let table_at = file.reserve_dynamic(2);
    file.reserve_shstrtab()?;
    file.reserve_section_headers();

    file.write_file_header(&FileHeader {
        e_type: elf::ET_DYN,
        e_machine: machine,
        ..FileHeader::default()
    })?;
    file.write(&code);
    file.write_null_dynamic_symbol();
    // A linker takes functions at one address for aliases.
    for (name, number) in names.into_iter().zip(0..) {
        file.write_dynamic_symbol(&Sym {
            section: Some(text.0),
            st_name: file.dynamic_string_offset(Some(name)),
            st_info: elf::STB_GLOBAL | elf::STT_FUNC,
            st_value: code_at + number * FUNCTION_SIZE,
            st_size: FUNCTION_SIZE,
            st_other: Default::default(),
            st_shndx: elf::SHN_UNDEF,
        });
    }
    file.write_dynstr();
    file.write_align_dynamic();
    file.write_dynamic_string(elf::DT_SONAME, soname)?;
    file.write_dynamic(elf::DT_NULL, 0)?;
    file.write_shstrtab();
    file.write_null_section_header();
    file.write_section_header(&SectionHeader {
        sh_name: file.section_name_offset(Some(text_name)),
        sh_type: elf::SHT_PROGBITS,
        sh_flags: elf::SHF_ALLOC | elf::SHF_EXECINSTR,
        sh_addr: code_at,
        sh_offset: code_at,
        sh_size: code.len() as u64,
        ..SectionHeader::default()
    });
    file.write_dynsym_section_header(symbols_at, 1);
    file.write_dynstr_section_header(names_at);
    file.write_dynamic_section_header(table_at);
    file.write_shstrtab_section_header();
    Ok(())
}
