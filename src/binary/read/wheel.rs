//! The members of a wheel. Readers seek, so those that may hold code go to a temporary file.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use zip::ZipArchive;

use super::errors::damaged;
use super::limits::{self, UnpackBudget};
use super::region::{Region, RegionCursor};
use super::sniff::Provenance;
use crate::binary::BinaryKind;
use crate::error::{Error, Result};

const WRITE_BUFFER: usize = 256 << 10;

/// A Python wheel, opened as a zip archive.
pub struct Wheel<'a>(ZipArchive<BufReader<RegionCursor<'a>>>);

/// A member of a wheel, unpacked to a temporary file.
pub struct ExtractedMember {
    pub kind: BinaryKind,
    /// The temporary file. It has no name on disk, so nothing is left behind however the process
    /// ends.
    pub file: File,
    pub size: u64,
}

impl<'a> Wheel<'a> {
    pub fn open(region: Region<'a>) -> Result<Self> {
        let archive = ZipArchive::new(BufReader::new(region.cursor()));
        archive.map(Self).map_err(unreadable)
    }

    /// The members' names, by their index.
    pub fn names(&self) -> Vec<String> {
        let names = self.0.file_names_raw();
        names
            .map(|name| String::from_utf8_lossy(name).into_owned())
            .collect()
    }

    /// A member's size, and the bytes that it takes in the wheel.
    pub fn sizes(&mut self, index: usize) -> Result<(u64, u64)> {
        let member = self.0.by_index_raw(index).map_err(unreadable)?;
        Ok((member.size(), member.compressed_size()))
    }

    /// Unpacks a member into `directory`, unless its first bytes show it to be foreign.
    pub fn extract(
        &mut self,
        index: usize,
        budget: &mut UnpackBudget,
        directory: &Path,
    ) -> Result<Option<ExtractedMember>> {
        let mut member = self.0.by_index(index).map_err(unreadable)?;
        let (name, size) = (member.name_raw().to_owned(), member.size());
        let provenance = Provenance::Discovered(&name);
        let mut head = Vec::new();
        let mut start = member.by_ref().take(provenance.head_size());
        start.read_to_end(&mut head).map_err(unreadable)?;
        let Some(kind) = provenance.kind(&head) else {
            return Ok(None);
        };
        limits::check_size("an unpacked member", size, limits::MAX_MEMBER_BYTES)?;
        budget.spend(size)?;
        // One byte more than it should have: the checksum is tested only at the very end.
        let content = head.chain(member).take(size + 1);
        let (file, written) = spill(content, directory).map_err(|error| {
            Error::new(format!(
                "cannot be unpacked into {}: {error}",
                directory.display()
            ))
            .fix("check that the wheel is not damaged, and that TMPDIR has room")
        })?;
        if written != size {
            return Err(damaged("it does not unpack to the size that it states"));
        }
        Ok(Some(ExtractedMember { kind, file, size }))
    }
}

fn spill(mut content: impl Read, directory: &Path) -> io::Result<(File, u64)> {
    let mut writer = BufWriter::with_capacity(WRITE_BUFFER, tempfile::tempfile_in(directory)?);
    let written = io::copy(&mut content, &mut writer)?;
    writer.flush()?;
    Ok((writer.into_inner()?, written))
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    damaged(format!("it is cut short, or no valid zip file ({error})"))
}
