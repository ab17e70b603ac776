//! Fatbins. Their entry headers are enough to list the images; payloads are read only on request.

use object::LittleEndian as LE;
use object::endian::U32;

use super::cubin::{Cubin, target_of};
use super::elf::until_nul;
use super::errors::damaged;
use super::region::Region;
use super::state::ReadState;
use super::{limits, ptx};
use crate::binary::contents::Definitions;
use crate::binary::format::{
    ALIGNMENT, CONCATENATED, EntryHeader, FATBIN_MAGIC, FATBIN_VERSION, FatbinHeader, flag,
    variant_flag,
};
use crate::binary::model::Unreadable;
use crate::binary::{Codec, Fatbin, Image, ImageKind, ImageTarget};
use crate::cuda::{PtxVersion, Variant};
use crate::error::Result;

/// The length at which a source's name is cut. No path is longer.
const MAX_NAME: u32 = 4096;

/// Adds the images of the fatbin that `region` starts with, and returns its size.
pub fn add(fatbin: &mut Fatbin, region: Region, state: &mut ReadState) -> Result<u64> {
    let header: FatbinHeader = region.record("a fatbin", 0)?;
    let start = u64::from(header.header_size.get(LE));
    if header.magic.get(LE) != FATBIN_MAGIC || start < size_of::<FatbinHeader>() as u64 {
        return Err(damaged("a fatbin has no valid header"));
    }
    let mut entries = region.part("a fatbin", start, header.size.get(LE))?;
    let size = start + entries.len();
    let version = header.version.get(LE);
    if version != FATBIN_VERSION {
        state.unreadable.insert(Unreadable::FatbinVersion(version));
        return Ok(size);
    }
    while !entries.is_empty() {
        entries = entries.skip(add_entry(fatbin, entries, state)?);
    }
    fatbin.images.shrink_to_fit();
    Ok(size)
}

fn add_entry(fatbin: &mut Fatbin, region: Region, state: &mut ReadState) -> Result<u64> {
    let header: EntryHeader = region.record("a fatbin entry", 0)?;
    let start = u64::from(header.header_size.get(LE));
    if start < size_of::<EntryHeader>() as u64 {
        return Err(damaged("a fatbin entry has no valid header"));
    }
    let padded = region.part("a fatbin entry", start, header.payload_size.get(LE))?;
    let payload = match header.compressed_size.get(LE) {
        0 => padded,
        size => padded.part("a compressed image", 0, size.into())?,
    };
    let code = header.kind.get(LE);
    if code == CONCATENATED {
        add_concatenated(fatbin, &header, region.head(start), payload, state)?;
    } else if let Some(kind) = ImageKind::from_code(code) {
        note_name(fatbin, &header, region.head(start))?;
        let mut image = describe(kind, &header, payload.len())?;
        let is_known = header.compressed_size.get(LE) == 0 || image.compression.is_some();
        state
            .unreadable
            .extend((!is_known).then_some(Unreadable::Compression(kind)));
        let mut defined = None;
        if state.open_images && is_known && kind != ImageKind::LtoIr {
            let name = format!("{} {kind}", image.target);
            let plain = match image.compression {
                Some(method) => state.unpacker.unpack(method, payload, image.unpacked_size),
                None => Ok(payload),
            };
            let opened = plain.and_then(|plain| open(fatbin, &mut image, plain));
            defined = opened.map_err(|error| error.within(name))?;
        }
        fatbin.push(image, defined);
    } else {
        state.unreadable.insert(Unreadable::EntryKind(code));
    }
    Ok(start + padded.len())
}

