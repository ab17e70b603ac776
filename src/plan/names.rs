//! Base names for scratch files: the same on every run, and safe in any tool's argument.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::text::shell::is_plain;

/// Leaves room for suffixes within a file name's 255 bytes.
const MAX_STEM: usize = 120;

/// The names that a plan has given to its scratch files so far, so that none is given twice.
#[derive(Debug, Default)]
pub struct ScratchNames {
    taken: HashSet<OsString>,
}

impl ScratchNames {
    /// A stem for one source's files. `a/x.cu` and `b/x.cu` get different ones.
    pub fn stem(&mut self, source: &Path) -> OsString {
        let safe = |(at, &byte): (usize, &u8)| match byte {
            b'-' if at == 0 => b'_',
            // Those who keep intermediate files look for them under the source's name.
            _ if is_plain(byte) || byte == b' ' || !byte.is_ascii() => byte,
            _ => b'_',
        };
        let stem = stem_of(source)
            .as_bytes()
            .iter()
            .enumerate()
            .take(MAX_STEM)
            .map(safe)
            .collect();
        self.unique(&OsString::from_vec(stem))
    }

    /// `wanted`, or a numbered form of it if that is taken.
    pub fn unique(&mut self, wanted: &OsStr) -> OsString {
        let mut name = wanted.to_owned();
        let mut number = 1;
        while !self.taken.insert(name.clone()) {
            number = self.taken.len().max(number) + 1;
            name = wanted.to_owned();
            name.push(format!("-{number}"));
        }
        name
    }
}

/// What default outputs are named after.
pub fn stem_of(source: &Path) -> &OsStr {
    match source.file_stem() {
        Some(stem) if source != Path::new("-") => stem,
        _ => OsStr::new("stdin"),
    }
}
