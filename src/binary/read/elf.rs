//! Sections and symbols of 64-bit little-endian ELF: host files, cubins and AMD code objects.
//!
//! `object`'s own readers keep all that they read, and cap names at 4 KiB when they read on
//! demand, which kernel templates exceed. Only its record types are used here.

use std::borrow::Cow;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64, Rela64, SectionHeader64, Sym64};

use super::errors::damaged;
use super::region::Region;
use crate::error::Result;

/// The magic number, then "64-bit" and "little-endian".
pub const MAGIC: &[u8] = b"\x7fELF\x02\x01";

/// The header that an ELF file starts with.
pub type ElfHeader = FileHeader64<LE>;
/// One entry of an ELF symbol table.
pub type ElfSymbol = Sym64<LE>;

/// The length at which a section's name is cut. No section that a reader looks for has a longer
/// one.
const SECTION_NAME_LIMIT: usize = 128;
/// How many times the size of their table the symbols' names may add up to. Names may share their
/// ends, so they can outgrow it.
const NAME_SHARING: usize = 64;

/// An ELF file whose section table has been read. The sections' data is read on demand.
pub struct Elf<'a> {
    pub header: ElfHeader,
    region: Region<'a>,
    sections: Vec<SectionHeader64<LE>>,
    section_names: Cow<'a, [u8]>,
}

/// A section, and where it is loaded. In an object, every section starts at 0.
pub struct MappedSection<'a> {
    index: usize,
    pub address: u64,
    pub data: Region<'a>,
}

impl<'a> Elf<'a> {
    pub fn parse(region: Region<'a>) -> Result<Self> {
        let header: ElfHeader = region.record("the ELF header", 0)?;
        if !object::pod::bytes_of(&header).starts_with(MAGIC) {
            return Err(damaged("it is not 64-bit ELF"));
        }
        // A cubin ends with its program headers, not with its section table.
        let programs = u64::from(header.e_phnum.get(LE)) * size_of::<ProgramHeader64<LE>>() as u64;
        region.part("the program table", header.e_phoff.get(LE), programs)?;

        let mut elf = Self {
            header,
            region,
            sections: section_table(region, &header)?,
            section_names: Cow::default(),
        };
        let names = match header.e_shstrndx.get(LE) {
            elf::SHN_XINDEX => elf.section(0)?.sh_link.get(LE) as usize,
            index => index.0.into(),
        };
        elf.section_names = elf.data(elf.section(names)?)?.bytes()?;
        Ok(elf)
    }

    pub fn is_relocatable(&self) -> bool {
        self.header.e_type.get(LE) == elf::ET_REL
    }

    pub fn len(&self) -> u64 {
        self.region.len()
    }

    /// Each section's name and header, in the table's order.
    pub fn headers(&self) -> impl Iterator<Item = (&[u8], &SectionHeader64<LE>)> {
        (self.sections.iter()).map(|section| (self.name(section), section))
    }

    /// Each section's name and data, for those whose name is `wanted`.
    pub fn sections(&self, wanted: impl Fn(&[u8]) -> bool) -> Result<Vec<(&[u8], Region<'a>)>> {
        let found: Vec<_> = self
            .headers()
            .filter(|(name, _)| wanted(name))
            .map(|(name, section)| Ok((name, self.data(section)?)))
            .collect::<Result<_>>()?;
        let sizes = found.iter().map(|(_, data)| data.len());
        super::limits::check_disjoint("sections", sizes, self.region.len())?;
        Ok(found)
    }

