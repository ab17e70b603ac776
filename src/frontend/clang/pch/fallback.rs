//! When a compile on top of precompiled headers has to be made again without them.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

/// What clang has called a precompiled header over the years.
const NAMES: [&str; 4] = ["precompiled", "PCH file", "AST file", "module file"];

/// Why a compile is made again without precompiled headers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PchFallback {
    Rejected,
    /// Without them, the chain of "In file included from" would lead to the source.
    ShowsInclusion,
    Unfinished,
    /// The bytes that clang skipped may no longer be the includes.
    SourceChanged,
}

impl PchFallback {
    /// The reason, if a compile that has ended like this gives one. `dir` is where the precompiled headers are.
    pub fn after(exit_code: Option<u8>, stderr: &[u8], dir: &Path) -> Option<Self> {
        let text = anstream::adapter::strip_bytes(stderr).into_vec();
        // An error about the user's code begins with a place.
        let rejects = |line: &[u8]| {
            let is_general = line.starts_with(b"error: ") || line.starts_with(b"fatal error: ");
            (is_general && NAMES.iter().any(|name| line.contains_str(name)))
                || line.starts_with(b"PLEASE submit a bug report")
        };
        if exit_code != Some(0) && text.lines().any(rejects) {
            Some(Self::Rejected)
        } else if text.contains_str(dir.as_os_str().as_bytes()) || text.contains_str("<built-in>") {
            Some(Self::ShowsInclusion)
        } else {
            (!matches!(exit_code, Some(0 | 1))).then_some(Self::Unfinished)
        }
    }

    pub fn text(self) -> &'static str {
        match self {
            Self::Rejected => "clang rejected them",
            Self::ShowsInclusion => "a message shows where a header was included",
            Self::Unfinished => "clang did not finish",
            Self::SourceChanged => "the source changed meanwhile",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_headers_may_have_caused_is_tried_again() {
        for (exit_code, stderr, expected) in [
            (Some(0), "", None),
            (Some(1), "k.cu:1:2: error: precompiled\n", None),
            (
                Some(1),
                "\x1b[1mfatal error: \x1b[0mPCH file 'f.pch' not found: module file not found\n",
                Some(PchFallback::Rejected),
            ),
            (
                Some(0),
                "In file included from /cache/pch/0.h:1:\n",
                Some(PchFallback::ShowsInclusion),
            ),
            (None, "", Some(PchFallback::Unfinished)),
        ] {
            assert_eq!(
                PchFallback::after(exit_code, stderr.as_bytes(), "/cache/pch".as_ref()),
                expected,
                "{stderr}"
            );
        }
    }
}
