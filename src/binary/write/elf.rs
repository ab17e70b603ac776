//! Edits a relocatable ELF object. Sections and symbols keep their indices, so that relocations,
//! groups and sections of kinds unknown here stay right without being read.

use std::borrow::Cow;

use bstr::ByteSlice;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, SectionHeader64, Sym64};
use object::pod::{bytes_of, bytes_of_slice};
use object::read::elf::{FileHeader, SectionHeader};

use crate::error::{Error, Result};

/// The alignment of each section in the written file. No object needs more there, whatever its
/// sections ask for in memory.
const FILE_ALIGNMENT: usize = 16;
/// The size of an entry in the table of large section indices.
const INDEX_SIZE: usize = size_of::<u32>();

/// One section of the object that is being edited.
struct Section<'a> {
    name: &'a [u8],
    header: SectionHeader64<LE>,
    data: Cow<'a, [u8]>,
}

/// An ELF object in memory, whose sections and symbols can be edited and written out.
pub struct RelocatableObject<'a> {
    header: FileHeader64<LE>,
    sections: Vec<Section<'a>>,
    symbols: Vec<Sym64<LE>>,
    symbol_table: usize,
    string_table: usize,
    /// The table of large section indices, in an object with more sections than a symbol can
    /// number.
    index_table: Option<usize>,
}

impl<'a> RelocatableObject<'a> {
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        Self::read(data).map_err(|error| Error::new(format!("not a 64-bit ELF object: {error}")))
    }

    fn read(data: &'a [u8]) -> object::Result<Self> {
        let header = FileHeader64::<LE>::parse(data)?;
        let table = header.sections(header.endian()?, data)?;
        let symbols = table.symbols(LE, data, elf::SHT_SYMTAB)?;
        table.section(symbols.string_section())?;
        let sections = table.iter().map(|header| {
            Ok(Section {
                name: table.section_name(LE, header)?,
                header: *header,
                data: match header.sh_type(LE) {
                    elf::SHT_NULL => Cow::default(),
                    _ => header.data(LE, data)?.into(),
                },
            })
        });
        Ok(Self {
            header: *header,
            sections: sections.collect::<object::Result<_>>()?,
            symbols: symbols.symbols().to_vec(),
            symbol_table: symbols.section().0,
            string_table: symbols.string_section().0,
            index_table: Some(symbols.shndx_section().0).filter(|&index| index != 0),
        })
    }

    /// The contents of the section with this name, to read or to replace.
    pub fn section(&mut self, name: &str) -> Option<&mut Cow<'a, [u8]>> {
        let mut sections = self.sections.iter_mut();
        let section = sections.find(|section| section.name == name.as_bytes())?;
        Some(&mut section.data)
    }

    /// Every symbol with its name, in the order of their indices.
    pub fn symbols(&self) -> Vec<(String, Sym64<LE>)> {
        let strings = &self.sections[self.string_table].data;
        let name = |symbol: &Sym64<LE>| {
            let tail = strings.get(symbol.st_name.get(LE) as usize..)?;
            Some(tail[..tail.find_byte(0)?].to_str_lossy().into_owned())
        };
        self.symbols
            .iter()
            .map(|symbol| (name(symbol).unwrap_or_default(), *symbol))
            .collect()
    }

    pub fn rename(&mut self, symbol: usize, name: &str) {
        let strings = self.sections[self.string_table].data.to_mut();
        self.symbols[symbol].st_name.set(LE, strings.len() as u32);
        strings.extend(name.as_bytes());
        strings.push(0);
    }

    /// The index of the table that holds the sections' names. It may be that of the symbols' too.
    fn section_names(&self) -> usize {
        match self.header.e_shstrndx.get(LE) {
            elf::SHN_XINDEX => self.sections[0].header.sh_link.get(LE) as usize,
            index => index.0.into(),
        }
    }

    /// Writes the table of symbols' names anew, so that no trace is left of those that were replaced.
    pub fn drop_old_names(&mut self) {
        let is_shared = self.section_names() == self.string_table;
        let old = std::mem::take(&mut self.sections[self.string_table].data);
        let mut new = vec![0];
        let headers = self.sections.iter_mut().filter(|_| is_shared);
        let starts = (self.symbols.iter_mut().map(|symbol| &mut symbol.st_name))
            .chain(headers.map(|section| &mut section.header.sh_name));
        for start in starts.filter(|start| start.get(LE) != 0) {
            let tail = old.get(start.get(LE) as usize..).unwrap_or_default();
            start.set(LE, new.len() as u32);
            new.extend(tail.iter().take_while(|&&byte| byte != 0).chain(&[0]));
        }
        self.sections[self.string_table].data = new.into();
    }

    /// Gives each symbol and each section the name that `rename` has for it, if it has one.
    pub fn rename_all(&mut self, rename: impl Fn(&[u8]) -> Option<Vec<u8>>) {
        let section_names = self.section_names();
        let renamed = |table: &mut Cow<[u8]>, start: u32| {
            let name = table.get(start as usize..)?.split_str("\0").next()?;
            let (name, start) = (rename(name)?, table.len() as u32);
            table.to_mut().extend(name.into_iter().chain([0]));
            Some(start)
        };
        for symbol in &mut self.symbols {
            let table = &mut self.sections[self.string_table].data;
            if let Some(start) = renamed(table, symbol.st_name.get(LE)) {
                symbol.st_name.set(LE, start);
            }
        }
        for at in 0..self.sections.len() {
            let old = self.sections[at].header.sh_name.get(LE);
            if let Some(start) = renamed(&mut self.sections[section_names].data, old) {
                self.sections[at].header.sh_name.set(LE, start);
            }
        }
    }

    /// Gives a symbol a second name. It must not be local: those come first in the table.
    pub fn alias(&mut self, symbol: usize, name: &str) {
        self.symbols.push(self.symbols[symbol]);
        self.rename(self.symbols.len() - 1, name);
        if let Some(table) = self.index_table {
            let indices = self.sections[table].data.to_mut();
            indices.extend_from_within(symbol * INDEX_SIZE..(symbol + 1) * INDEX_SIZE);
        }
    }

    pub fn write(mut self) -> Vec<u8> {
        self.sections[self.symbol_table].data = bytes_of_slice(&self.symbols).to_vec().into();
        let mut file = vec![0; size_of::<FileHeader64<LE>>()];
        for Section { header, data, .. } in self.sections.iter_mut().skip(1) {
            file.resize(file.len().next_multiple_of(FILE_ALIGNMENT), 0);
            header.sh_offset.set(LE, file.len() as u64);
            if header.sh_type(LE) != elf::SHT_NOBITS {
                header.sh_size.set(LE, data.len() as u64);
                file.extend_from_slice(data);
            }
        }
        file.resize(file.len().next_multiple_of(FILE_ALIGNMENT), 0);
        self.header.e_shoff.set(LE, file.len() as u64);
        for section in &self.sections {
            file.extend(bytes_of(&section.header));
        }
        file[..size_of::<FileHeader64<LE>>()].copy_from_slice(bytes_of(&self.header));
        file
    }
}