    /// The data of every section called `name`.
    pub fn sections_named(&self, name: &str) -> Result<Vec<Region<'a>>> {
        let found = self.sections(|other| other == name.as_bytes())?;
        Ok(found.into_iter().map(|(_, data)| data).collect())
    }

    /// The first section called `name`.
    pub fn mapped(&self, name: &str) -> Result<Option<MappedSection<'a>>> {
        let mut sections = self.sections.iter().enumerate();
        let found = sections.find(|(_, section)| self.name(section) == name.as_bytes());
        let mapped = |(index, section): (usize, &SectionHeader64<LE>)| {
            Ok(MappedSection {
                index,
                address: section.sh_addr.get(LE),
                data: self.data(section)?,
            })
        };
        found.map(mapped).transpose()
    }

    /// Visits the address and the addend of each relocation that may apply to `section`.
    pub fn each_relocation(
        &self,
        section: &MappedSection,
        mut visit: impl FnMut(u64, u64),
    ) -> Result<()> {
        let applies = |table: &&SectionHeader64<LE>| {
            let is_its_own = table.sh_info.get(LE) as usize == section.index;
            let is_the_loaders = table.sh_addr.get(LE) != 0;
            table.sh_type.get(LE) == elf::SHT_RELA
                && if self.is_relocatable() {
                    is_its_own
                } else {
                    is_the_loaders
                }
        };
        let tables = self
            .sections
            .iter()
            .filter(applies)
            .map(|table| self.data(table));
        let tables: Vec<Region> = tables.collect::<Result<_>>()?;
        super::limits::check_disjoint(
            "sections",
            tables.iter().map(|table| table.len()),
            self.region.len(),
        )?;
        tables.into_iter().try_for_each(|table| {
            table.each_record(|relocation: &Rela64<LE>| {
                visit(
                    relocation.r_offset.get(LE),
                    relocation.r_addend.get(LE).cast_unsigned(),
                );
                Ok(())
            })
        })
    }

    /// The first section of type `kind`, and the string table that its entries point into.
    pub fn table_with_names(
        &self,
        kind: elf::SectionType,
    ) -> Result<Option<(Region<'a>, Region<'a>)>> {
        let with_names = |table: &SectionHeader64<LE>| {
            let names = self.section(table.sh_link.get(LE) as usize)?;
            Ok((self.data(table)?, self.data(names)?))
        };
        let mut sections = self.sections.iter();
        let found = sections.find(|section| section.sh_type.get(LE) == kind);
        found.map(with_names).transpose()
    }

    pub fn has_section(&self, name: &str) -> bool {
        let is_named = |section| self.name(section) == name.as_bytes();
        self.sections.iter().any(is_named)
    }

    /// The name of the section that defines `symbol`, or nothing.
    pub fn section_of(&self, symbol: &ElfSymbol) -> &[u8] {
        let section = self.sections.get(usize::from(symbol.st_shndx.get(LE).0));
        section.map_or(&[], |section| self.name(section))
    }

    /// Visits the defined symbols that are `wanted`, each with its index and its name: all, or in a
    /// stripped file the exported ones.
    pub fn each_symbol(
        &self,
        wanted: impl Fn(&ElfSymbol) -> bool,
        mut visit: impl FnMut(u32, &ElfSymbol, &[u8]),
    ) -> Result<()> {
        let found = match self.table_with_names(elf::SHT_SYMTAB)? {
            None => self.table_with_names(elf::SHT_DYNSYM)?,
            all => all,
        };
        let Some((table, names)) = found else {
            return Ok(());
        };
        let names = names.bytes()?;
        let mut unread = names.len() * NAME_SHARING;
        let mut index = 0_u32;
        table.each_record(|symbol: &ElfSymbol| {
            if symbol.st_shndx.get(LE) != elf::SHN_UNDEF && wanted(symbol) {
                let name = until_nul(from(&names, symbol.st_name.get(LE)));
                unread = unread
                    .checked_sub(name.len())
                    .ok_or_else(|| damaged("its symbol names overlap"))?;
                visit(index, symbol, name);
            }
            index = index.wrapping_add(1);
            Ok(())
        })
    }

    fn section(&self, index: usize) -> Result<&SectionHeader64<LE>> {
        let section = self.sections.get(index);
        section.ok_or_else(|| damaged(format!("it has no section {index}")))
    }

    fn name(&self, section: &SectionHeader64<LE>) -> &[u8] {
        let name = from(&self.section_names, section.sh_name.get(LE));
        until_nul(&name[..name.len().min(SECTION_NAME_LIMIT)])
    }

    fn data(&self, section: &SectionHeader64<LE>) -> Result<Region<'a>> {
        // A file of split-off debug information lists every section, without its data.
        if section.sh_type.get(LE) == elf::SHT_NOBITS {
            return Ok(self.region.head(0));
        }
        let (offset, size) = (section.sh_offset.get(LE), section.sh_size.get(LE));
        self.region.part("a section", offset, size)
    }
}

fn section_table(region: Region, header: &ElfHeader) -> Result<Vec<SectionHeader64<LE>>> {
    const WHAT: &str = "the section table";
    let offset = header.e_shoff.get(LE);
    let count = match header.e_shnum.get(LE) {
        // Too many for the field: the first section has the number.
        0 => region
            .record::<SectionHeader64<LE>>(WHAT, offset)?
            .sh_size
            .get(LE),
        count => count.into(),
    };
    let size = count.saturating_mul(size_of::<SectionHeader64<LE>>() as u64);
    let mut sections = Vec::new();
    region.part(WHAT, offset, size)?.each_record(|section| {
        sections.push(*section);
        Ok(())
    })?;
    Ok(sections)
}

fn from(table: &[u8], offset: u32) -> &[u8] {
    table.get(offset as usize..).unwrap_or_default()
}

pub fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}
