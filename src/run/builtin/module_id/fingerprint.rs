//! Hashes a unit's content for its module id, leaving out what differs between checkouts.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use object::read::elf::{ElfFile64, SectionHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};

use super::id::{ModuleId, PLACEHOLDER, parts};
use crate::error::{Error, Result};
use crate::plan::CLANG_ID_PLACEHOLDER;
use crate::plan::{Line, LineReader, Seed, UnitContent, for_each_line};

/// The hash of a unit, from which its module id is made.
pub struct Fingerprint {
    hash: blake3::Hash,
    /// Whether the unit has a strong public symbol. Such a unit cannot be linked with a copy of
    /// itself, so the hash alone keeps its id apart.
    has_public_symbol: bool,
}

impl Fingerprint {
    /// Hashes `seed` and the files. A missing file is skipped: its pass has failed, so the id is never seen.
    pub fn of(seed: &Seed, files: impl Iterator<Item = (UnitContent, PathBuf)>) -> Result<Self> {
        let mut hasher = blake3::Hasher::new();
        let mut content = BufWriter::with_capacity(1 << 16, hasher.update(seed));
        let mut add = |bytes: &[u8]| drop(content.write_all(bytes));
        let (mut has_public_symbol, mut has_weak_pragma, mut first_symbol) = (false, false, None);
        for (form, file) in files.filter(|(_, file)| file.exists()) {
            let file = &file;
            match form {
                UnitContent::Text => has_weak_pragma |= text(file, &mut add)?,
                UnitContent::GeneratedId => first_symbol = FirstSymbol::in_id(&fs_err::read(file)?),
                UnitContent::Stub => {
                    let stub = fs_err::read(file)?;
                    first_symbol.take_if(|symbol| symbol.is_registered_by(&stub));
                    has_public_symbol |= has_public_kernel(&stub);
                }
                UnitContent::Ptx => has_public_symbol |= ptx(file, &mut add)?,
                UnitContent::HostObject => has_public_symbol |= host_object(file, &mut add)?,
            }
            add(b"\0");
        }
        drop(content);
        Ok(Self {
            hash: hasher.finalize(),
            has_public_symbol: (has_public_symbol || first_symbol.is_some()) && !has_weak_pragma,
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

    /// What the id has beyond the unit's content.
    pub fn salt<'a>(&self, place: &'a Seed) -> &'a [u8] {
        if self.has_public_symbol { &[] } else { place }
    }

    pub fn id(&self, stem: &str, place: &Seed) -> ModuleId {
        let placed = || blake3::keyed_hash(place, self.hash.as_bytes());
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

/// Adds a text, and says whether it has a `#pragma weak`, which cudafe++ does not heed. Line markers
/// and blank lines are left out: they follow the paths of the toolkit and the checkout.
fn text(file: &Path, add: &mut impl FnMut(&[u8])) -> io::Result<bool> {
    let (mut has_weak_pragma, mut reader) = (false, LineReader::default());
    for_each_line(fs_err::File::open(file)?, |line| {
        if !matches!(reader.read(line), Line::Marker(_)) && !line.trim_ascii().is_empty() {
            add(line);
            has_weak_pragma |= line.trim_ascii_start().starts_with(b"#pragma weak");
        }
        Ok(())
    })?;
    Ok(has_weak_pragma)
}

/// What cudafe++ takes for the unit's first public symbol: its name, or its CRC-32 if it is longer
/// than eight characters.
struct FirstSymbol(String);

impl FirstSymbol {
    /// It ends the id. With none, the id ends in eight digits and a process id.
    fn in_id(id: &[u8]) -> Option<Self> {
        let (.., last) = parts(id.to_str().ok()?.trim())?;
        (last.len() <= 8).then(|| Self(last.to_owned()))
    }

    /// Whether it is a device variable. Without `-rdc`, those are static in the object.
    fn is_registered_by(&self, stub: &[u8]) -> bool {
        let rests = stub.split_str("__shadow_var(").skip(1);
        rests
            .filter_map(|rest| rest.split_str(",").next())
            .any(|name| {
                let mut crc = flate2::Crc::new();
                crc.update(name);
                name == self.0.as_bytes() || format!("{:08x}", crc.sum()) == self.0
            })
    }
}

fn has_public_kernel(stub: &[u8]) -> bool {
    stub.lines().any(|line| {
        let is_shared = |start: &[u8]| {
            ["static", "inline", "weak"]
                .iter()
                .any(|word| start.contains_str(word))
        };
        line.split_once_str("void __device_stub__")
            .is_some_and(|(start, rest)| !is_shared(start) && !is_of_this_unit(rest))
    })
}

// Each of these adds its file's content, and says whether the file shows a public symbol.

/// Debug information is left out, since it holds paths.
fn ptx(file: &Path, add: &mut impl FnMut(&[u8])) -> io::Result<bool> {
    let (mut is_public, mut in_debug_sections) = (false, false);
    for_each_line(fs_err::File::open(file)?, |line| {
        let line = line.trim_ascii();
        in_debug_sections |= line.starts_with(b".section");
        if !in_debug_sections && !line.starts_with(b".loc\t") && !line.starts_with(b".file") {
            add(line);
            is_public |= line.starts_with(b".visible") && !is_of_this_unit(line);
        }
        Ok(())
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
        CLANG_ID_PLACEHOLDER,
    ]
    .iter()
    .any(|mark| name.contains_str(mark))
}
