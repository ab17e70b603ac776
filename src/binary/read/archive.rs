//! The members of a static library.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use object::ReadCache;
use object::read::archive::ArchiveFile;

use super::errors::{damaged, truncated};
use super::region::Region;
use crate::error::{Error, Result};

/// One file inside a static library.
pub struct ArchiveMember<'a> {
    pub name: PathBuf,
    /// Its bytes. `None` in a thin archive, where the name is a path from the archive's directory.
    pub data: Option<Region<'a>>,
}

pub fn each_member<'a>(
    region: Region<'a>,
    mut visit: impl FnMut(ArchiveMember<'a>) -> Result<()>,
) -> Result<()> {
    let cache = ReadCache::new(region.cursor());
    let archive = ArchiveFile::parse(&cache).map_err(unreadable)?;
    // An archive that is cut between two members looks whole, but for its index.
    for symbol in archive.symbols().map_err(unreadable)?.into_iter().flatten() {
        if symbol.map_err(unreadable)?.offset().0 >= region.len() {
            return Err(truncated("the list of members"));
        }
    }
    for member in archive.members() {
        let member = member.map_err(|error| {
            if archive.is_thin() {
                nested(error)
            } else {
                unreadable(error)
            }
        })?;
        let name = PathBuf::from(OsStr::from_bytes(member.name()));
        let (offset, size) = member.file_range();
        let what = format!("member {}", name.display());
        let data = (!member.is_thin()).then(|| region.part(&what, offset, size));
        visit(ArchiveMember {
            name,
            data: data.transpose()?,
        })?;
    }
    Ok(())
}

fn unreadable(error: object::Error) -> Error {
    damaged(format!("it is cut short, or no valid archive ({error})"))
}

/// The error for a thin archive's member that lies in another archive. GNU ar names such a member
/// by two offsets, which `object` does not read.
fn nested(error: object::Error) -> Error {
    Error::new(format!(
        "the thin archive takes members from another archive, or is damaged ({error})"
    ))
    .fix("inspect the archives and objects that it was made from")
}
