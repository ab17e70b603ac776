//! Fatbins. Their entry headers are enough to list the images; payloads are read only on request.

use object::LittleEndian as LE;

use super::cubin::Cubin;
use super::region::Region;
use super::{Scan, damaged, limits, ptx, target_of};
use crate::binary::format::{EntryHeader, FATBIN_MAGIC, FatbinHeader, flag, variant_flag};
use crate::binary::model::Definitions;
use crate::binary::{Codec, Fatbin, Image, ImageKind, ImageTarget};
use crate::cuda::{PtxVersion, Variant};
use crate::error::Result;

/// Reads a row of fatbins, as a linker leaves them in a section.
pub fn read_all(row: Region, scan: &mut Scan) -> Result<Vec<Fatbin>> {
    let mut fatbins = Vec::new();
    row.each_in_row(|rest| add(fatbins.push_mut(Fatbin::default()), rest, scan))?;
    Ok(fatbins)
}

/// Adds the images of the fatbin that `region` starts with, and returns its size.
pub fn add(fatbin: &mut Fatbin, region: Region, scan: &mut Scan) -> Result<u64> {
    let header: FatbinHeader = region.record("a fatbin", 0)?;
    let start = u64::from(header.header_size.get(LE));
    if header.magic.get(LE) != FATBIN_MAGIC || start < size_of::<FatbinHeader>() as u64 {
        return Err(damaged("a fatbin has no valid header"));
    }
    let mut entries = region.part("a fatbin", start, header.size.get(LE))?;
    let size = start + entries.len();
    while !entries.is_empty() {
        entries = entries.skip(add_entry(fatbin, entries, scan)?);
    }
    fatbin.images.shrink_to_fit();
    Ok(size)
}

fn add_entry(fatbin: &mut Fatbin, region: Region, scan: &mut Scan) -> Result<u64> {
    let header: EntryHeader = region.record("a fatbin entry", 0)?;
    let start = u64::from(header.header_size.get(LE));
    if start < size_of::<EntryHeader>() as u64 {
        return Err(damaged("a fatbin entry has no valid header"));
    }
    let padded = region.part("a fatbin entry", start, header.payload_size.get(LE))?;
    if let Some(kind) = ImageKind::from_code(header.kind.get(LE)) {
        let payload = match header.compressed_size.get(LE) {
            0 => padded,
            size => padded.part("a compressed image", 0, size.into())?,
        };
        let mut image = describe(kind, &header, payload.len())?;
        // LTO IR has no public format, and compression flags that are unknown here may come.
        let is_plain = header.compressed_size.get(LE) == 0;
        let is_readable = kind != ImageKind::LtoIr && (is_plain || image.compression.is_some());
        let defined = (scan.open_images && is_readable)
            .then(|| open(fatbin, &mut image, payload, scan))
            .transpose()
            .map_err(|error| error.within(format!("{} {kind}", image.target)))?;
        fatbin.push(image, defined);
    }
    Ok(start + padded.len())
}

fn describe(kind: ImageKind, header: &EntryHeader, size: u64) -> Result<Image> {
    let has = |flag| header.flags.get(LE) & flag != 0;
    let variant = [Variant::Specific, Variant::Family]
        .into_iter()
        .find(|&variant| has(variant_flag(variant)));
    let target = target_of(header.target.get(LE), variant.unwrap_or(Variant::Plain))?;
    let mut image = Image::plain(kind, ImageTarget::Cuda(target), size);
    image.compression = [(flag::LZ4, Codec::Lz4), (flag::ZSTD, Codec::Zstd)]
        .into_iter()
        .find_map(|(flag, method)| has(flag).then_some(method));
    if image.compression.is_some() {
        image.unpacked_size = header.uncompressed_size.get(LE);
        limits::check_size("an unpacked image", image.unpacked_size, limits::IMAGE)?;
    }
    let version = PtxVersion::new(header.major.get(LE).into(), header.minor.get(LE).into());
    image.ptx_version = (kind == ImageKind::Ptx).then_some(version);
    Ok(image)
}

fn open(
    fatbin: &mut Fatbin,
    image: &mut Image,
    payload: Region,
    scan: &mut Scan,
) -> Result<Definitions> {
    let plain = match image.compression {
        Some(method) => scan.unpacker.unpack(method, payload, image.unpacked_size)?,
        None => payload,
    };
    if image.kind == ImageKind::Ptx {
        return Ok(ptx::parse(&plain.bytes()?)?.defined);
    }
    let cubin = Cubin::parse(plain)?;
    image.toolkit = cubin.toolkit();
    fatbin.relocatable |= cubin.is_relocatable();
    cubin.definitions()
}
