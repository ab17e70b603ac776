//! The ids that the host compiler works with.

use std::fmt;
use std::path::Path;

use bstr::ByteSlice;
use object::read::elf::{ElfFile64, SectionHeader};
use object::{LittleEndian, Object, ObjectSection};

use super::id::ModuleId;
use crate::error::Result;

/// How the name of an anonymous namespace begins. The module id follows.
pub const ANONYMOUS: &str = "_GLOBAL__N_";

/// The ids in the text that the host compiler gets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HostIds {
    /// The module id, or its placeholder.
    pub id: ModuleId,
    /// The id in the C++ name of the anonymous namespace, where code can read that name. The compiler
    /// may hash it, which no stamp would correct. So the alias stays in all that a program can read,
    /// and only symbols get the module id. It follows the host code alone, and outlasts a kernel's edit.
    pub alias: Option<ModuleId>,
}

impl HostIds {
    pub fn plain(id: ModuleId) -> Self {
        Self { id, alias: None }
    }

    /// Reads the file of a module id, which may have an alias on a second line.
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs_err::read_to_string(path)?;
        let mut ids = text.split('\n').map(|line| ModuleId::parse(line, path));
        Ok(Self {
            id: ids.next().unwrap_or_else(|| ModuleId::parse("", path))?,
            alias: ids.next().transpose()?,
        })
    }

    /// C++ text, with the alias where the anonymous namespace's name is a word of its own. Within a
    /// mangled name it is the device's, and keeps the id.
    pub fn with_alias(&self, mut text: Vec<u8>) -> Vec<u8> {
        let Some(alias) = &self.alias else {
            return text;
        };
        let [name, alias] = [&self.id, alias].map(|id| format!("{ANONYMOUS}{id}"));
        for at in Vec::from_iter(text.find_iter(&name)) {
            let before = text[..at].last();
            if !before.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_') {
                text[at..at + name.len()].copy_from_slice(alias.as_bytes());
            }
        }
        text
    }

    /// Puts `id` in place of the alias, in the names of an object's symbols and sections.
    pub fn stamp_symbols(&self, object: &mut [u8], id: &ModuleId) {
        let (Some(alias), Ok(elf)) = (&self.alias, ElfFile64::<LittleEndian>::parse(&*object))
        else {
            return;
        };
        let tables = elf.sections().filter(|section| {
            section.elf_section_header().sh_type(LittleEndian) == object::elf::SHT_STRTAB
        });
        for (start, size) in Vec::from_iter(tables.filter_map(|table| table.file_range())) {
            if let Some(table) = object.get_mut(start as usize..(start + size) as usize) {
                table.copy_from_slice(&table.replace(alias.to_string(), id.to_string()));
            }
        }
    }
}

impl fmt::Display for HostIds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)?;
        (self.alias.iter()).try_for_each(|alias| write!(f, "\n{alias}"))
    }
}
