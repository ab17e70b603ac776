//! The fatbin writer, for toolkits that have no fatbinary. Uncompressed, its output is fatbinary's.

use bstr::ByteSlice;
use object::LittleEndian as LE;
use object::endian::{U16, U32, U64};
use object::pod::bytes_of;
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection};

use super::stored_ptx::{self, CommentStyle};
use crate::binary::format::{
    ALIGNMENT, ENTRY_VERSION, EntryHeader, FATBIN_MAGIC, FATBIN_VERSION, FatbinHeader, ImageKind,
    flag, variant_flag,
};
use crate::cuda::{PtxVersion, Release, Target};
use crate::error::{Error, Result};

/// The first release with the later of two layouts: the name before the options, which are
/// always located, and PTX comments emptied rather than dropped.
const LATER_LAYOUT: Release = Release::new(12, 8);
/// Where an ELF header has the version of its ABI.
const ELF_ABI_VERSION: usize = 8;
/// The size of the (offset, length) pair that locates an entry's options.
const LOCATOR_SIZE: usize = 8;

/// Which images are compressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Compression {
    None,
    Ptx,
    All,
}

/// All of a fatbin but the contents of its images.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct FatbinSpec {
    pub images: Vec<(ImageKind, Target)>,
    /// The toolkit whose layout is written, since its drivers are the ones that must read it.
    pub release: Release,
    pub compression: Compression,
    pub debug: bool,
    /// The name of the source file. Empty without debug or line information.
    pub source_name: Vec<u8>,
    /// What the driver passes to ptxas when it compiles the PTX.
    pub ptxas_options: Vec<u8>,
}

/// The parts of a fatbin entry that differ between a cubin and PTX.
struct EntryBody {
    payload: Vec<u8>,
    major: u16,
    minor: u16,
    flags: u64,
    options: Option<EntryOptions>,
}

/// The options of a fatbin entry: text, and after its NUL a cubin's compatibility records. The
/// locator has the length of one of the two.
struct EntryOptions {
    bytes: Vec<u8>,
    length: usize,
}

impl FatbinSpec {
    /// A fatbin with no images. The host side is compiled against it, so that it need not wait for
    /// the device side.
    pub const EMPTY: Self = Self {
        images: Vec::new(),
        release: LATER_LAYOUT,
        compression: Compression::None,
        debug: false,
        source_name: Vec::new(),
        ptxas_options: Vec::new(),
    };

    /// The fatbin of `contents`, which holds one file for each of the images.
    pub fn write(&self, contents: &[Vec<u8>]) -> Result<Vec<u8>> {
        let mut entries = Vec::new();
        for (&(kind, target), content) in self.images.iter().zip(contents) {
            let entry = self.entry(kind, target, content);
            entries
                .extend(entry.map_err(|error| error.within(format!("the {kind} for {target}")))?);
        }
        let header = FatbinHeader {
            magic: U32::new(LE, FATBIN_MAGIC),
            version: U16::new(LE, FATBIN_VERSION),
            header_size: U16::new(LE, size_of::<FatbinHeader>() as u16),
            size: U64::new(LE, entries.len() as u64),
        };
        Ok([bytes_of(&header), &entries].concat())
    }

