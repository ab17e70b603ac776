//! Line markers, such as `# 12 "k.cu" 1`, with which preprocessed text says where its lines come from.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::ops::Range;

use bstr::ByteSlice;
use bstr::io::BufReadExt;
use memchr::memmem::Finder;

use super::escapes::{escape_c, unescape_c};

/// The most characters in the delimiter of a raw string.
const LONGEST_DELIMITER: usize = 16;

/// One line marker.
pub struct Marker<'a> {
    line: &'a [u8],
    /// The number of the line that follows it.
    pub number: u64,
    /// Where the file's name stands in `line`, without its quotes. cudafe++ often names no file.
    name: Option<Range<usize>>,
}

impl<'a> Marker<'a> {
    /// The marker that `line` is, if it stands outside a raw string.
    pub fn of(line: &'a [u8]) -> Option<Self> {
        let numbered = (line.strip_prefix(b"# ")).or_else(|| line.strip_prefix(b"#line "))?;
        let digits = numbered.iter().take_while(|it| it.is_ascii_digit());
        let (digits, rest) = numbered.split_at(digits.count());
        let start = line.len() - rest.len() + " \"".len();
        let name = match rest {
            [] | [b'\n'] => None,
            [b' ', b'"', quoted @ ..] => Some(start..start + quoted.rfind_byte(b'"')?),
            _ => return None,
        };
        let number = digits.to_str().ok()?.parse().ok()?;
        Some(Self { line, number, name })
    }

    /// The file's name as it is written, with its escapes.
    pub fn quoted_name(&self) -> Option<&'a [u8]> {
        Some(&self.line[self.name.clone()?])
    }

    pub fn name(&self) -> Option<Cow<'a, [u8]>> {
        let quoted = self.quoted_name()?;
        Some(match quoted.contains(&b'\\') {
            true => unescape_c(quoted).into(),
            false => quoted.into(),
        })
    }

    /// The digits after the name: 1 enters the file, 2 returns to it, and 3 marks a system header.
    pub fn flags(&self) -> &'a [u8] {
        (self.name.as_ref()).map_or(&[], |name| self.line[name.end + 1..].trim_ascii())
    }

    /// Whether its file is a header of the C++ library.
    pub fn is_of_cxx_library(&self) -> bool {
        let name = self.quoted_name().unwrap_or_default();
        self.flags().contains(&b'3') && name.contains_str("/include/c++/")
    }

    /// The marker's line with another file in it.
    pub fn renamed(&self, name: &[u8]) -> Vec<u8> {
        let old = self.name.clone().unwrap_or_default();
        [
            &self.line[..old.start],
            &escape_c(name),
            &self.line[old.end..],
        ]
        .concat()
    }
}

/// What a line of preprocessed text is.
pub enum Line<'a> {
    Marker(Marker<'a>),
    Code,
    /// It begins inside a raw string, so it is data even if it looks like a marker or a directive.
    InRawString,
}

/// Tells the lines of one preprocessed text apart. It must see them all, in order.
pub struct LineReader {
    raw_start: Finder<'static>,
    /// The text that ends the raw string which is open.
    raw_end: Option<Vec<u8>>,
}

impl Default for LineReader {
    fn default() -> Self {
        Self {
            raw_start: Finder::new("R\""),
            raw_end: None,
        }
    }
}

