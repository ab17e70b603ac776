//! Cubins, in the ELF ABI of CUDA 12 and before (7) and in the one that sm_100 brought (8).

use bstr::ByteSlice;
use object::LittleEndian as LE;
use object::elf::{EM_CUDA, STT_FUNC, STT_SECTION};

use super::elf::{Elf, ElfSymbol};
use super::errors::damaged;
use super::region::Region;
use super::resources::{CubinUsage, records};
use crate::binary::contents::Definitions;
use crate::binary::{Fatbin, Image, ImageKind, ImageTarget};
use crate::cuda::{Release, Target, Variant};
use crate::error::Result;

const NEW_ABI: u8 = 8;
/// In `st_other`: a kernel, not a device function.
const ENTRY: u8 = 0x10;
/// In `e_flags`: the target ends in `a`. From CUDA 13 on, `.nv.compat` says so instead.
const SPECIFIC_IN_OLD_ABI: u32 = 0x800;
const SPECIFIC_IN_NEW_ABI: u32 = 0x8;
const COMPAT_SPECIFIC: [u8; 4] = [2, 9, 1, 0];

/// A parsed cubin: the ELF file that holds the machine code for one target.
pub struct Cubin<'a> {
    elf: Elf<'a>,
    /// The strings of `.note.nv.tkinfo`: each tool's version and command line.
    tool_notes: Vec<u8>,
}

/// Adds a cubin that has no fatbin entry to describe it.
pub fn add(fatbin: &mut Fatbin, region: Region) -> Result<()> {
    let cubin = Cubin::parse(region)?;
    let target = ImageTarget::Cuda(cubin.target()?);
    let image = Image {
        toolkit: cubin.toolkit(),
        ..Image::plain(ImageKind::Cubin, target, region.len())
    };
    fatbin.relocatable |= cubin.is_relocatable();
    fatbin.push(image, Some(cubin.definitions()?));
    Ok(())
}

impl<'a> Cubin<'a> {
    pub fn parse(region: Region<'a>) -> Result<Self> {
        let elf = Elf::parse(region)?;
        if elf.header.e_machine.get(LE) != EM_CUDA {
            return Err(damaged("it is ELF for another machine than a GPU"));
        }
        let tool_notes = section(&elf, ".note.nv.tkinfo")?;
        Ok(Self { elf, tool_notes })
    }

    pub fn is_relocatable(&self) -> bool {
        self.elf.is_relocatable()
    }

    /// The newest CUDA release among the tools that made it.
    pub fn toolkit(&self) -> Option<Release> {
        if !self.has_new_abi() {
            let version = self.elf.header.e_version.get(LE);
            return (version >= 10).then(|| Release::new(version / 10, version % 10));
        }
        let releases = self.words_after("release");
        releases.filter_map(|word| word.parse().ok()).max()
    }

    pub fn definitions(&self) -> Result<Definitions> {
        let is_kernel =
            |symbol: &ElfSymbol| symbol.st_type() == STT_FUNC && symbol.st_other.0 & ENTRY != 0;
        let is_variable = |symbol: &ElfSymbol| {
            let section = self.elf.section_of(symbol);
            symbol.st_type() != STT_SECTION
                && (section.starts_with(b".nv.global") || section.starts_with(b".nv.constant"))
        };
        let CubinUsage {
            mut functions,
            makeup,
        } = CubinUsage::read(&self.elf)?;
        let mut defined = Definitions {
            makeup,
            ..Definitions::default()
        };
        self.elf.each_symbol(
            |symbol| is_kernel(symbol) || is_variable(symbol),
            |index, symbol, name| {
                if is_kernel(symbol) {
                    let (size, resources) = functions.remove(&index).unwrap_or_default();
                    defined.makeup.functions -= size;
                    defined.add_kernel(name, size, Some(resources));
                } else {
                    defined.add_variable(name);
                }
            },
        )?;
        defined.makeup.substance = makeup.functions + makeup.variables;
        // A device link mixes units, so one symbol's source is not that of the rest.
        defined
            .source
            .take_if(|_| self.tool_notes.contains_str("nvlink"));
        Ok(defined)
    }

    fn has_new_abi(&self) -> bool {
        self.elf.header.e_ident.abi_version >= NEW_ABI
    }

    fn target(&self) -> Result<Target> {
        let flags = self.elf.header.e_flags.get(LE).0;
        let (number, specific) = if self.has_new_abi() {
            (flags >> 8, flags & SPECIFIC_IN_NEW_ABI != 0)
        } else {
            (flags, flags & SPECIFIC_IN_OLD_ABI != 0)
        };
        let compat = section(&self.elf, ".nv.compat")?;
        let variant = if specific || records(&compat).any(|(head, _)| head == COMPAT_SPECIFIC) {
            Variant::Specific
        } else if self.words_after("-arch").any(|arch| arch.ends_with('f')) {
            // Nothing but the command line tells sm_100f from sm_100.
            Variant::Family
        } else {
            Variant::Plain
        };
        target_of(number & 0xff, variant)
    }

    fn words_after(&self, key: &'static str) -> impl Iterator<Item = &str> {
        let words = self.tool_notes.split(|byte| b"\0 ,".contains(byte));
        let pairs = words.clone().zip(words.skip(1));
        pairs
            .filter(move |(word, _)| *word == key.as_bytes())
            .filter_map(|(_, next)| next.to_str().ok())
    }
}

/// The bytes of a section, or none if there is no such section.
fn section(elf: &Elf, name: &str) -> Result<Vec<u8>> {
    match elf.sections_named(name)?.first() {
        Some(data) => Ok(data.bytes()?.into_owned()),
        None => Ok(Vec::new()),
    }
}

/// The target that a cubin's or a fatbin entry's header gives by number.
pub fn target_of(number: u32, variant: Variant) -> Result<Target> {
    let target = Target::from_bare(&number.to_string());
    let target = target.ok_or_else(|| damaged(format!("{number} is no GPU target")))?;
    Ok(Target { variant, ..target })
}
