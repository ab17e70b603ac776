//! Putting a finished file in place, whole or not at all.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::draft::Draft;
use crate::error::{Error, Result};
use crate::plan::Overwrite;

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

pub fn publish(staged: &Path, destination: &Path, overwrite: Overwrite) -> Result<()> {
    // Some flags make a tool write nothing and succeed, as -Xcompiler -fsyntax-only does.
    if !staged.exists() {
        return Ok(());
    }
    let mut source = fs_err::File::open(staged)?.into_file();
    let written = match put(&mut source, destination, overwrite) {
        Err(error) if takes_no_new_file(&error) && destination.exists() => {
            write_in_place(&mut source, destination)
        }
        written => written,
    };
    written.map_err(|error| match error.kind() {
        io::ErrorKind::IsADirectory => Error::cannot_write(destination, &error)
            .fix("name a file with -o, or a directory with -odir"),
        _ => Error::cannot_write(destination, &error),
    })
}

/// The directory is closed, or the old file is mounted into it.
fn takes_no_new_file(error: &io::Error) -> bool {
    use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    matches!(
        error.kind(),
        PermissionDenied | ReadOnlyFilesystem | ResourceBusy
    )
}

fn put(source: &mut File, destination: &Path, overwrite: Overwrite) -> io::Result<()> {
    let old = destination.metadata().ok();
    let target = end_of_links(destination);
    let (Some(target), true) = (target, old.as_ref().is_none_or(Metadata::is_file)) else {
        return write_in_place(source, destination);
    };
    let own_permissions = source.metadata()?.permissions();
    match old {
        None => Draft::beside(&target, own_permissions)?.finish(source),
        // binutils unlink an old output only if it has something in it.
        Some(old) if overwrite == Overwrite::Name && old.len() > 0 => {
            Draft::beside(destination, own_permissions)?.finish(source)
        }
        Some(old) if old.nlink() > 1 => write_in_place(source, destination),
        Some(old) => {
            // The tool itself would be refused a file that is read-only.
            rustix::fs::access(&target, rustix::fs::Access::WRITE_OK)?;
            let draft = Draft::beside(&target, own_permissions)?;
            if overwrite != Overwrite::Name {
                draft.set_permissions(old.permissions())?;
            }
            draft.finish(source)
        }
    }
}

/// The name that a chain of links ends in, whether or not it exists. `None` for a loop, and for a
/// way through `/proc`, where a link stands for an open file, as `/dev/stdout` does.
fn end_of_links(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = path.read_link() else {
            return Some(path);
        };
        let dir = path.with_file_name(".");
        if rustix::fs::statfs(&dir).is_ok_and(|fs| fs.f_type == rustix::fs::PROC_SUPER_MAGIC) {
            return None;
        }
        path = path.with_file_name(target);
    }
    None
}

/// For a device or a pipe, a file with other names, and a file in a directory that takes no new one.
fn write_in_place(source: &mut File, destination: &Path) -> io::Result<()> {
    io::Seek::rewind(source)?;
    let mut file = File::create(destination)?;
    match io::copy(source, &mut file) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            // Half a file must not pass for a whole one.
            let _ = file.set_len(0);
            Err(error)
        }
        _ => allow_running(source, &file),
    }
}

/// A linker makes its output executable, even an old file that it writes into.
fn allow_running(source: &File, file: &File) -> io::Result<()> {
    let (wanted, old) = (source.metadata()?.mode() & 0o111, file.metadata()?);
    if old.is_file() && old.mode() & wanted != wanted {
        // Another user's file stays as it is, as under ld.
        let _ = rustix::fs::fchmod(file, (old.mode() | wanted).into());
    }
    Ok(())
}
