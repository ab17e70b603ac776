//! LLVM's offload binaries: one image each, described by a map of strings.

use bstr::ByteSlice;
use object::LittleEndian as LE;
use object::endian::{U32, U64};

use super::elf::until_nul;
use super::region::Region;
use super::{Scan, cubin, damaged, fatbin, hip, ptx, sniff, unknown_version};
use crate::binary::{Fatbin, FileKind, Image, ImageKind, ImageTarget};
use crate::error::Result;

const MAGIC: u32 = 0xAD10_FF10;
const VERSION: u32 = 1;
/// Longer than the keys and values that matter here.
const STRING_LIMIT: u64 = 128;
/// The map has a handful of keys.
const KEY_LIMIT: u64 = 64;
const WHAT: &str = "an offload binary";

/// Reads a section's row of offload binaries: the targets of one unit.
pub fn read_all(row: Region, scan: &mut Scan) -> Result<Fatbin> {
    let mut fatbin = Fatbin::default();
    row.each_in_row(|rest| {
        let [magic, version] = rest.record::<[U32<LE>; 2]>(WHAT, 0)?.map(|n| n.get(LE));
        if magic != MAGIC {
            return Err(damaged("an offload binary has no valid header"));
        }
        if version != VERSION {
            return Err(unknown_version(WHAT, version));
        }
        let [size, entry] = rest.numbers(WHAT, 8)?;
        add(&mut fatbin, rest.part(WHAT, 0, size)?, entry, scan)?;
        Ok(size)
    })?;
    Ok(fatbin)
}

fn add(fatbin: &mut Fatbin, binary: Region, entry: u64, scan: &mut Scan) -> Result<()> {
    let [_kinds, map, keys, offset, size] = binary.numbers(WHAT, entry)?;
    let payload = binary.part(WHAT, offset, size)?;
    let map = binary.part(WHAT, map, keys.min(KEY_LIMIT) * 16)?;
    let arch = lookup(binary, map, "arch")?;
    if lookup(binary, map, "triple")?.starts_with("amdgcn") {
        return hip::add_entry(fatbin, arch.as_bytes(), payload, scan.open_images);
    }
    // OpenMP also offloads to other devices, and to the host.
    let Ok(target) = arch.parse() else {
        return Ok(());
    };
    match sniff::image(&payload.head(sniff::TEXT_HEAD).bytes()?) {
        Some(FileKind::Cubin) => cubin::add(fatbin, payload),
        Some(FileKind::Ptx) => ptx::add(fatbin, payload),
        Some(FileKind::Fatbin) => fatbin::add(fatbin, payload, scan).map(drop),
        _ => {
            let bitcode = Image::plain(ImageKind::LtoIr, ImageTarget::Cuda(target), size);
            fatbin.push(bitcode, None);
            Ok(())
        }
    }
}

/// `map` holds pairs of offsets into `binary`, of a key and its value.
fn lookup(binary: Region, map: Region, key: &str) -> Result<String> {
    let string = |offset: U64<LE>| -> Result<String> {
        let bytes = binary.skip(offset.get(LE)).head(STRING_LIMIT).bytes()?;
        Ok(until_nul(&bytes).to_str_lossy().into_owned())
    };
    let mut found = String::new();
    map.each_record(|&[name, value]: &[U64<LE>; 2]| {
        if string(name)? == key {
            found = string(value)?;
        }
        Ok(())
    })?;
    Ok(found)
}
