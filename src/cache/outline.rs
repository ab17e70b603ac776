//! Outlines: the digests of a text, apart from the places of the files that it comes from.
//!
//! Two checkouts give preprocessed texts that differ only in the directories of their line markers.
//! A key holds the outline in place of the content, so the steps that read such a text hit in both.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, BufWriter, Read, Write};

use bstr::ByteSlice;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use crate::inputs::Names;
use crate::plan::{FileType, Line, LineReader, Marker, for_each_line, prerequisites};
use crate::store::Digest;

/// How the built-in functions begin with which code can learn its own position, and how they end.
const BUILTIN: &str = "__builtin_";
const POSITION_READERS: [&str; 4] = ["FILE", "LINE", "COLUMN", "source_location"];

/// What a text holds, in parts that a step can depend on one by one.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outline {
    /// All of the text, with a number for each name's directory.
    pub whole: Digest,
    /// The lines that the host compiler does not skip, without their numbers. cudafe++ leaves the
    /// bodies of device functions in its output, under `#if 0`.
    pub code: Digest,
    /// The numbers of those lines.
    pub lines: Digest,
    /// The files whose directories are left out, in the order of their first mention.
    pub names: Names,
    /// Whether the code can work out the file or the line at which it stands.
    pub reads_positions: bool,
}

impl Outline {
    /// Whether files of this type have an outline.
    pub fn exists_for(file_type: FileType) -> bool {
        use FileType::{HostText, MakeRule, Preprocessed, Stub};
        matches!(file_type, Preprocessed | HostText | Stub | MakeRule)
    }

    pub fn of(file_type: FileType, mut text: impl Read) -> io::Result<Self> {
        let mut outliner = Outliner::new(file_type != FileType::Preprocessed);
        if file_type == FileType::MakeRule {
            // Nothing but its names is ever read from a compiler's rule.
            let mut rule = Vec::new();
            text.read_to_end(&mut rule)?;
            outliner.names = prerequisites(&rule).into_iter().collect();
        } else {
            for_each_line(text, |line| outliner.add(line))?;
        }
        outliner.finish()
    }
}

type Hasher = BufWriter<blake3::Hasher>;

/// A file in a marker: its number among the names, or else its name, and the marker's flags.
#[derive(Clone, Default, PartialEq, Eq)]
struct Origin(Vec<u8>);

/// Makes the outline of a text from its lines.
pub struct Outliner {
    reader: LineReader,
    builtin: Finder<'static>,
    whole: Hasher,
    /// `None` for a text that the host compiler never reads.
    live: Option<LiveCode>,
    numbers: HashMap<Vec<u8>, usize>,
    names: Names,
    reads_positions: bool,
}

impl Outliner {
    /// With `is_host_text`, the outline also has `code` and `lines`.
    pub fn new(is_host_text: bool) -> Self {
        Self {
            reader: LineReader::default(),
            builtin: Finder::new(BUILTIN),
            whole: hasher(),
            live: is_host_text.then(LiveCode::new),
            numbers: HashMap::new(),
            names: Names::default(),
            reads_positions: false,
        }
    }

    pub fn add(&mut self, line: &[u8]) -> io::Result<()> {
        let kind = self.reader.read(line);
        if let Line::Marker(marker) = &kind {
            let origin = self.origin(marker);
            // No text holds a NUL, so no code looks like this.
            self.whole.write_all(b"\0")?;
            self.whole.write_all(&marker.number.to_le_bytes())?;
            self.whole
                .write_all(origin.as_ref().map_or(&[], |it| &it.0))?;
            (self.live.iter_mut()).for_each(|live| live.go_to(marker.number, origin.clone()));
            return self.whole.write_all(b"\n");
        }
        self.reads_positions |= self.builtin.find_iter(line).any(|at| {
            let rest = &line[at + BUILTIN.len()..];
            (POSITION_READERS.iter()).any(|name| rest.starts_with(name.as_bytes()))
        });
        if let Some(live) = &mut self.live {
            live.add(line, matches!(kind, Line::InRawString))?;
        }
        self.whole.write_all(line)
    }

