//! A device link of more than about 8 KiB, whose arguments nvcc moves into a file.
//!
//! The dry run shows only `nvlink -optf FILE`, and removes the file unless told to keep it.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use super::dry_run_request::{DryRunRequest, SCRATCH_STAND_IN};

const NVLINK_LINE_START: &[u8] = b"#$ nvlink ";

/// Whether a dry run names such a file, or a refusal says that nvcc could not write it.
pub fn hides_arguments(text: &[u8]) -> bool {
    text.contains_str(".optf\"") || text.contains_str(".optf'")
}

/// The words of `asked`, changed so that nvcc leaves the file in `dir`.
pub fn keeping_in(dir: &Path, asked: &DryRunRequest) -> Vec<OsString> {
    let words = match asked.words.as_slice() {
        [_, keep_dir, rest @ ..] if keep_dir == SCRATCH_STAND_IN => rest,
        all => all,
    };
    [&["--keep".into(), "--keep-dir".into(), dir.into()], words].concat()
}

/// The dry run of those words, with the arguments read from the file and put back on nvlink's line.
pub fn with_arguments(dry_run: &[u8], dir: &Path) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    for line in dry_run.lines() {
        let file = line
            .strip_prefix(NVLINK_LINE_START)
            .and_then(|rest| rest.strip_prefix(b"-optf \"")?.strip_suffix(b"\""));
        match file {
            Some(file) => text.extend(
                [
                    NVLINK_LINE_START,
                    fs_err::read(OsStr::from_bytes(file))?.trim_ascii_end(),
                ]
                .concat(),
            ),
            None => text.extend(line),
        }
        text.push(b'\n');
    }
    Ok(text.replace(dir.as_os_str().as_bytes(), SCRATCH_STAND_IN))
}