    fn entry(&self, kind: ImageKind, target: Target, content: &[u8]) -> Result<Vec<u8>> {
        let (body, compress) = match kind {
            ImageKind::Ptx => (self.ptx(content)?, self.compression != Compression::None),
            ImageKind::Cubin => (cubin(content)?, self.compression == Compression::All),
            ImageKind::LtoIr | ImageKind::Hip => {
                return Err(Error::new("only fatbinary can store it"));
            }
        };
        let mut flags = flag::BITS_64 | flag::LINUX | variant_flag(target.variant) | body.flags;
        if self.debug {
            flags |= flag::DEBUG;
        }
        let mut header = EntryHeader {
            kind: U16::new(LE, kind.code().unwrap_or_default()),
            version: U16::new(LE, ENTRY_VERSION),
            major: U16::new(LE, body.major),
            minor: U16::new(LE, body.minor),
            target: U32::new(LE, target.number.into()),
            ..EntryHeader::default()
        };
        let mut entry = vec![0; size_of::<EntryHeader>()];
        if self.release >= LATER_LAYOUT {
            self.push_name(&mut entry, &mut header)?;
            self.push_options(&mut entry, &mut header, body.options)?;
        } else {
            self.push_options(&mut entry, &mut header, body.options)?;
            self.push_name(&mut entry, &mut header)?;
        }
        let header_size = entry.len();
        if compress {
            let block = lz4_flex::block::compress(&body.payload);
            flags |= flag::LZ4;
            header.compressed_size = field(block.len())?;
            header.uncompressed_size = U64::new(LE, body.payload.len() as u64);
            push_padded(&mut entry, &block);
        } else {
            push_padded(&mut entry, &body.payload);
        }
        header.flags = U64::new(LE, flags);
        header.header_size = field(header_size)?;
        header.payload_size = U64::new(LE, (entry.len() - header_size) as u64);
        entry[..size_of::<EntryHeader>()].copy_from_slice(bytes_of(&header));
        Ok(entry)
    }

    fn ptx(&self, text: &[u8]) -> Result<EntryBody> {
        let comments = if self.release >= LATER_LAYOUT {
            CommentStyle::Emptied
        } else {
            CommentStyle::Dropped
        };
        let version: PtxVersion = text
            .lines()
            .find_map(|line| line.trim().strip_prefix(b".version")?.fields().next())
            .ok_or_else(|| Error::new("it has no .version line"))?
            .to_str_lossy()
            .parse()?;
        Ok(EntryBody {
            payload: stored_ptx::minify(text, comments),
            major: version.major as u16,
            minor: version.minor as u16,
            flags: 0,
            options: Some(EntryOptions {
                bytes: [&self.ptxas_options[..], b"\0"].concat(),
                length: self.ptxas_options.len(),
            }),
        })
    }

    fn push_name(&self, entry: &mut Vec<u8>, header: &mut EntryHeader) -> Result<()> {
        if !self.source_name.is_empty() {
            header.name_offset = field(entry.len())?;
            header.name_length = field(self.source_name.len())?;
            push_padded(entry, &[&self.source_name[..], b"\0"].concat());
        }
        Ok(())
    }

    fn push_options(
        &self,
        entry: &mut Vec<u8>,
        header: &mut EntryHeader,
        options: Option<EntryOptions>,
    ) -> Result<()> {
        let Some(EntryOptions { bytes, length }) = options else {
            return Ok(());
        };
        header.options_offset = field(entry.len())?;
        if length == 0 && self.release < LATER_LAYOUT {
            entry.extend([0; LOCATOR_SIZE]);
        } else {
            entry.extend(bytes_of(&[
                field(entry.len() + LOCATOR_SIZE)?,
                field(length)?,
            ]));
            push_padded(entry, &bytes);
        }
        Ok(())
    }
}

fn cubin(elf: &[u8]) -> Result<EntryBody> {
    let unreadable = |error| Error::new(format!("it is not a cubin: {error}"));
    let file = ElfFile64::<LE>::parse(elf).map_err(unreadable)?;
    let records = file.section_by_name(".nv.compat");
    let records = records.map(|section| section.data()).transpose();
    let options = records.map_err(unreadable)?.map(|records| EntryOptions {
        bytes: [b"\0", records].concat(),
        length: records.len(),
    });
    Ok(EntryBody {
        payload: elf.to_vec(),
        major: 1,
        minor: elf[ELF_ABI_VERSION].into(),
        flags: options.as_ref().map_or(0, |_| flag::COMPATIBILITY_RECORDS),
        options,
    })
}

fn field(size: usize) -> Result<U32<LE>> {
    u32::try_from(size)
        .map(|size| U32::new(LE, size))
        .map_err(|_| Error::new("it is larger than 4 GiB, which a fatbin cannot hold"))
}

fn push_padded(entry: &mut Vec<u8>, bytes: &[u8]) {
    entry.extend(bytes);
    entry.resize(entry.len().next_multiple_of(ALIGNMENT), 0);
}
