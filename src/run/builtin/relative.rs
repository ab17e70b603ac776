//! Gives the sources in preprocessed text and in PTX their names under a base directory.

use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use crate::inputs::{NO_DATE, PtxSource};
use crate::plan::{Base, STEADY_CWD, escape_c, for_each_line, rename_in_markers};

pub fn text(text: &Path, copy: impl Write, base: &Base) -> io::Result<()> {
    rename_in_markers(fs_err::File::open(text)?, copy, |it| base.relative_name(it))
}

/// Copies PTX. Each source also gets a fixed date, or ptxas would look the file up and record its own.
/// `directory` is where the names that the command spells as relative count from.
pub fn ptx(ptx: &Path, copy: impl Write, base: &Base, directory: &Path) -> io::Result<()> {
    let mut copy = BufWriter::new(copy);
    for_each_line(fs_err::File::open(ptx)?, |line| {
        let (Some(source), Some((start, _))) = (PtxSource::of(line), line.split_once_str("\""))
        else {
            return copy.write_all(line);
        };
        let name = escape_c(&relative(
            source.path.as_os_str().as_bytes(),
            base,
            directory,
        ));
        copy.write_all(&[start, b"\"", &name, b"\"", NO_DATE.as_bytes(), b"\n"].concat())
    })?;
    copy.flush()
}

fn relative(path: &[u8], base: &Base, directory: &Path) -> Vec<u8> {
    let in_directory = |name: &[u8]| match directory.as_os_str().as_bytes() {
        [] => name.to_vec(),
        directory => [directory, b"/", name].concat(),
    };
    match path.strip_prefix(STEADY_CWD.as_bytes()) {
        Some([b'/', b'.', b'/', name @ ..]) => in_directory(name),
        Some([b'/', name @ ..]) if base.renames_sources => name.to_vec(),
        Some([b'/', name @ ..]) => in_directory(name),
        _ => (base
            .below(path)
            .or(path.strip_prefix(b"./"))
            .unwrap_or(path))
        .to_vec(),
    }
}
