//! clang's offload bundles, in which HIP keeps its AMD code objects.

use std::collections::HashMap;

use bstr::ByteSlice;
use object::LittleEndian as LE;
use object::elf::{STT_FUNC, STT_OBJECT};
use object::endian::{U16, U32};

use super::elf::{self, Elf};
use super::errors::{damaged, unknown_version};
use super::limits;
use super::region::Region;
use super::state::ReadState;
use crate::binary::contents::Definitions;
use crate::binary::{Codec, Fatbin, Image, ImageKind, ImageTarget};
use crate::error::Result;

/// The bytes that a plain bundle starts with. It also starts the names of the sections in which a
/// `-fgpu-rdc` object keeps its entries.
pub const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub const COMPRESSED_MAGIC: &[u8] = b"CCOB";
/// What follows a kernel's name in the symbol of its descriptor.
const DESCRIPTOR: &[u8] = b".kd";
/// How many bytes of an entry's id are read. Real ids are some 50 bytes long.
const ID_LIMIT: u64 = 256;
const WHAT: &str = "a HIP bundle";

/// Reads a row of bundles, as a linker leaves them in a section.
pub fn read_all(row: Region, state: &mut ReadState) -> Result<Vec<Fatbin>> {
    let mut fatbins = Vec::new();
    row.each_in_row(|rest| {
        let fatbin = fatbins.push_mut(Fatbin::default());
        if rest.record::<[u8; 4]>(WHAT, 0)? == COMPRESSED_MAGIC {
            add_compressed(fatbin, rest, state)
        } else {
            add_plain(fatbin, rest, state.open_images)
        }
    })?;
    Ok(fatbins)
}

/// Adds the images of a compressed bundle, and returns its size. The header has the magic, version,
/// method, the total and the plain size, and a hash. Version 1 lacks the total.
fn add_compressed(fatbin: &mut Fatbin, region: Region, state: &mut ReadState) -> Result<u64> {
    let [version, method] = region.record::<[U16<LE>; 2]>(WHAT, 4)?.map(|n| n.get(LE));
    let method = match method {
        0 => Codec::Zlib,
        1 => Codec::Zstd,
        _ => return Err(damaged("a HIP bundle has an unknown compression")),
    };
    let short_sizes = region
        .record::<[U32<LE>; 2]>(WHAT, 8)?
        .map(|n| n.get(LE).into());
    let (header_size, [total, plain]) = match version {
        1 => {
            let length = state
                .unpacker
                .measure(method, region.skip(20), short_sizes[0])?;
            (20, [20 + length, short_sizes[0]])
        }
        2 => (24, short_sizes),
        3 => (32, region.numbers(WHAT, 8)?),
        _ => return Err(unknown_version("a compressed HIP bundle", version.into())),
    };
    let packed = region.part(WHAT, header_size, total.saturating_sub(header_size))?;
    let bundle = state.unpacker.unpack(method, packed, plain)?;
    add_plain(fatbin, bundle, state.open_images)?;
    for image in &mut fatbin.images {
        // The bundle is packed as a whole, so each image is given its share.
        image.size = image.unpacked_size * packed.len() / plain;
        image.compression = Some(method);
    }
    Ok(header_size + packed.len())
}

/// Adds the images of a plain bundle, and returns its size. After the magic comes a count; then for
/// each entry its offset, its size, and its id with a length.
fn add_plain(fatbin: &mut Fatbin, region: Region, open: bool) -> Result<u64> {
    if region.part(WHAT, 0, MAGIC.len() as u64)?.bytes()? != MAGIC {
        return Err(damaged("a HIP bundle has no valid header"));
    }
    let [count] = region.numbers(WHAT, MAGIC.len() as u64)?;
    let mut next = MAGIC.len() as u64 + 8;
    let mut end = next;
    let mut entries = Vec::new();
    for _ in 0..count {
        let [offset, size, id_length] = region.numbers(WHAT, next)?;
        let id = region.part(WHAT, next + 24, id_length)?;
        entries.push((id, region.part(WHAT, offset, size)?));
        next += 24 + id_length;
        end = end.max(next).max(offset + size);
    }
    let sizes = entries.iter().map(|(_, payload)| payload.len());
    limits::check_disjoint("HIP images", sizes, end)?;
    for (id, payload) in entries {
        add_entry(fatbin, &id.head(ID_LIMIT).bytes()?, payload, open)?;
    }
    Ok(end)
}

/// Adds the entry with an id like `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+`, unless it is the host's.
pub fn add_entry(fatbin: &mut Fatbin, id: &[u8], payload: Region, open: bool) -> Result<()> {
    if id.starts_with(b"host-") {
        return Ok(());
    }
    // Older ids have no `--` before the target.
    let start = id.find("--").map(|at| at + 2).or(id.find("gfx"));
    let target = ImageTarget::Amd(id[start.unwrap_or(0)..].to_str_lossy().into());
    let is_elf = open && payload.head(elf::MAGIC.len() as u64).bytes()? == elf::MAGIC;
    let defined = is_elf.then(|| definitions(payload)).transpose()?;
    fatbin.push(Image::plain(ImageKind::Hip, target, payload.len()), defined);
    Ok(())
}

fn definitions(code_object: Region) -> Result<Definitions> {
    let mut defined = Definitions::default();
    let (mut kernels, mut functions) = (Vec::new(), HashMap::new());
    Elf::parse(code_object)?.each_symbol(
        |symbol| [STT_OBJECT, STT_FUNC].contains(&symbol.st_type()),
        |_, symbol, name| {
            let size = symbol.st_size.get(LE).min(code_object.len());
            defined.makeup.substance += size;
            match name.strip_suffix(DESCRIPTOR) {
                _ if symbol.st_type() == STT_FUNC => drop(functions.insert(name.to_owned(), size)),
                Some(kernel) => kernels.push(kernel.to_owned()),
                None => defined.add_variable(name),
            }
        },
    )?;
    for kernel in kernels {
        defined.add_kernel(&kernel, functions.remove(&kernel).unwrap_or(0), None);
    }
    defined.makeup.functions = functions.values().sum();
    Ok(defined)
}
