//! The ids that the host compiler works with.

use std::fmt;
use std::path::Path;

use bstr::ByteSlice;

use super::id::ModuleId;
use super::stamp::stamp;
use crate::binary::rename_all;
use crate::error::Result;
use crate::inputs::scan::is_word;

/// How the name of an anonymous namespace begins. The module id follows.
pub const ANONYMOUS: &str = "_GLOBAL__N_";

/// The ids in the text that the host compiler gets.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HostIds {
    /// The module id, or its placeholder.
    pub id: ModuleId,
    /// The id in the C++ name of the anonymous namespace, if the unit has one. Symbols get the module
    /// id afterwards. Usually this is [the same in all units](Self::common_alias), and is stamped in
    /// the object's data too. But where code can read the name, the compiler may hash it, which no
    /// stamp would correct. The alias is then the unit's own, and stays in all that a program can read.
    pub alias: Option<ModuleId>,
}

impl HostIds {
    pub fn plain(id: ModuleId) -> Self {
        Self { id, alias: None }
    }

    /// A placeholder without the source's name, so that all sources have the same text for a header.
    pub fn common_alias() -> ModuleId {
        ModuleId::placeholder("cu")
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
    pub fn with_alias(&self, text: Vec<u8>) -> Vec<u8> {
        let Some(alias) = &self.alias else {
            return text;
        };
        let [name, alias] = [&self.id, alias].map(|id| format!("{ANONYMOUS}{id}"));
        let (mut aliased, mut copied) = (Vec::with_capacity(text.len()), 0);
        for at in text.find_iter(&name) {
            if !text[..at].last().is_some_and(|&byte| is_word(byte)) {
                aliased.extend([&text[copied..at], alias.as_bytes()].concat());
                copied = at + name.len();
            }
        }
        aliased.extend(&text[copied..]);
        aliased
    }

    /// An object that was compiled with these ids, with `id` in their place.
    pub fn stamp_object(&self, object: &[u8], id: &ModuleId) -> Result<Vec<u8>> {
        let Some(alias) = &self.alias else {
            return Ok(id.stamp(object));
        };
        let (old, new) = (alias.to_string(), id.to_string());
        let stamped = |name: &[u8]| name.contains_str(&old).then(|| stamp(name, &old, &new));
        let object = rename_all(object, stamped)?;
        Ok(id.stamp(&id.with_stem(&Self::common_alias().stem).stamp(&object)))
    }
}

impl fmt::Display for HostIds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)?;
        (self.alias.iter()).try_for_each(|alias| write!(f, "\n{alias}"))
    }
}
