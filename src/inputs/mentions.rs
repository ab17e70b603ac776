//! The files that a tool's output mentions: in its messages, and in PTX.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read};
use std::path::PathBuf;

use bstr::ByteSlice;

use super::files::to_path;
use crate::plan::unescape_c;

/// The files of `file:line:` messages. A compiler reads them to quote the line, even when its
/// input is preprocessed text.
pub fn in_messages(text: &[u8]) -> BTreeSet<PathBuf> {
    let plain = anstream::adapter::strip_bytes(text).into_vec();
    let file = |line: &[u8]| {
        let end = line
            .windows(2)
            .position(|pair| pair[0] == b':' && pair[1].is_ascii_digit())?;
        (!line.starts_with(b" ")).then(|| to_path(&line[..end]))
    };
    ByteSlice::lines(&plain[..]).filter_map(file).collect()
}

/// The date and size that cudrive gives a source in PTX. With zeros, ptxas would look the file up.
pub const NO_DATE: &str = ", 1, 1";

/// A source in PTX's `.file 1 "path"`.
#[derive(Debug, PartialEq, Eq)]
pub struct PtxSource {
    pub path: PathBuf,
    pub date: SourceDate,
}

/// What follows a source's path in PTX.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SourceDate {
    Absent,
    /// The file's mtime and size.
    Real,
    /// [`NO_DATE`].
    Fixed,
}

impl PtxSource {
    /// The source that a line of PTX declares.
    pub fn of(line: &[u8]) -> Option<Self> {
        let (_, operands) = line
            .trim_ascii_start()
            .strip_prefix(b".file")?
            .split_once_str("\"")?;
        let (quoted, rest) = operands.rsplit_once_str("\"")?;
        // Older versions of LLVM give the directory and the name apart.
        let path = quoted
            .split_str("\" \"")
            .map(|part| to_path(&unescape_c(part)))
            .collect();
        let date = match rest.trim_ascii_end() {
            rest if rest == NO_DATE.as_bytes() => SourceDate::Fixed,
            rest if rest.contains(&b',') => SourceDate::Real,
            _ => SourceDate::Absent,
        };
        Some(Self { path, date })
    }
}

pub fn in_ptx(ptx: impl Read) -> io::Result<Vec<PtxSource>> {
    let mut sources = Vec::new();
    for line in BufReader::new(ptx).split(b'\n') {
        sources.extend(PtxSource::of(&line?));
    }
    Ok(sources)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_name_files_with_and_without_colour() {
        let text =
            b"\x1b[01m\x1b[Ka b.cu:3:1:\x1b[m warning: x\n    3 | c ? d :1;\nc.h:7: note: y\n";
        assert_eq!(
            in_messages(text),
            ["a b.cu", "c.h"].map(PathBuf::from).into()
        );
    }

    #[test]
    fn ptx_names_its_sources() {
        let ptx = "\t.file\t1 \"/a/\\303\\251.cu\"\n.file 2 \"/d\" \"b.h\", 17, 4\n.loc 1 2 3\n";
        let expected = [
            ("/a/\u{e9}.cu", SourceDate::Absent),
            ("/d/b.h", SourceDate::Real),
        ]
        .map(|(path, date)| PtxSource {
            path: path.into(),
            date,
        });
        assert_eq!(in_ptx(ptx.as_bytes()).unwrap(), expected);
    }
}
