//! Finds a word's row in the table.

use std::sync::OnceLock;

use super::table::{self, Row};
use super::tool::Tool;

/// Where a flag has its value. Among spellings of one name, a later form is tried first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Arity {
    /// `NAME*`
    Family,
    /// `NAME*:`
    FamilyThenWord,
    /// `NAME=`
    AfterEquals,
    /// `NAME::`
    JoinedOrNextWord,
    /// `NAME:`
    NextWord,
    /// `NAME`
    Switch,
}

/// One spelling of a row.
#[derive(Debug)]
pub(super) struct Spelling {
    /// The name as the table writes it, without the marks of its arity.
    pub name: &'static str,
    /// What a word must be, or begin with.
    pub text: &'static [u8],
    pub arity: Arity,
    pub row: &'static Row,
}

/// The spellings of one tool, sorted by their text.
pub(super) struct FlagIndex {
    spellings: Vec<Spelling>,
    /// Whether `--name` and `-name` are the same, as they are to NVIDIA's tools.
    ignores_second_dash: bool,
}

/// The index of some sections of the table. It is built when it is first asked for.
macro_rules! index {
    (ignores_second_dash: $ignores:literal, $($section:ident),+) => {{
        static INDEX: OnceLock<FlagIndex> = OnceLock::new();
        INDEX.get_or_init(|| FlagIndex::new(&[$(table::$section),+], $ignores))
    }};
}

impl FlagIndex {
    pub fn of(tool: Tool) -> &'static Self {
        match tool {
            Tool::Compiler | Tool::CudaClang => index!(ignores_second_dash: false, COMPILER),
            Tool::Cudafe => index!(ignores_second_dash: true, NVIDIA, EDG, CUDAFE),
            Tool::Cicc => index!(ignores_second_dash: true, NVIDIA, EDG, CICC),
            Tool::Ptxas => index!(ignores_second_dash: true, NVIDIA, PTXAS),
            Tool::Fatbinary => index!(ignores_second_dash: true, NVIDIA, FATBINARY),
            Tool::Nvlink => index!(ignores_second_dash: true, NVIDIA, NVLINK),
            Tool::Archiver => index!(ignores_second_dash: false, ARCHIVER),
        }
    }

    pub fn of_linker() -> &'static Self {
        index!(ignores_second_dash: true, LINKER)
    }

    fn new(sections: &[&'static [Row]], ignores_second_dash: bool) -> Self {
        let mut index = Self {
            spellings: Vec::new(),
            ignores_second_dash,
        };
        for row in sections.iter().copied().flatten() {
            for written in row.spellings.split_ascii_whitespace() {
                let (name, text, arity) = read_spelling(written);
                let text = index.normalised(text.as_bytes());
                index.spellings.push(Spelling {
                    name,
                    text,
                    arity,
                    row,
                });
            }
        }
        (index.spellings).sort_unstable_by_key(|spelling| (spelling.text, spelling.arity));
        index
    }

    fn normalised<'a>(&self, word: &'a [u8]) -> &'a [u8] {
        match word {
            [b'-', b'-', ..] if self.ignores_second_dash => &word[1..],
            _ => word,
        }
    }

    /// The longest spelling that fits the word, and the rest of the word.
    pub fn find<'a>(&self, word: &'a [u8]) -> Option<(&Spelling, &'a [u8])> {
        let word = self.normalised(word);
        // The beginnings of a word sort before it, the longest last.
        let end = (self.spellings).partition_point(|spelling| spelling.text <= word);
        let before = self.spellings[..end].iter().rev();
        before
            .take_while(|spelling| spelling.text.first() == word.first())
            .find_map(|spelling| {
                let rest = word.strip_prefix(spelling.text)?;
                let is_whole = matches!(spelling.arity, Arity::Switch | Arity::NextWord);
                (rest.is_empty() || !is_whole).then_some((spelling, rest))
            })
    }
}

/// A spelling's name, the text that a word begins with, and its arity.
fn read_spelling(written: &'static str) -> (&'static str, &'static str, Arity) {
    let (marks, arity) = match written.as_bytes() {
        [.., b'='] => return (&written[..written.len() - 1], written, Arity::AfterEquals),
        [.., b'*', b':'] => (2, Arity::FamilyThenWord),
        [.., b':', b':'] => (2, Arity::JoinedOrNextWord),
        [.., b':'] => (1, Arity::NextWord),
        [.., b'*'] => (1, Arity::Family),
        _ => (0, Arity::Switch),
    };
    let name = &written[..written.len() - marks];
    (name, name, arity)
}

#[test]
fn no_spelling_is_in_two_rows() {
    use Tool::*;
    let indexes = [Compiler, Cudafe, Cicc, Ptxas, Fatbinary, Nvlink, Archiver].map(FlagIndex::of);
    for index in indexes.into_iter().chain([FlagIndex::of_linker()]) {
        for pair in index.spellings.windows(2) {
            let [a, b] = [&pair[0], &pair[1]].map(|it| (it.text, it.arity));
            assert_ne!(a, b, "{}", pair[0].name);
        }
    }
}
