//! When a compile on top of precompiled headers has to be made again without them.

use bstr::ByteSlice;

/// What clang has called a precompiled header over the years.
const NAMES: [&str; 4] = ["precompiled", "PCH file", "AST file", "module file"];

/// Why a compile is made again without precompiled headers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PchFallback {
    Rejected,
    /// The messages of a plain compile cannot be made from these.
    Messages,
    /// The output or the list of headers has a name that only the layers use.
    Names,
    /// A symbol has the number of an unnamed type. clang counts those that it meets, and it does not meet all of a layer's.
    UnnamedType,
    /// Device code calls a function that it lacks. clang may have noted an error about that call
    /// while it built a layer, and does not save those.
    UndefinedCall,
    Unfinished,
    /// The bytes that clang skipped may no longer be the includes.
    SourceChanged,
}

impl PchFallback {
    /// The reason, if a compile that has ended like this gives one.
    pub fn after(exit_code: Option<u8>, stderr: &[u8]) -> Option<Self> {
        let text = anstream::adapter::strip_bytes(stderr).into_vec();
        // An error about the user's code begins with a place.
        let rejects = |line: &[u8]| {
            let is_general = line.starts_with(b"error: ") || line.starts_with(b"fatal error: ");
            (is_general && NAMES.iter().any(|name| line.contains_str(name)))
                || line.starts_with(b"PLEASE submit a bug report")
        };
        if exit_code != Some(0) && text.lines().any(rejects) {
            Some(Self::Rejected)
        } else {
            (!matches!(exit_code, Some(0 | 1))).then_some(Self::Unfinished)
        }
    }

    pub fn text(self) -> &'static str {
        match self {
            Self::Rejected => "clang rejected them",
            Self::Messages => "a message might differ",
            Self::Names => "the name of a header might differ",
            Self::UnnamedType => "a symbol is named after a type that has no name",
            Self::UndefinedCall => "device code calls a function that is not defined",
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
            (None, "", Some(PchFallback::Unfinished)),
        ] {
            assert_eq!(
                PchFallback::after(exit_code, stderr.as_bytes()),
                expected,
                "{stderr}"
            );
        }
    }
}
