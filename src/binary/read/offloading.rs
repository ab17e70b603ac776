//! LLVM's offload binaries: images, each described by a map of strings.

use bstr::ByteSlice;
use object::LittleEndian as LE;
use object::endian::{U32, U64};

use super::elf::until_nul;
use super::errors::{damaged, unknown_version};
use super::region::Region;
use super::state::ReadState;
use super::{cubin, fatbin, hip, limits, ptx, sniff};
use crate::binary::model::Unreadable;
use crate::binary::{BinaryKind, Fatbin, Image, ImageKind, ImageTarget};
use crate::error::Result;

const MAGIC: u32 = 0xAD10_FF10;
/// The size of the five numbers that describe an image.
const ENTRY_SIZE: u64 = 40;
/// How many bytes of a key or a value are read. Those that matter here are shorter.
const STRING_LIMIT: u64 = 128;
/// How many keys of a map are read. A real one has a handful.
const KEY_LIMIT: u64 = 64;
const WHAT: &str = "an offload binary";

/// Reads a section's row of offload binaries: the targets of one unit.
pub fn read_all(row: Region, state: &mut ReadState) -> Result<Fatbin> {
    let mut fatbin = Fatbin::default();
    row.each_in_row(|rest| {
        let [magic, version] = rest.record::<[U32<LE>; 2]>(WHAT, 0)?.map(|n| n.get(LE));
        if magic != MAGIC {
            return Err(damaged("an offload binary has no valid header"));
        }
        let [size, entries, count] = rest.numbers(WHAT, 8)?;
        // Version 1 has one image, and the entry's size for a count. Version 2 adds each value's
        // length to the map.
        let (count, pair_size) = match version {
            1 => (1, 16),
            2 => (count, 24),
            _ => return Err(unknown_version(WHAT, version)),
        };
        let binary = rest.part(WHAT, 0, size)?;
        let mut sizes = 0_u64;
        let entries = binary.part(WHAT, entries, count.saturating_mul(ENTRY_SIZE))?;
        entries.each_record(|entry: &[U64<LE>; 5]| {
            let [_kinds, map, keys, offset, length] = entry.map(|number| number.get(LE));
            sizes = sizes.saturating_add(length);
            limits::check_disjoint("images", [sizes].into_iter(), size)?;
            let pairs = (0..keys.min(KEY_LIMIT))
                .map(|at| binary.numbers(WHAT, map.saturating_add(at * pair_size)));
            let map = StringMap {
                binary,
                pairs: pairs.collect::<Result<_>>()?,
            };
            add(&mut fatbin, &map, binary.part(WHAT, offset, length)?, state)
        })?;
        Ok(size.max(1))
    })?;
    Ok(fatbin)
}

fn add(fatbin: &mut Fatbin, map: &StringMap, payload: Region, state: &mut ReadState) -> Result<()> {
    let (arch, triple) = (map.lookup("arch")?, map.lookup("triple")?);
    if triple.starts_with("amdgcn") || triple.starts_with("amdgpu") {
        return hip::add_entry(fatbin, arch.as_bytes(), payload, state.open_images);
    }
    // OpenMP also offloads to other devices, and to the host.
    let Ok(target) = arch.parse() else {
        state.unreadable.extend(
            triple
                .starts_with("nvptx")
                .then_some(Unreadable::Target(arch)),
        );
        return Ok(());
    };
    match sniff::image(&payload.head(sniff::TEXT_HEAD).bytes()?) {
        Some(BinaryKind::Cubin) => cubin::add(fatbin, payload),
        Some(BinaryKind::Ptx) => ptx::add(fatbin, payload),
        Some(BinaryKind::Fatbin) => fatbin::add(fatbin, payload, state).map(drop),
        _ => {
            let bitcode = Image::plain(ImageKind::LtoIr, ImageTarget::Cuda(target), payload.len());
            fatbin.push(bitcode, None);
            Ok(())
        }
    }
}

/// The keys and values that describe one image, such as `arch` and `triple`.
struct StringMap<'a> {
    binary: Region<'a>,
    /// The offsets in `binary` of each key and its value.
    pairs: Vec<[u64; 2]>,
}

impl StringMap<'_> {
    fn lookup(&self, key: &str) -> Result<String> {
        let string = |offset: u64| -> Result<String> {
            let bytes = self.binary.skip(offset).head(STRING_LIMIT).bytes()?;
            Ok(until_nul(&bytes).to_str_lossy().into_owned())
        };
        for &[name, value] in &self.pairs {
            if string(name)? == key {
                return string(value);
            }
        }
        Ok(String::new())
    }
}
