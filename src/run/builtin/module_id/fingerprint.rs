//! What a unit holds, in a form that is the same in every checkout.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use object::read::elf::{ElfFile64, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};

use super::{ModuleId, PLACEHOLDER, parts};
use crate::error::{Error, Result};
use crate::plan::Witness;
use crate::plan::clang::UNIT_ID_HASH;
use crate::run::builtin::{for_each_line, line_marker};

pub struct Fingerprint {
    hash: blake3::Hash,
    /// A unit with one cannot be linked with a copy of itself, so its content is name enough.
    has_public_symbol: bool,
}

impl Fingerprint {
    /// A file is missing only after its pass has failed, and then the id is never seen.
    pub fn of(seed: &blake3::Hash, witnesses: &[Witness], files: &[PathBuf]) -> Result<Self> {
        let mut hasher = blake3::Hasher::new();
        let mut content = BufWriter::with_capacity(1 << 16, hasher.update(seed.as_bytes()));
        let mut add = |bytes: &[u8]| drop(content.write_all(bytes));
        let mut has_public_symbol = false;
        for (witness, file) in witnesses
            .iter()
            .zip(files)
            .filter(|(_, file)| file.exists())
        {
            has_public_symbol |= match witness {
                Witness::Text => text(file, &mut add)?,
                Witness::GeneratedId => generated_id(file)?,
                Witness::Ptx => ptx(file, &mut add)?,
                Witness::HostObject => host_object(file, &mut add)?,
            };
            add(b"\0");
        }
        drop(content);
        Ok(Self {
            hash: hasher.finalize(),
            has_public_symbol,
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.hash.as_bytes()[..], &[self.has_public_symbol.into()]].concat()
    }

    pub fn read(path: &Path) -> Result<Self> {
        match fs_err::read(path)?.split_first_chunk() {
            Some((&hash, &[is_public])) => Ok(Self {
                hash: hash.into(),
                has_public_symbol: is_public == 1,
            }),
            _ => Err(Error::new(format!(
                "{} holds no fingerprint",
                path.display()
            ))),
        }
    }

    pub fn id(&self, stem: &str, place: &blake3::Hash) -> ModuleId {
        let placed = || blake3::keyed_hash(place.as_bytes(), self.hash.as_bytes());
        ModuleId::new(
            stem,
            if self.has_public_symbol {
                self.hash
            } else {
                placed()
            },
        )
    }
}

// Each reader adds its file's content, and says whether the file shows a public symbol.

/// Line markers and blank lines are left out: they follow the paths of the toolkit and the checkout.
fn text(file: &Path, add: &mut impl FnMut(&[u8])) -> io::Result<bool> {
    for_each_line(file, |line| {
        if line_marker(line).is_none() && !line.trim_ascii().is_empty() {
            add(line);
        }
    })?;
    Ok(false)
}

/// cudafe++ ends its id in the first public symbol, hashed down to eight characters if it is
/// longer. With none, it ends in eight digits and its process id.
fn generated_id(file: &Path) -> io::Result<bool> {
    let id = fs_err::read(file)?;
    Ok(parts(id.to_str_lossy().trim()).is_some_and(|(.., last)| last.len() <= 8))
}

/// Debug information is left out, since it holds paths.
fn ptx(file: &Path, add: &mut impl FnMut(&[u8])) -> io::Result<bool> {
    let (mut is_public, mut in_debug_sections) = (false, false);
    for_each_line(file, |line| {
        let line = line.trim_ascii();
        in_debug_sections |= line.starts_with(b".section");
        if !in_debug_sections && !line.starts_with(b".loc\t") && !line.starts_with(b".file") {
            add(line);
            is_public |= line.starts_with(b".visible") && !is_of_this_unit(line);
        }
    })?;
    Ok(is_public)
}

/// What is loaded of the object, and its symbols, but for clang's own id, which follows the path.
fn host_object(file: &Path, add: &mut impl FnMut(&[u8])) -> Result<bool> {
    let bytes = fs_err::read(file)?;
    // A flag such as -S makes clang write something else, which the step after this one refuses.
    let Ok(object) = ElfFile64::<LittleEndian>::parse(&*bytes) else {
        add(&bytes);
        return Ok(false);
    };
    for section in object.sections() {
        let flags = section.elf_section_header().sh_flags(LittleEndian);
        if flags.contains(object::elf::SHF_ALLOC) && section.name() != Ok("__nv_module_id") {
            add(section.data().unwrap_or_default());
        }
    }
    let mut is_public = false;
    for symbol in object.symbols().filter(ObjectSymbol::is_global) {
        let name = symbol.name_bytes().unwrap_or_default();
        if !name.starts_with(b"__fatbinwrap") && !name.starts_with(b"__cudaRegisterLinkedBinary") {
            add(name);
            is_public |= symbol.is_definition() && !symbol.is_weak() && !is_of_this_unit(name);
        }
    }
    Ok(is_public)
}

/// Whether a symbol is internal to the unit in the source, whatever the tools made of it.
fn is_of_this_unit(name: &[u8]) -> bool {
    [
        "_GLOBAL__N_",
        "_INTERNAL",
        "_ZL",
        &PLACEHOLDER[..8],
        UNIT_ID_HASH,
    ]
    .iter()
    .any(|mark| name.contains_str(mark))
}