impl LineReader {
    pub fn read<'a>(&mut self, line: &'a [u8]) -> Line<'a> {
        if self.raw_end.is_some() {
            self.follow_strings(line);
            return Line::InRawString;
        }
        if let Some(marker) = Marker::of(line) {
            return Line::Marker(marker);
        }
        if self.raw_start.find(line).is_some() {
            self.follow_strings(line);
        }
        Line::Code
    }

    /// Goes through a line's literals, to see whether it leaves a raw string open.
    fn follow_strings(&mut self, mut rest: &[u8]) {
        loop {
            if let Some(end) = &self.raw_end {
                let Some((_, after)) = rest.split_once_str(end) else {
                    return;
                };
                (rest, self.raw_end) = (after, None);
            }
            let Some(at) = rest.find_byteset(b"\"'") else {
                return;
            };
            let (before, quote, after) = (&rest[..at], rest[at], &rest[at + 1..]);
            let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
            let prefix = before.rsplit(|byte| !is_in_word(byte)).next();
            rest = match (prefix.unwrap_or_default(), quote) {
                (b"R" | b"LR" | b"uR" | b"UR" | b"u8R", b'"')
                    if let Some((delimiter, content)) = after.split_once_str("(")
                        && delimiter.len() <= LONGEST_DELIMITER =>
                {
                    self.raw_end = Some([b")", delimiter, b"\""].concat());
                    content
                }
                // The quotes in 1'000'000 begin no literal.
                ([b'0'..=b'9' | b'.', ..], b'\'') => {
                    let number = after
                        .iter()
                        .take_while(|it| is_in_word(it) || **it == quote);
                    &after[number.count()..]
                }
                _ => &rest[at + literal_length(&rest[at..])..],
            };
        }
    }
}

/// The length of the quoted literal that `text` starts with. It ends with its line at the latest.
pub fn literal_length(text: &[u8]) -> usize {
    let mut at = 1;
    while let Some(&byte) = text.get(at) {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == text[0] || byte == b'\n' {
            break;
        }
    }
    at.min(text.len())
}

/// Calls `each` with every line of a text, which may be large, with its line ending.
pub fn for_each_line(
    text: impl Read,
    mut each: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    BufReader::with_capacity(1 << 16, text)
        .for_byte_line_with_terminator(|line| each(line).map(|()| true))
}

/// Calls `each` with a text in pieces of whole lines, about 1 MiB at a time. A search through
/// those is several times faster than one through each line.
pub fn for_each_piece(text: impl Read, mut each: impl FnMut(&[u8])) -> io::Result<()> {
    let (mut text, mut piece) = (BufReader::new(text), Vec::new());
    while text.by_ref().take(1 << 20).read_to_end(&mut piece)? > 0 {
        text.read_until(b'\n', &mut piece)?;
        each(&piece);
        piece.clear();
    }
    Ok(())
}

/// Copies preprocessed text. Where `rename` gives a marker's file a new name, the copy has that.
pub fn rename_in_markers(
    text: impl Read,
    copy: impl Write,
    rename: impl Fn(&[u8]) -> Option<Vec<u8>>,
) -> io::Result<()> {
    let (mut copy, mut reader) = (
        BufWriter::with_capacity(1 << 16, copy),
        LineReader::default(),
    );
    for_each_line(text, |line| match reader.read(line) {
        Line::Marker(marker) if let Some(name) = marker.name().and_then(|it| rename(&it)) => {
            copy.write_all(&marker.renamed(&name))
        }
        _ => copy.write_all(line),
    })?;
    copy.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn renamed(text: &str) -> String {
        let mut copy = Vec::new();
        let in_new = |name: &[u8]| Some([b"new/", name].concat());
        rename_in_markers(text.as_bytes(), &mut copy, in_new).unwrap();
        String::from_utf8(copy).unwrap()
    }

    #[test]
    fn a_name_is_read_and_written_with_its_escapes() {
        assert_eq!(
            renamed("# 1 \"\\303\\251\\\"\" 1 3\n# 2\n#line 3 \"a\"\n"),
            "# 1 \"new/\u{e9}\\\"\" 1 3\n# 2\n#line 3 \"new/a\"\n"
        );
    }

    #[test]
    fn a_raw_string_holds_no_marker() {
        for (code, is_open) in [
            ("R\"(", true),
            ("f(\"ERROR\", u8R\"x()\"", true),
            ("1'000'000, '\"', R\"(a)\" R\"(", true),
            ("R\"x()x\"", false),
            ("f(\"R\",(1), \"\\\"R\"(2))", false),
            ("ERROR\"(\"", false),
        ] {
            let text = format!("{code}\n# 1 \"a\"\n");
            assert_eq!(renamed(&text) == text, is_open, "{code}");
        }
        assert!(renamed("R\"(\n)\"\n# 1 \"a\"\n").contains("new/a"));
    }
}
