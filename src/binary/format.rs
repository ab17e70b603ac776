//! The fatbin format and the host sections that hold it, shared by readers and writers.
//!
//! A fatbin is a header and then entries; an entry is a header and then one image. All numbers
//! are little-endian.

use std::fmt;

use object::LittleEndian as LE;
use object::endian::{U16, U32, U64};
use object::pod::Pod;
use serde::Serialize;

use crate::cuda::Variant;

pub const FATBIN_MAGIC: u32 = 0xBA55_ED50;
pub const FATBIN_VERSION: u16 = 1;
pub const ENTRY_VERSION: u16 = 0x0101;
/// The kind of an entry that `--concat` makes of several images, which are compressed as one.
pub const CONCATENATED: u16 = 0x100;
/// The multiple of bytes at which fatbins, entry headers and payloads start.
pub const ALIGNMENT: usize = 8;

/// Names of a host object's sections.
pub mod section {
    /// Loadable fatbins: of a whole-program object, or of a device link.
    pub const FATBIN: &str = ".nv_fatbin";
    /// Fatbins of `-rdc` objects, which load nowhere until they are device-linked.
    pub const RELOCATABLE_FATBIN: &str = "__nv_relfatbin";
    /// The wrappers by which fatbins are registered.
    pub const WRAPPERS: &str = ".nvFatBinSegment";
    /// Module ids, each ended by NUL.
    pub const MODULE_ID: &str = "__nv_module_id";
    pub const HIP_FATBIN: &str = ".hip_fatbin";
    /// Where clang's new offload driver keeps the device code of `-fgpu-rdc` objects.
    pub const LLVM_OFFLOADING: &str = ".llvm.offloading";
}

/// Bits of [`EntryHeader::flags`].
pub mod flag {
    pub const BITS_64: u64 = 0x1;
    pub const DEBUG: u64 = 0x2;
    pub const LINUX: u64 = 0x10;
    /// The payload is one raw LZ4 block.
    pub const LZ4: u64 = 0x2000;
    /// The payload is a zstd frame.
    pub const ZSTD: u64 = 0x8000;
    /// The target ends in `a`.
    pub const SPECIFIC: u64 = 0x10_0000;
    /// The target ends in `f`.
    pub const FAMILY: u64 = 0x20_0000;
    /// The options of this cubin hold a copy of its `.nv.compat` section.
    pub const COMPATIBILITY_RECORDS: u64 = 0x100_0000;
}

/// What an image holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ImageKind {
    Cubin,
    Ptx,
    LtoIr,
    /// An AMD code object. It comes in bundles, never in a fatbin.
    Hip,
}

impl ImageKind {
    /// The value of [`EntryHeader::kind`].
    pub fn code(self) -> Option<u16> {
        match self {
            Self::Ptx => Some(1),
            Self::Cubin => Some(2),
            Self::LtoIr => Some(8),
            Self::Hip => None,
        }
    }

    pub fn from_code(code: u16) -> Option<Self> {
        [Self::Cubin, Self::Ptx, Self::LtoIr]
            .into_iter()
            .find(|kind| kind.code() == Some(code))
    }
}

impl fmt::Display for ImageKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cubin => "cubin",
            Self::Ptx => "PTX",
            Self::LtoIr => "LTO IR",
            Self::Hip => "HIP",
        })
    }
}

/// The flag that marks a target's variant.
pub fn variant_flag(variant: Variant) -> u64 {
    match variant {
        Variant::Plain => 0,
        Variant::Specific => flag::SPECIFIC,
        Variant::Family => flag::FAMILY,
    }
}

/// The start of a fatbin, before its entries.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct FatbinHeader {
    pub magic: U32<LE>,
    pub version: U16<LE>,
    pub header_size: U16<LE>,
    /// The size of all entries.
    pub size: U64<LE>,
}

/// The fixed start of an entry's header. Offsets count from the entry.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct EntryHeader {
    pub kind: U16<LE>,
    pub version: U16<LE>,
    /// Where the payload starts. Options and the source's name may come before it.
    pub header_size: U32<LE>,
    /// The payload's size, with padding.
    pub payload_size: U64<LE>,
    /// The size of a compressed payload, without padding; 0 for a plain one.
    pub compressed_size: U32<LE>,
    /// 0, or where an (offset, length) pair of `u32` locates the options.
    pub options_offset: U32<LE>,
    /// With `major`, the PTX version; for a cubin, 1.7 or 1.8 after its ELF ABI.
    pub minor: U16<LE>,
    pub major: U16<LE>,
    /// The compute capability: 90 for sm_90 and sm_90a alike.
    pub target: U32<LE>,
    pub name_offset: U32<LE>,
    pub name_length: U32<LE>,
    pub flags: U64<LE>,
    pub reserved: U64<LE>,
    /// The size that a compressed payload unpacks to; 0 for a plain one.
    pub uncompressed_size: U64<LE>,
}

// SAFETY: it is `repr(C)` and made of byte arrays, so it has no padding and no invalid value.
unsafe impl Pod for FatbinHeader {}
// SAFETY: as above.
unsafe impl Pod for EntryHeader {}
