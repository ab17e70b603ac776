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
    /// The hash of the seed and of the first public symbol, as NVIDIA's tools show it.
    first_symbol: blake3::Hash,
}

impl Fingerprint {
    /// Hashes `seed` and the files. A missing file is skipped: its pass has failed, so the id is never seen.
    pub fn of(seed: &Seed, files: impl Iterator<Item = (UnitContent, PathBuf)>) -> Result<Self> {
        let mut hasher = blake3::Hasher::new();
        let mut content = BufWriter::with_capacity(1 << 16, hasher.update(seed));
        let mut add = |bytes: &[u8]| drop(content.write_all(bytes));
        let (mut has_public_symbol, mut has_weak_pragma, mut first_symbol) = (false, false, None);
        let mut first_kernel = None;
        for (form, file) in files.filter(|(_, file)| file.exists()) {
            let file = &file;
            match form {
                UnitContent::Text => has_weak_pragma |= text(file, &mut add)?,
                UnitContent::GeneratedId => first_symbol = FirstSymbol::in_id(&fs_err::read(file)?),
                UnitContent::Stub => {
                    let stub = fs_err::read(file)?;
                    first_symbol.take_if(|symbol| symbol.is_registered_by(&stub));
                    first_kernel = first_public_kernel(&stub).map(<[u8]>::to_vec);
                }
                UnitContent::Ptx => has_public_symbol |= ptx(file, &mut add)?,
                UnitContent::HostObject => has_public_symbol |= host_object(file, &mut add)?,
            }
            add(b"\0");
        }
        drop(content);
        let first_symbol = first_symbol.map(|it| it.0.into_bytes()).or(first_kernel);
        Ok(Self {
            hash: hasher.finalize(),
            has_public_symbol: (has_public_symbol || first_symbol.is_some()) && !has_weak_pragma,
            first_symbol: blake3::keyed_hash(seed, &first_symbol.unwrap_or_default()),
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let hashes = [self.hash, self.first_symbol].map(|hash| *hash.as_bytes());
        [hashes.as_flattened(), &[self.has_public_symbol.into()]].concat()
    }

    pub fn read(path: &Path) -> Result<Self> {
        match fs_err::read(path)?.as_chunks() {
            (&[hash, first_symbol], &[is_public]) => Ok(Self {
                first_symbol: first_symbol.into(),
                hash: hash.into(),
                has_public_symbol: is_public == 1,
            }),
            _ => Err(Error::new(format!(
                "{} holds no fingerprint",
                path.display()
            ))),
        }
    }

    /// A hash that no two units of one link share, and that most edits leave alone. Like nvcc's own id
    /// it rests on the first public symbol, and on the place for a unit that has none.
    pub fn anchor(&self, place: &Seed) -> blake3::Hash {
        match self.has_public_symbol {
            true => self.first_symbol,
            false => blake3::keyed_hash(place, self.first_symbol.as_bytes()),
        }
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

/// The mangled name of the first kernel that the stub defines and that other units can launch.
fn first_public_kernel(stub: &[u8]) -> Option<&[u8]> {
    stub.lines().find_map(|line| {
        let (start, rest) = line.split_once_str("void __device_stub__")?;
        let is_shared = (["static", "inline", "weak"].iter()).any(|word| start.contains_str(word));
        (rest.split_str("(").next()).filter(|_| !is_shared && !is_of_this_unit(rest))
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
