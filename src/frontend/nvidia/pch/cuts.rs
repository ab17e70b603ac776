//! The places at which a host text can be cut into a prefix and the rest.

use std::io::{self, BufWriter, Read, Write};

use bstr::ByteSlice;

use crate::plan::{Line, LineReader, Marker, for_each_line, literal_length};
use crate::store::Digest;

/// The fewest bytes in a prefix. The CUDA headers alone are half as much, and gain too little.
const SMALLEST_PREFIX: u64 = 2 << 20;

/// The first line of every prefix. It stands for the marker that names the source.
pub const FIRST_LINE: &[u8] = b"# 1 \"<source>\"\n";

/// The start of a line marker that follows a whole declaration.
#[derive(Debug, Clone, Copy)]
pub struct Cut {
    pub offset: u64,
    /// The digest of the prefix.
    pub digest: Digest,
    /// How many of the text's diagnostic pragmas lie before it.
    pragmas: usize,
}

/// All that is known of a host text.
#[derive(Default)]
pub struct Cuts {
    /// The length of its first line.
    pub start: u64,
    /// In order. The last is where the source's own code begins, or before a pragma that gcc would forget.
    pub all: Vec<Cut>,
    diagnostic_pragmas: Vec<Vec<u8>>,
}

impl Cuts {
    pub fn of(text: impl Read) -> io::Result<Self> {
        let (mut cuts, mut state) = (Self::default(), State::default());
        let mut hasher = BufWriter::with_capacity(1 << 15, blake3::Hasher::new());
        let (mut reader, mut offset, mut source) = (LineReader::default(), 0, None);
        for_each_line(text, |line| {
            let at = offset;
            offset += line.len() as u64;
            if at == 0 {
                source = Marker::of(line)
                    .and_then(|it| it.quoted_name())
                    .map(<[u8]>::to_vec);
                (cuts.start, state.is_over) = (offset, source.is_none());
                return Ok(());
            }
            match reader.read(line) {
                _ if state.is_over => return Ok(()),
                Line::Marker(marker) if marker.quoted_name().is_some() && at >= SMALLEST_PREFIX => {
                    if state.is_between_declarations() {
                        hasher.flush()?;
                        cuts.all.push(Cut {
                            offset: at,
                            digest: hasher.get_ref().finalize().into(),
                            pragmas: cuts.diagnostic_pragmas.len(),
                        });
                    }
                    state.is_over = marker.quoted_name() == source.as_deref() && state.skipped == 0;
                }
                Line::Marker(_) => {}
                Line::InRawString => state.is_over = true,
                Line::Code => state.read(line.trim_ascii(), &mut cuts.diagnostic_pragmas),
            }
            hasher.write_all(line)
        })?;
        Ok(cuts)
    }

    /// The lines that must begin the rest, so that the same warnings are off as at the cut.
    pub fn reopening(&self, cut: &Cut) -> Vec<u8> {
        self.diagnostic_pragmas[..cut.pragmas].concat()
    }
}

/// What is open at a line of the text.
#[derive(Default)]
struct State {
    brackets: isize,
    is_mid_declaration: bool,
    conditionals: usize,
    /// How many of the conditionals lie from an `#if 0` on.
    skipped: usize,
    /// Pragmas such as `visibility push` that have had no `pop`.
    pushes: isize,
    /// Whether no later cut can be right.
    is_over: bool,
}

impl State {
    fn is_between_declarations(&self) -> bool {
        self.brackets == 0 && !self.is_mid_declaration && self.conditionals == 0 && self.pushes == 0
    }

    fn read(&mut self, line: &[u8], diagnostic_pragmas: &mut Vec<Vec<u8>>) {
        let Some(directive) = line.strip_prefix(b"#").map(<[u8]>::trim_ascii) else {
            return if self.skipped == 0 {
                self.read_code(line)
            };
        };
        if directive.starts_with(b"if") {
            self.conditionals += 1;
            self.skipped += usize::from(self.skipped > 0 || directive == b"if 0");
        } else if directive.starts_with(b"endif") {
            self.conditionals = self.conditionals.saturating_sub(1);
            self.skipped = self.skipped.saturating_sub(1);
        } else if directive.starts_with(b"el") {
            self.is_over = true;
        } else if let Some(pragma) = directive
            .strip_prefix(b"pragma")
            .filter(|_| self.skipped == 0)
        {
            let words = pragma
                .split(|byte| b" \t(),".contains(byte))
                .filter(|it| !it.is_empty());
            match Vec::from_iter(words.take(3))[..] {
                _ if self.conditionals > 0 => self.is_over = true,
                [b"GCC", b"diagnostic", b"push" | b"pop" | b"ignored"] => {
                    diagnostic_pragmas.push([line, b"\n"].concat());
                }
                [b"GCC", b"visibility", b"push"] | [b"pack", b"push", ..] => self.pushes += 1,
                [b"GCC", b"visibility", b"pop"] | [b"pack", b"pop"] => self.pushes -= 1,
                // These end with their loop or their file, or gcc passes over them.
                [
                    b"GCC",
                    b"unroll" | b"ivdep" | b"novector" | b"system_header",
                    ..,
                ]
                | [
                    b"unroll" | b"nounroll" | b"clang" | b"region" | b"endregion",
                    ..,
                ] => {}
                [b"omp", word, ..] if !matches!(word, b"declare" | b"begin" | b"requires") => {}
                _ => self.is_over = true,
            }
        }
    }

    fn read_code(&mut self, mut rest: &[u8]) {
        if let Some(last) = rest.last() {
            self.is_mid_declaration = !b";}".contains(last);
        }
        while let Some(at) = rest.find_byteset(b"{}()\"'") {
            let (byte, after) = (rest[at], &rest[at + 1..]);
            self.brackets +=
                isize::from(b"{(".contains(&byte)) - isize::from(b"})".contains(&byte));
            rest = if b"\"'".contains(&byte) {
                &rest[at + literal_length(&rest[at..])..]
            } else {
                after
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The files whose markers are cuts, in a text that goes on with `rest` after a large header.
    fn cuts(rest: &str) -> String {
        let filler = " ".repeat(SMALLEST_PREFIX as usize);
        let text = format!("# 1 \"k\"\n{filler}\n{rest}");
        let cuts = Cuts::of(text.as_bytes()).unwrap().all;
        (cuts.iter().map(|cut| &text[cut.offset as usize + 5..][..1])).collect()
    }

    #[test]
    fn a_cut_lies_between_declarations_and_not_past_the_sources_code() {
        let text = "# 1 \"a\"\nnamespace n { char c = '}';\n# 1 \"b\"\n}\n# 1 \"c\"\nint\n# 1 \"d\"\nx;\n\
            #if 0\n{\n# 1 \"e\"\n#endif\n# 1 \"k\"\nint y;\n# 1 \"f\"\n";
        assert_eq!(cuts(text), "ack");
    }

    #[test]
    fn no_cut_loses_a_pragma() {
        for (pragma, end, expected) in [
            ("GCC visibility push(hidden)", "GCC visibility pop", "ak"),
            ("pack(push, 1)", "pack(pop)", "ak"),
            ("pack(1)", "pack()", "a"),
            ("GCC diagnostic warning \"-Wshadow\"", "once", "a"),
            ("GCC diagnostic push", "unroll", "abk"),
        ] {
            let text =
                format!("# 1 \"a\"\n#pragma {pragma}\n# 1 \"b\"\n#pragma {end}\n# 1 \"k\"\n");
            assert_eq!(cuts(&text), expected, "{pragma}");
        }
    }
}