    /// The marker's file without its directory. Whether it is of the C++ library stays, since the
    /// steps for the module id ask that.
    fn origin(&mut self, marker: &Marker) -> Option<Origin> {
        let name = marker.name()?;
        let known = match name.rsplit_once_str("/") {
            Some((_, last)) if !name.contains(&0) => {
                let number = self.numbers.get(&*name).copied().unwrap_or_else(|| {
                    self.names.push(&name);
                    self.numbers.insert(name.to_vec(), self.numbers.len());
                    self.numbers.len() - 1
                });
                let form = [b'/', marker.is_of_cxx_library().into()];
                Cow::Owned([&form[..], &number.to_le_bytes(), last].concat())
            }
            _ => name,
        };
        Some(Origin([&known[..], b"\0", marker.flags()].concat()))
    }

    pub fn finish(self) -> io::Result<Outline> {
        let whole = digest(self.whole)?;
        let (code, lines) = match self.live {
            Some(live) => (digest(live.code)?, digest(live.lines)?),
            None => (whole, whole),
        };
        Ok(Outline {
            whole,
            code,
            lines,
            names: self.names,
            reads_positions: self.reads_positions,
        })
    }
}

/// The lines that a compiler does not skip, with the positions that it gives them.
struct LiveCode {
    code: Hasher,
    lines: Hasher,
    /// The position of the next line.
    number: u64,
    origin: Origin,
    /// The file of the last line of code.
    last_origin: Origin,
    /// How many conditionals are open, from an `#if 0` on.
    skipped: usize,
    /// Whether any other conditional has had a marker or an `#else` in it. Which lines count is then
    /// not followed, and all of them do.
    is_lost: bool,
    /// How many other conditionals are open.
    open: usize,
}

impl LiveCode {
    fn new() -> Self {
        Self {
            code: hasher(),
            lines: hasher(),
            number: 1,
            origin: Origin::default(),
            last_origin: Origin::default(),
            skipped: 0,
            is_lost: false,
            open: 0,
        }
    }

    fn go_to(&mut self, number: u64, origin: Option<Origin>) {
        if self.skipped > 0 {
            // A skipped marker is a line like any other.
            self.number = self.number.wrapping_add(1);
            return;
        }
        self.is_lost |= self.open > 0;
        if self.is_lost {
            let _ = self.code.write_all(&number.to_le_bytes());
            let _ = self.code.write_all(origin.as_ref().map_or(&[], |it| &it.0));
        }
        self.number = number;
        origin.into_iter().for_each(|origin| self.origin = origin);
    }

    fn add(&mut self, line: &[u8], is_data: bool) -> io::Result<()> {
        let number = self.number;
        self.number = number.wrapping_add(1);
        let text = line.trim_ascii();
        let directive = (text.strip_prefix(b"#").filter(|_| !is_data)).map(<[u8]>::trim_ascii);
        if self.skips(directive) || text.is_empty() && !is_data && !self.is_lost {
            return Ok(());
        }
        if self.origin != self.last_origin {
            self.last_origin.clone_from(&self.origin);
            self.code
                .write_all(&[b"\0", &self.origin.0[..], b"\0"].concat())?;
        }
        self.lines.write_all(&number.to_le_bytes())?;
        self.lines.write_all(&line.len().to_le_bytes())?;
        // cudafe++ and cicc put the end of a device function on the line where it ends in the source.
        let ends_a_statement = matches!(line, [.., b';' | b'{' | b'}', b'\n'])
            && directive.is_none()
            && !is_data
            && !line.contains_str("//")
            && !line.contains_str("R\"");
        if directive.is_some() {
            self.code.write_all(b"\0#")?;
        }
        match (ends_a_statement, line) {
            (true, [start @ .., b';', b' ', b'}', _]) => {
                self.code.write_all(&[start, b";}"].concat())
            }
            (true, [start @ .., _]) => self.code.write_all(start),
            _ => self.code.write_all(line),
        }
    }

