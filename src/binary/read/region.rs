//! A range of a file or a buffer, read on demand so that memory does not grow with the file.

use std::borrow::Cow;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;

use object::LittleEndian as LE;
use object::endian::U64;
use object::pod::{self, Pod};

use super::errors::{damaged, truncated};
use super::limits;
use crate::error::Result;

/// Where a region's bytes are.
#[derive(Debug, Clone, Copy)]
enum Backing<'a> {
    File(&'a std::fs::File),
    Memory(&'a [u8]),
}

/// A range of bytes in a file or a buffer. Every read is checked against the range, so no offset
/// from a file can lead outside it.
#[derive(Debug, Clone, Copy)]
pub struct Region<'a> {
    backing: Backing<'a>,
    start: u64,
    len: u64,
}

impl<'a> Region<'a> {
    pub fn of_file(file: &'a std::fs::File, len: u64) -> Self {
        Self {
            backing: Backing::File(file),
            start: 0,
            len,
        }
    }

    pub fn of_bytes(bytes: &'a [u8]) -> Self {
        Self {
            backing: Backing::Memory(bytes),
            start: 0,
            len: bytes.len() as u64,
        }
    }

    pub fn len(self) -> u64 {
        self.len
    }

    /// How far into `whole`, of which it is a part, it starts.
    pub fn offset_in(self, whole: Self) -> u64 {
        self.start - whole.start
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The `len` bytes at `offset`, or an error that says that `what` is cut short.
    pub fn part(self, what: &str, offset: u64, len: u64) -> Result<Self> {
        if offset.checked_add(len).is_none_or(|end| end > self.len) {
            return Err(truncated(what));
        }
        Ok(Self {
            start: self.start + offset,
            len,
            ..self
        })
    }

    /// The first `len` bytes, or all if there are fewer.
    pub fn head(self, len: u64) -> Self {
        Self {
            len: len.min(self.len),
            ..self
        }
    }

    /// All but the first `len` bytes.
    pub fn skip(self, len: u64) -> Self {
        let len = len.min(self.len);
        Self {
            start: self.start + len,
            len: self.len - len,
            ..self
        }
    }

    /// Visits what a linker has put in a row, with zeros between for alignment. `read` gets the
    /// rest of the row, and returns the size of the item that it starts with.
    pub fn each_in_row(self, mut read: impl FnMut(Self) -> Result<u64>) -> Result<()> {
        let mut rest = self.skip_padding()?;
        while !rest.is_empty() {
            rest = rest.skip(read(rest)?).skip_padding()?;
        }
        Ok(())
    }

    fn skip_padding(mut self) -> Result<Self> {
        const STEP: u64 = 256;
        while !self.is_empty() {
            let chunk = self.head(STEP).bytes()?;
            if let Some(zeros) = chunk.iter().position(|&byte| byte != 0) {
                return Ok(self.skip(zeros as u64));
            }
            self = self.skip(STEP);
        }
        Ok(self)
    }

    pub fn bytes(self) -> Result<Cow<'a, [u8]>> {
        limits::check_size("an image or table", self.len, limits::MAX_IMAGE_BYTES)?;
        match self.backing {
            Backing::Memory(bytes) => Ok(bytes[self.start as usize..][..self.len as usize].into()),
            Backing::File(_) => {
                let mut bytes = vec![0; self.len as usize];
                self.fill(&mut bytes)?;
                Ok(bytes.into())
            }
        }
    }

    /// The fixed-size record at `offset`.
    pub fn record<T: Pod>(self, what: &str, offset: u64) -> Result<T> {
        let bytes = self.part(what, offset, size_of::<T>() as u64)?.bytes()?;
        let (record, _) = pod::from_bytes::<T>(&bytes).map_err(|()| truncated(what))?;
        Ok(*record)
    }

    /// The 64-bit numbers at `offset`.
    pub fn numbers<const N: usize>(self, what: &str, offset: u64) -> Result<[u64; N]> {
        Ok(self
            .record::<[U64<LE>; N]>(what, offset)?
            .map(|n| n.get(LE)))
    }

    /// Visits the region as a table of records, a piece at a time.
    pub fn each_record<T: Pod>(mut self, mut visit: impl FnMut(&T) -> Result<()>) -> Result<()> {
        let step = 4096 * size_of::<T>() as u64;
        while !self.is_empty() {
            let bytes = self.head(step).bytes()?;
            let records = pod::slice_from_all_bytes(&bytes)
                .map_err(|()| damaged("a table ends inside one of its entries"))?;
            records.iter().try_for_each(&mut visit)?;
            self = self.skip(step);
        }
        Ok(())
    }

    /// The region as a stream, for libraries that want one.
    pub fn cursor(self) -> RegionCursor<'a> {
        RegionCursor {
            region: self,
            position: 0,
        }
    }

    /// Reads the region's first bytes into `buffer`, which must be no longer than the region.
    fn fill(self, buffer: &mut [u8]) -> io::Result<()> {
        match self.backing {
            Backing::File(file) => file.read_exact_at(buffer, self.start),
            Backing::Memory(bytes) => (&bytes[self.start as usize..]).read_exact(buffer),
        }
    }
}

/// A region as a stream that can be read and sought in.
#[derive(Debug)]
pub struct RegionCursor<'a> {
    region: Region<'a>,
    position: u64,
}

impl Read for RegionCursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let next = self.region.skip(self.position).head(buffer.len() as u64);
        next.fill(&mut buffer[..next.len as usize])?;
        self.position += next.len;
        Ok(next.len as usize)
    }
}

impl Seek for RegionCursor<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.region.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
