//! Decompression into one buffer that every image reuses.

use std::io::{self, BufReader, Read, Seek};

use super::errors::damaged;
use super::limits::{self, UnpackBudget};
use super::region::Region;
use crate::binary::Codec;
use crate::error::{Error, Result};

/// The most bytes that one byte of an LZ4 block stands for.
const LZ4_EXPANSION: usize = 255;

/// Decompresses the images of a file, within its budget.
#[derive(Default)]
pub struct Unpacker {
    pub budget: UnpackBudget,
    zstd: zstd::bulk::Decompressor<'static>,
    buffer: Vec<u8>,
}

impl Unpacker {
    /// Unpacks `packed`, which must come to exactly `size` bytes.
    pub fn unpack(&mut self, method: Codec, packed: Region, size: u64) -> Result<Region<'_>> {
        limits::check_size("an unpacked image", size, limits::MAX_IMAGE_BYTES)?;
        self.budget.spend(size)?;
        let (packed, size) = (packed.bytes()?, size as usize);
        self.buffer.clear();
        self.buffer.try_reserve_exact(size).map_err(Error::new)?;
        let written = match method {
            Codec::Zstd => self
                .zstd
                .decompress_to_buffer(&packed, &mut self.buffer)
                .ok(),
            Codec::Lz4 => self.lz4(&packed, size),
            Codec::Zlib => self.zlib(&packed, size),
        };
        if written != Some(size) {
            return Err(damaged(format!(
                "its {method} data does not unpack to the {size} bytes that it states"
            )));
        }
        Ok(Region::of_bytes(&self.buffer))
    }

    /// The length of the zlib or zstd stream that `region` starts with, and that holds `size` bytes.
    pub fn measure(&mut self, method: Codec, region: Region, size: u64) -> Result<u64> {
        limits::check_size("an unpacked image", size, limits::MAX_IMAGE_BYTES)?;
        self.budget.spend(size)?;
        let mut packed = BufReader::new(region.cursor());
        let stream: Box<dyn Read> = match method {
            Codec::Zstd => Box::new(zstd::Decoder::with_buffer(&mut packed)?.single_frame()),
            _ => Box::new(flate2::bufread::ZlibDecoder::new(&mut packed)),
        };
        io::copy(&mut stream.take(size + 1), &mut io::sink())
            .map_err(|error| damaged(format!("its {method} data does not unpack ({error})")))?;
        Ok(packed.stream_position()?)
    }

    fn lz4(&mut self, packed: &[u8], size: usize) -> Option<usize> {
        // The buffer has to be filled first, which a false size must not make costly.
        self.buffer
            .resize(size.min(packed.len() * LZ4_EXPANSION), 0);
        lz4_flex::block::decompress_into(packed, &mut self.buffer).ok()
    }

    fn zlib(&mut self, packed: &[u8], size: usize) -> Option<usize> {
        let mut stream = flate2::bufread::ZlibDecoder::new(packed).take(size as u64 + 1);
        stream.read_to_end(&mut self.buffer).ok()
    }
}