    /// Follows the conditionals, and says whether this line is within `#if 0` or is its frame.
    fn skips(&mut self, directive: Option<&[u8]>) -> bool {
        let begins = |word: &str| directive.is_some_and(|it| it.starts_with(word.as_bytes()));
        if self.skipped == 1 && begins("el") {
            (self.skipped, self.open, self.is_lost) = (0, self.open + 1, true);
            return false;
        }
        let was_skipping = self.skipped > 0;
        let depth = match was_skipping || directive == Some(b"if 0") && !self.is_lost {
            true => &mut self.skipped,
            false => &mut self.open,
        };
        *depth = (*depth + usize::from(begins("if"))).saturating_sub(begins("endif").into());
        was_skipping || self.skipped > 0
    }
}

fn hasher() -> Hasher {
    BufWriter::with_capacity(1 << 15, blake3::Hasher::new())
}

fn digest(hasher: Hasher) -> io::Result<Digest> {
    Ok(hasher.into_inner()?.finalize().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Which of `whole`, `code` and `lines` are the same in two host texts.
    fn same(first: &str, second: &str) -> [bool; 3] {
        let [a, b] =
            [first, second].map(|it| Outline::of(FileType::HostText, it.as_bytes()).unwrap());
        [a.whole == b.whole, a.code == b.code, a.lines == b.lines]
    }

    #[test]
    fn only_a_directory_is_left_out_of_a_name() {
        let text = "# 1 \"/a/k.cu\"\nint a;\n# 1 \"/a/x/k.cu\" 3\nint b;\n";
        assert_eq!(same(text, &text.replace("/a/", "../b/")), [true; 3]);
        for (old, new) in [
            ("k.cu", "j.cu"),
            ("/x/", "/"),
            (" 3", ""),
            ("/x/", "/include/c++/"),
        ] {
            assert_eq!(
                same(text, &text.replace(old, new))[..2],
                [false; 2],
                "{new}"
            );
        }
    }

    #[test]
    fn skipped_lines_count_only_for_the_numbers_of_those_that_follow() {
        let text =
            "# 1 \"k.cu\"\nvoid f() {g();\n# 3\nh();}\n#if 0\n# 1\n{ BODY }\n#endif\n# 4\nint a;\n";
        assert_eq!(
            same(text, &text.replace("BODY", "1;\n2;")),
            [false, true, true]
        );
        assert_eq!(
            same(text, &text.replace("# 4", "# 5")),
            [false, true, false]
        );
        assert_eq!(
            same(text, &text.replace("\n# 3\n", "")),
            [false, true, false]
        );
        let unmarked = text.replace("# 4\n", "");
        assert_eq!(
            same(&unmarked, &unmarked.replace("BODY", "\n")),
            [false, true, false]
        );
    }

    #[test]
    fn what_only_looks_skipped_counts() {
        for text in [
            "R\"(\n#if 0\nA\n#endif\n)\";\n",
            "#if 0\n#else\nA\n#endif\n",
            "#if 0\n#if 1\n#endif\n#endif\nA\n",
        ] {
            assert!(!same(text, &text.replace('A', "B"))[1], "{text}");
        }
        assert!(!same("a\nb\n", "ab\n")[1] && !same("a;\n#undef b\n", "a;#undef b\n")[1]);
    }

    #[test]
    fn code_that_asks_for_its_position_is_noticed() {
        let reads = |text: &str| {
            Outline::of(FileType::Preprocessed, text.as_bytes())
                .unwrap()
                .reads_positions
        };
        assert!(reads("int f(int line = __builtin_LINE());\n") && !reads("__builtin_trap();\n"));
    }
}
