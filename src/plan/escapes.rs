//! File names as Make rules and C strings spell them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use bstr::ByteSlice;

/// A file name as make and ninja read it back.
pub fn escape_for_make(name: &OsStr) -> OsString {
    let mut escaped = Vec::with_capacity(name.len());
    let mut backslashes = 0;
    for &byte in name.as_bytes() {
        match byte {
            b' ' | b'\t' | b'#' | b':' => {
                escaped.extend(std::iter::repeat_n(b'\\', backslashes + 1))
            }
            b'$' => escaped.push(b'$'),
            _ => {}
        }
        escaped.push(byte);
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    OsString::from_vec(escaped)
}

/// A file's name as it stands between the quotes of a line marker.
pub fn escape_c(name: &[u8]) -> Vec<u8> {
    let escaped = name.replace("\\", "\\\\").replace("\"", "\\\"");
    escaped.replace("\n", "\\n")
}

/// The reverse of [`escape_c`]. clang and cudafe++ also write bytes outside ASCII in octal.
pub fn unescape_c(mut text: &[u8]) -> Vec<u8> {
    let mut name = Vec::new();
    loop {
        let (byte, rest) = match text {
            [
                b'\\',
                a @ b'0'..=b'3',
                b @ b'0'..=b'7',
                c @ b'0'..=b'7',
                rest @ ..,
            ] => ((a & 7) << 6 | (b & 7) << 3 | c & 7, rest),
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b't', rest @ ..] => (b'\t', rest),
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            [] => return name,
        };
        name.push(byte);
        text = rest;
    }
}

/// The right side of the first rule that a compiler wrote.
pub fn prerequisites(rule: &[u8]) -> Vec<Vec<u8>> {
    let mut text = rule
        .split_once_str(": ")
        .map_or(&[][..], |(_, right)| right);
    let mut names = vec![Vec::new()];
    loop {
        let (byte, rest) = match text {
            [b'\\', b'\n', rest @ ..] | [b' ', rest @ ..] => (None, rest),
            [] | [b'\n', ..] => break,
            [b'\\', byte @ (b' ' | b'\t' | b'#' | b':'), rest @ ..]
            | [b'$', byte @ b'$', rest @ ..]
            | [byte, rest @ ..] => (Some(*byte), rest),
        };
        match (byte, names.last_mut()) {
            (Some(byte), Some(name)) => name.push(byte),
            _ => names.push(Vec::new()),
        }
        text = rest;
    }
    names.retain(|name| !name.is_empty());
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_is_read_back() {
        let names = prerequisites(b"out: a.cu my\\ dir/b.h \\\n  c\\#$$.h\n\nb.h:\n");
        assert_eq!(names, ["a.cu", "my dir/b.h", "c#$.h"].map(str::as_bytes));
    }

    #[test]
    fn names_stay_text_for_make() {
        assert_eq!(
            escape_for_make(r"a b\ $(x)#c:\d".as_ref()),
            r"a\ b\\\ $$(x)\#c\:\d"
        );
    }
}
