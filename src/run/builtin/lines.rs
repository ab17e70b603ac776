//! Reading preprocessed text line by line.

use std::io;
use std::path::Path;

/// Calls `each` with every line of a file, which may be large, with its line ending.
pub fn for_each_line(path: &Path, mut each: impl FnMut(&[u8])) -> io::Result<()> {
    use bstr::io::BufReadExt;
    io::BufReader::with_capacity(1 << 16, fs_err::File::open(path)?).for_byte_line_with_terminator(
        |line| {
            each(line);
            Ok(true)
        },
    )
}

/// What follows the number in `# 12 "file" 1 3`.
pub fn line_marker(line: &[u8]) -> Option<&[u8]> {
    let numbered = line.strip_prefix(b"# ")?;
    let digits = numbered
        .iter()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    numbered[digits..]
        .strip_prefix(b" \"")
        .filter(|_| digits > 0)
}
