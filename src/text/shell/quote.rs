//! Words that `sh` reads back as they are.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use bstr::ByteSlice;

/// Whether a byte means nothing to nvcc, a shell or a tool's option parser.
pub fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_./+-".contains(&byte)
}

/// A word for `sh`, in quotes only if it needs them. Build tools look for flags such as
/// `-arch=sm_80` unquoted.
pub fn quoted(word: impl AsRef<OsStr>) -> OsString {
    let word = word.as_ref();
    let is_bare = |&byte: &u8| is_plain(byte) || b"=,:".contains(&byte);
    if !word.is_empty() && word.as_bytes().iter().all(is_bare) {
        word.to_owned()
    } else {
        OsString::from_vec(single_quoted(word.as_bytes()))
    }
}

/// A word of a command that a message offers.
pub fn pasteable(word: impl AsRef<OsStr>) -> String {
    quoted(word).to_string_lossy().into_owned()
}

pub fn single_quoted(word: &[u8]) -> Vec<u8> {
    [b"'", &word.replace("'", r"'\''")[..], b"'"].concat()
}

/// A word in double quotes. nvcc's profile writes words so, and readers of `nvcc -v` expect it.
pub fn double_quoted(word: &[u8]) -> Vec<u8> {
    let escaped = ["\\", "\"", "$", "`"]
        .iter()
        .fold(word.to_vec(), |word, mark| {
            word.replace(mark, format!("\\{mark}"))
        });
    [b"\"", &escaped[..], b"\""].concat()
}

#[test]
fn sh_reads_every_byte_back_from_each_form() {
    let word: Vec<u8> = (1..=u8::MAX).chain(*b"$HOME\\").collect();
    let forms = [
        quoted(OsStr::from_bytes(&word)).into_vec(),
        double_quoted(&word),
    ];
    for form in forms {
        let script = OsString::from_vec([b"printf %s ", &form[..]].concat());
        let printed = duct::cmd!("sh", "-c", script).stdout_capture().run();
        assert_eq!(printed.unwrap().stdout, word);
    }
}