/// Adds the images of an entry in which several are compressed as one. In the place of options, the
/// entry's header has a count, a size, and a header for each image. There `header_size` is the
/// image's offset in the unpacked payload.
fn add_concatenated(
    fatbin: &mut Fatbin,
    outer: &EntryHeader,
    head: Region,
    payload: Region,
    state: &mut ReadState,
) -> Result<()> {
    const WHAT: &str = "a concatenated fatbin entry";
    let Some(method) = codec(outer) else {
        state.unreadable.insert(Unreadable::EntryKind(CONCATENATED));
        return Ok(());
    };
    let table = u64::from(outer.options_offset.get(LE));
    let count: U32<LE> = head.record(WHAT, table)?;
    let mut rest = head.skip(table + 8);
    let mut headers = Vec::new();
    for _ in 0..count.get(LE) {
        let header: EntryHeader = rest.record(WHAT, 0)?;
        note_name(fatbin, &header, rest)?;
        rest = rest.skip(length_with_texts(&header, rest)?);
        headers.push(header);
    }
    let whole = outer.uncompressed_size.get(LE);
    limits::check_size("an unpacked image", whole, limits::MAX_IMAGE_BYTES)?;
    limits::check_disjoint(
        "images",
        headers.iter().map(|it| it.payload_size.get(LE)),
        whole,
    )?;
    let plain = (state.open_images)
        .then(|| state.unpacker.unpack(method, payload, whole))
        .transpose()?;
    for header in headers {
        let Some(kind) = ImageKind::from_code(header.kind.get(LE)) else {
            state
                .unreadable
                .insert(Unreadable::EntryKind(header.kind.get(LE)));
            continue;
        };
        let (offset, size) = (
            header.header_size.get(LE).into(),
            header.payload_size.get(LE),
        );
        let mut image = describe(kind, &header, size)?;
        let defined = match plain {
            Some(plain) => open(fatbin, &mut image, plain.part(WHAT, offset, size)?)?,
            None => None,
        };
        // Each image is given its share of the packed size.
        image.size = size * payload.len() / whole.max(1);
        image.compression = Some(method);
        fatbin.push(image, defined);
    }
    Ok(())
}

/// Takes the source's name from an entry's header, if it is the first to have one.
fn note_name(fatbin: &mut Fatbin, header: &EntryHeader, entry: Region) -> Result<()> {
    let length = header.name_length.get(LE).min(MAX_NAME);
    if fatbin.name.is_none() && length > 0 {
        let name = entry.skip(header.name_offset.get(LE).into());
        let name = name.head(length.into()).bytes()?;
        let name = String::from_utf8_lossy(until_nul(&name).trim_ascii());
        fatbin.name = (!name.is_empty()).then(|| name.into());
    }
    Ok(())
}

/// The length of a header with the name and the options that follow it, each with its NUL.
fn length_with_texts(header: &EntryHeader, region: Region) -> Result<u64> {
    let options = match header.options_offset.get(LE) {
        0 => Default::default(),
        offset => region.record::<[U32<LE>; 2]>("a fatbin entry", offset.into())?,
    };
    let end =
        |[offset, length]: [U32<LE>; 2]| u64::from(offset.get(LE)) + u64::from(length.get(LE)) + 1;
    let end = end(options).max(end([header.name_offset, header.name_length]));
    Ok(end
        .max(size_of::<EntryHeader>() as u64)
        .next_multiple_of(ALIGNMENT as u64))
}

fn codec(header: &EntryHeader) -> Option<Codec> {
    [(flag::LZ4, Codec::Lz4), (flag::ZSTD, Codec::Zstd)]
        .into_iter()
        .find_map(|(flag, method)| (header.flags.get(LE) & flag != 0).then_some(method))
}

fn describe(kind: ImageKind, header: &EntryHeader, size: u64) -> Result<Image> {
    let has = |flag| header.flags.get(LE) & flag != 0;
    let variant = [Variant::Specific, Variant::Family]
        .into_iter()
        .find(|&variant| has(variant_flag(variant)));
    let target = target_of(header.target.get(LE), variant.unwrap_or(Variant::Plain))?;
    let mut image = Image::plain(kind, ImageTarget::Cuda(target), size);
    image.compression = codec(header);
    if image.compression.is_some() {
        image.unpacked_size = header.uncompressed_size.get(LE);
        limits::check_size(
            "an unpacked image",
            image.unpacked_size,
            limits::MAX_IMAGE_BYTES,
        )?;
    }
    let version = PtxVersion::new(header.major.get(LE).into(), header.minor.get(LE).into());
    image.ptx_version = (kind == ImageKind::Ptx).then_some(version);
    Ok(image)
}

/// Reads what an unpacked image defines. `None` for LTO IR, which has no public format.
fn open(fatbin: &mut Fatbin, image: &mut Image, plain: Region) -> Result<Option<Definitions>> {
    match image.kind {
        ImageKind::Ptx => Ok(Some(ptx::parse(&plain.bytes()?)?.defined)),
        ImageKind::Cubin => {
            let cubin = Cubin::parse(plain)?;
            image.toolkit = cubin.toolkit();
            fatbin.relocatable |= cubin.is_relocatable();
            cubin.definitions().map(Some)
        }
        ImageKind::LtoIr | ImageKind::Hip => Ok(None),
    }
}
