//! PTX as a fatbin stores it: without comments, indentation or repeated blanks.

use bstr::ByteSlice;

/// What is left of a `//` comment.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CommentStyle {
    /// Nothing, but the next line keeps one blank of its indentation.
    Dropped,
    /// The slashes stay, except on the first line.
    Emptied,
}

/// The text to store, with its closing NUL.
pub fn minify(ptx: &[u8], comments: CommentStyle) -> Vec<u8> {
    let mut stored = Vec::with_capacity(ptx.len() + 1);
    let mut commented = false;
    for (index, line) in ptx.lines_with_terminator().enumerate() {
        let text = line.strip_suffix(b"\n").unwrap_or(line);
        let code = match comments {
            CommentStyle::Dropped if commented => text,
            _ => text.trim_ascii_start(),
        };
        commented = push_code(&mut stored, code);
        if commented && comments == CommentStyle::Emptied && index > 0 {
            stored.extend(b"//");
        }
        stored.extend(&line[text.len()..]);
    }
    stored.push(0);
    stored
}

/// Copies a line up to its comment, and says whether it has one.
fn push_code(stored: &mut Vec<u8>, line: &[u8]) -> bool {
    let is_blank = |byte: u8| matches!(byte, b' ' | b'\t');
    let (mut quoted, mut escaped, mut previous) = (false, false, 0);
    for (at, &byte) in line.iter().enumerate() {
        if !quoted && line[at..].starts_with(b"//") {
            return true;
        }
        if quoted || !(is_blank(byte) && is_blank(previous)) {
            stored.push(byte);
        }
        quoted ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        previous = byte;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_left_alone() {
        let ptx = b"// a\n\t.file  1 \"/a//b\\\"  c\" // d\n";
        assert_eq!(
            minify(ptx, CommentStyle::Emptied).as_bstr(),
            "\n.file 1 \"/a//b\\\"  c\" //\n\0"
        );
    }
}
