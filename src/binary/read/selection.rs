//! The members that `--only` picks.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use crate::error::{Error, Result};
use crate::text::nearest;

/// Globs for the members of wheels, archives and directories. With none, all are picked.
#[derive(Debug, Default)]
pub struct Selection {
    globs: Vec<Glob>,
    /// The names of the members that were not picked.
    passed_over: BTreeSet<String>,
}

#[derive(Debug)]
struct Glob {
    text: String,
    /// The glob as it matches a whole path, the end of one, and either as a directory.
    patterns: Vec<CString>,
    has_matched: bool,
}

impl Selection {
    pub fn new(globs: &[impl AsRef<OsStr>]) -> Self {
        Self {
            globs: globs.iter().map(|it| Glob::new(it.as_ref())).collect(),
            passed_over: BTreeSet::new(),
        }
    }

    /// Whether the member at `path`, within what the user named, is to be read.
    pub(super) fn picks(&mut self, path: &OsStr) -> bool {
        let mut is_picked = self.globs.is_empty();
        if !is_picked && let Ok(path) = CString::new(path.as_bytes()) {
            for glob in &mut self.globs {
                if glob.patterns.iter().any(|it| matches(it, &path)) {
                    (glob.has_matched, is_picked) = (true, true);
                }
            }
        }
        if !is_picked {
            let name = path.as_bytes().rsplit_str("/").next().unwrap_or_default();
            self.passed_over.insert(name.to_str_lossy().into_owned());
        }
        is_picked
    }

    /// Fails if a glob has matched nothing in `place`.
    pub(super) fn check_all_matched(&self, place: &str) -> Result<()> {
        let Some(Glob { text, .. }) = self.globs.iter().find(|glob| !glob.has_matched) else {
            return Ok(());
        };
        let name = text.rsplit('/').next().unwrap_or_default();
        let guess = (!name.contains(['*', '?', '['])).then(|| nearest(name, &self.passed_over));
        let error = Error::new(format!("--only `{text}` matches nothing in {place}"));
        Err(match guess.flatten() {
            Some(guess) => error.fix(format!("did you mean `{guess}`?")),
            None => error.fix(
                "give a member's name, or its path within the wheel, archive or directory; `*` stands for any text",
            ),
        })
    }
}

impl Glob {
    fn new(text: &OsStr) -> Self {
        let mut glob = text.as_bytes().trim_end_with(|c| c == '/');
        while let Some(rest) = glob.strip_prefix(b"./").or(glob.strip_prefix(b"**/")) {
            glob = rest;
        }
        // `**/` also stands for no directory at all.
        let glob = glob.replace("/**/", "/*");
        let forms = [("", ""), ("*/", ""), ("", "/*"), ("*/", "/*")];
        let pattern = |(before, after): (&str, &str)| {
            CString::new([before.as_bytes(), &glob, after.as_bytes()].concat())
        };
        Self {
            text: text.display().to_string(),
            patterns: forms.into_iter().flat_map(pattern).collect(),
            has_matched: false,
        }
    }
}

/// Whether `path` matches a shell's pattern, in which `*` matches a `/` too.
fn matches(pattern: &CStr, path: &CStr) -> bool {
    // SAFETY: both are strings that end in NUL, and `fnmatch` only reads them.
    unsafe { libc::fnmatch(pattern.as_ptr(), path.as_ptr(), 0) == 0 }
}

#[test]
fn a_glob_picks_by_name_by_path_or_by_directory() {
    let picks = |glob: &str| Selection::new(&[glob]).picks("k/lib/my k.so".as_ref());
    for glob in [
        "my k.so",
        "*.so",
        "lib",
        "k/lib/",
        "./k/*.so",
        "**/k/**/m[xy]?k.so",
    ] {
        assert!(picks(glob), "{glob}");
    }
    for glob in ["k.so", "li", "*.SO", "lib/k", "[", ""] {
        assert!(!picks(glob), "{glob}");
    }
}
