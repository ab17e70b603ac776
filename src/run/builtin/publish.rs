//! Putting a finished file in place, whole or not at all.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::error::{Error, Result};
use crate::run::cleanup::Pending;

pub fn publish(staged: &Path, destination: &Path) -> Result<()> {
    // Some flags make a tool write nothing and succeed, as -Xcompiler -fsyntax-only does.
    if !staged.exists() {
        return Ok(());
    }
    let mut source = fs_err::File::open(staged)?.into_file();
    let written = match replace(&mut source, destination) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied && destination.exists() => {
            write_through(&mut source, destination)
        }
        written => written,
    };
    written.map_err(|error| match error.kind() {
        io::ErrorKind::IsADirectory => Error::cannot_write(destination, &error)
            .fix("name a file with -o, or a directory with -odir"),
        _ => Error::cannot_write(destination, &error),
    })
}

/// A copy, not a link: it gets the directory's group and default permissions, and a fresh mtime.
fn replace(source: &mut File, destination: &Path) -> io::Result<()> {
    // `/dev/stdout` may lead to a plain file.
    let is_descriptor = destination.is_symlink()
        && (destination.starts_with("/dev") || destination.starts_with("/proc"));
    if is_descriptor || destination.metadata().is_ok_and(|meta| !meta.is_file()) {
        return write_through(source, destination);
    }
    // The assembler and the linker replace a link; the tools that write text follow it.
    let mut magic = [0; 4];
    let is_text = source.read_exact_at(&mut magic, 0).is_err() || magic != object::elf::ELFMAG;
    let followed = (is_text && destination.is_symlink())
        .then(|| destination.canonicalize().ok())
        .flatten();
    let destination = followed.as_deref().unwrap_or(destination);
    let mut builder = tempfile::Builder::new();
    builder
        .prefix(".cudrive-")
        .permissions(source.metadata()?.permissions());
    let (mut draft, _pending) =
        Pending::make(|| builder.tempfile_in(destination.with_file_name(".")))?;
    io::copy(source, draft.as_file_mut())?;
    draft
        .persist(destination)
        .map(drop)
        .map_err(|error| error.error)
}

/// For a device or a pipe, and for a file in a directory that takes no new one.
fn write_through(source: &mut File, destination: &Path) -> io::Result<()> {
    io::Seek::rewind(source)?;
    match io::copy(source, &mut File::create(destination)?) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => Ok(()),
    }
}
