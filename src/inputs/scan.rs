//! What a source's text says about the files and clocks that preprocessing it may consult.
//!
//! No macro is expanded and no condition evaluated, so the answer is a superset: a name under
//! `#if 0` counts too. That can cost a hit, never make one wrong.

use std::io::{self, Read};
use std::sync::LazyLock;

use bstr::ByteSlice;
use memchr::memmem::Finder;

use crate::plan::{for_each_piece, literal_length};

/// Text that makes a result depend on more than the headers that were read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hazard {
    Clock,
    Embeds,
    /// `__has_include` of a macro, or under a name that does not show what it is, or a
    /// `#pragma GCC dependency`.
    HiddenProbe,
}

/// What the text of one source or header shows without being preprocessed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scan {
    /// The names in `#include` lines and in `__has_include` probes.
    pub names: Vec<Vec<u8>>,
    /// Those of them that are probed.
    pub probes: Vec<Vec<u8>>,
    /// The words in probed names that go through a macro, where a macro of that name replaces them.
    pub replaceable: Vec<Vec<u8>>,
    /// The macros without parameters that the text defines, a line each.
    pub macros: Vec<u8>,
    /// What looks like a header's name in the value of a macro.
    pub macro_names: Vec<Vec<u8>>,
    /// Whether a macro probes a quoted name, which is looked for beside the file that uses the macro.
    pub probes_beside_user: bool,
    /// Whether the text has a `#pragma once`.
    pub once: bool,
    /// Whether an `#include` takes its name from a macro.
    pub computed: bool,
    pub hazard: Option<Hazard>,
}

/// The searches that lead to every word of interest, and skip the rest at memory speed.
static WORD_FINDERS: LazyLock<[Finder<'static>; 11]> = LazyLock::new(|| {
    [
        "nclude",
        "INCLUDE",
        "import",
        "embed",
        "ncbin",
        "NCBIN",
        "__TIME",
        "__DATE__",
        "define",
        "once",
        "dependency",
    ]
    .map(Finder::new)
});

impl Scan {
    pub fn of_reader(reader: impl Read) -> io::Result<Self> {
        let mut scan = Self::default();
        for_each_piece(reader, |piece| {
            let found = Self::of(piece);
            scan.names.extend(found.names);
            scan.probes.extend(found.probes);
            scan.replaceable.extend(found.replaceable);
            scan.macros.extend(found.macros);
            scan.macro_names.extend(found.macro_names);
            scan.probes_beside_user |= found.probes_beside_user;
            scan.once |= found.once;
            scan.computed |= found.computed;
            scan.hazard = scan.hazard.or(found.hazard);
        })?;
        Ok(scan)
    }

    /// Scans a text. Comments are told from code only where that could clear the text of a hazard, or where one
    /// could hide what a probe's line begins with.
    pub fn of(text: &[u8]) -> Self {
        let mut scan = Self::with_comments(text);
        if scan.hazard.is_some() || !scan.probes.is_empty() {
            let code = Self::with_comments(&without_comments(text));
            scan.hazard = code.hazard;
            scan.replaceable = code.replaceable;
            scan.probes_beside_user = code.probes_beside_user;
        }
        scan
    }

    fn with_comments(text: &[u8]) -> Self {
        let mut scan = Self::default();
        for at in WORD_FINDERS.iter().flat_map(|clue| clue.find_iter(text)) {
            let start = text[..at].iter().rposition(|&byte| !is_word(byte));
            let (before, rest) = text.split_at(start.map_or(0, |at| at + 1));
            let (word, after) = split_word(rest);
            scan.hazard = scan.note(before, word, after).or(scan.hazard);
        }
        scan
    }

    fn note(&mut self, before: &[u8], word: &[u8], after: &[u8]) -> Option<Hazard> {
        match word {
            b"include" | b"include_next" | b"import" if opens_directive(before) => {
                match header_name(after) {
                    Some(name) => self.names.push(name.to_vec()),
                    None => {
                        self.computed = true;
                        self.macro_names.extend(header_like(rest_of_line(after)));
                    }
                }
                None
            }
            b"define" if opens_directive(before) => {
                let (name, value) = split_word(skip_blanks(after));
                if !value.starts_with(b"(") {
                    self.macros.extend(name.iter().chain(b"\n"));
                }
                self.macro_names.extend(header_like(rest_of_line(value)));
                None
            }
            b"once" => {
                self.once |= last_words(before).contains_str("ragma");
                None
            }
            b"dependency" => {
                let is_pragma = ["GCC", "clang"]
                    .iter()
                    .any(|owner| before.trim_ascii_end().ends_with_str(owner));
                (is_pragma && matches!(skip_blanks(after), [b'"' | b'<' | b'\\', ..]))
                    .then_some(Hazard::HiddenProbe)
            }
            b"__TIME__" | b"__DATE__" | b"__TIMESTAMP__" => Some(Hazard::Clock),
            b"__has_embed" if skip_blanks(after).starts_with(b"(") => Some(Hazard::Embeds),
            b"embed" if opens_directive(before) => Some(Hazard::Embeds),
            _ if reads_into_assembly(before, word, after) => Some(Hazard::Embeds),
            _ if is_probe(word) => self.note_probe(before, word, after),
            _ => None,
        }
    }

    /// Notes a probe, which is `__has_include`, or a macro named after it, such as `_CCCL_HAS_INCLUDE`. One may
    /// pass its operand on to another, because its own uses are seen in turn.
    fn note_probe(&mut self, before: &[u8], word: &[u8], after: &[u8]) -> Option<Hazard> {
        let operand = skip_blanks(after).strip_prefix(b"(");
        if let Some(name) = operand.and_then(header_name) {
            self.names.push(name.to_vec());
            self.probes.push(name.to_vec());
            let defined = macro_being_defined(before);
            let is_direct =
                defined.is_none() && word.starts_with(b"__has_include") && !is_argument(before);
            let is_quoted = operand.is_some_and(|text| skip_blanks(text).starts_with(b"\""));
            self.probes_beside_user |= is_quoted && defined.is_some();
            if is_direct || is_quoted {
                return None;
            }
            self.replaceable.extend(words(name).map(<[u8]>::to_vec));
            let parameters = defined
                .and_then(|name| parameters(before, name))
                .unwrap_or_default();
            let is_parameter =
                |word| word == b"__VA_ARGS__" || words(parameters).any(|it| it == word);
            return (words(name).any(is_parameter) || name.find_byteset("#(").is_some())
                .then_some(Hazard::HiddenProbe);
        }
        let hidden = match (macro_being_defined(before), operand) {
            (Some(b""), _) => false,
            (Some(name), Some(operand)) => !is_probe(name) || !is_parameter(before, name, operand),
            (Some(name), None) => !is_probe(name),
            (None, operand) => operand.is_some(),
        };
        hidden.then_some(Hazard::HiddenProbe)
    }
}

pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word(byte))
        .filter(|word| !word.is_empty())
}

pub fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|&&byte| is_word(byte)).count())
}

fn is_probe(word: &[u8]) -> bool {
    let ends_with = |end: &str| {
        word.len()
            .checked_sub(end.len())
            .is_some_and(|at| word[at..].eq_ignore_ascii_case(end.as_bytes()))
    };
    ends_with("has_include") || ends_with("has_include_next")
}

/// Skips blanks, comments and line splices within a line.
fn skip_blanks(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [b' ' | b'\t', rest @ ..]
            | [b'\\', b'\n', rest @ ..]
            | [b'\\', b'\r', b'\n', rest @ ..] => rest,
            [b'/', b'*', rest @ ..] => rest.split_once_str("*/").unwrap_or_default().1,
            _ => return text,
        };
    }
}

/// Whether `#` may stand before the word that follows this text.
fn opens_directive(before: &[u8]) -> bool {
    let before = before.trim_ascii_end();
    ["#", "%:", "*/", "\\"]
        .iter()
        .any(|end| before.ends_with_str(end))
}

/// Whether the word is an assembler's `.incbin` or `.include`. Assemblers ignore the case of directives.
fn reads_into_assembly(before: &[u8], word: &[u8], after: &[u8]) -> bool {
    let is_quoted = || matches!(skip_blanks(after), [b'"', ..] | [b'\\', b'"', ..]);
    word.eq_ignore_ascii_case(b"incbin")
        || before.ends_with(b".") && word.eq_ignore_ascii_case(b"include") && is_quoted()
}

/// The name in a leading `<name>` or `"name"`.
fn header_name(text: &[u8]) -> Option<&[u8]> {
    let (close, rest) = match skip_blanks(text) {
        [b'<', rest @ ..] => (b'>', rest),
        [b'"', rest @ ..] => (b'"', rest),
        _ => return None,
    };
    let end = memchr::memchr2(close, b'\n', rest)?;
    Some(&rest[..end]).filter(|name| rest[end] == close && !name.ends_with(b"\\"))
}

/// The text from the start of the logical line that `before` ends in.
fn current_line(before: &[u8]) -> &[u8] {
    let start = memchr::memrchr_iter(b'\n', before).find(|&end| !is_spliced(&before[..end]));
    &before[start.map_or(0, |end| end + 1)..]
}

/// Whether `before` ends inside the parentheses of a macro's call.
fn is_argument(before: &[u8]) -> bool {
    let line = current_line(before);
    let mut open = Vec::new();
    for at in memchr::memchr2_iter(b'(', b')', line) {
        let start = line[..at].trim_end_with(|c| c.is_ascii_whitespace() || c == '\\');
        let word = start.rsplit(|&byte| !is_word(byte)).next();
        match line[at] {
            b'(' => open.push(!matches!(word, Some(b"" | b"if" | b"elif"))),
            _ => drop(open.pop()),
        }
    }
    open.contains(&true)
}

/// Within a `#define`, the macro's name, which is empty if it has yet to come.
fn macro_being_defined(before: &[u8]) -> Option<&[u8]> {
    let directive = skip_blanks(current_line(before)).strip_prefix(b"#")?;
    let rest = skip_blanks(directive).strip_prefix(b"define")?;
    Some(split_word(skip_blanks(rest)).0)
}

/// The parameter list of the macro `name`, whose definition `before` ends in.
fn parameters<'a>(before: &'a [u8], name: &[u8]) -> Option<&'a [u8]> {
    let (_, definition) = current_line(before).split_once_str("define")?;
    let list = skip_blanks(definition)
        .strip_prefix(name)?
        .strip_prefix(b"(")?;
    Some(list.split_once_str(")")?.0)
}

/// Whether `operand` is just the one parameter of that macro.
fn is_parameter(before: &[u8], name: &[u8], operand: &[u8]) -> bool {
    let (word, rest) = split_word(skip_blanks(operand));
    skip_blanks(rest).starts_with(b")")
        && parameters(before, name).is_some_and(|only| only.trim_ascii() == word || only == b"...")
}

/// Enough of the end of `before` to hold `# pragma` or `_Pragma("`.
fn last_words(before: &[u8]) -> &[u8] {
    let before = before.trim_ascii_end();
    &before[before.len().saturating_sub(16)..]
}

/// The text up to the end of the logical line.
fn rest_of_line(text: &[u8]) -> &[u8] {
    let end = memchr::memchr_iter(b'\n', text).find(|&end| !is_spliced(&text[..end]));
    &text[..end.unwrap_or(text.len())]
}

fn is_spliced(line: &[u8]) -> bool {
    matches!(line, [.., b'\\'] | [.., b'\\', b'\r'])
}

/// The runs of a path's characters that stand in quotes or angle brackets, climb, or end as headers do.
fn header_like(text: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let in_path = |byte: &u8| is_word(*byte) || b"./+-".contains(byte) || !byte.is_ascii();
    let mut previous = b' ';
    text.split_inclusive(move |byte| !in_path(byte))
        .filter_map(move |run| {
            let closer = run.last().copied().filter(|byte| !in_path(byte));
            let name = &run[..run.len() - usize::from(closer.is_some())];
            let opener = std::mem::replace(&mut previous, closer.unwrap_or_default());
            let is_enclosed = matches!((opener, closer), (b'<', Some(b'>')) | (b'"', Some(b'"')));
            let climbs = name.split_str("/").any(|part| part == b"..");
            let has_suffix = [".h", ".hpp", ".cuh", ".inl"]
                .iter()
                .any(|end| name.ends_with_str(end));
            (!name.is_empty() && (is_enclosed || climbs || has_suffix)).then(|| name.to_vec())
        })
}

/// The length of the comment that `text` starts with.
pub fn comment_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'/', b'/', ..] => Some(text.find_byte(b'\n').unwrap_or(text.len())),
        [b'/', b'*', rest @ ..] => Some(rest.find("*/").map_or(text.len(), |end| end + 4)),
        _ => None,
    }
}

/// The text with a blank for each comment. Raw strings may hold anything, so from the first one on all text is kept.
fn without_comments(mut text: &[u8]) -> Vec<u8> {
    let mut code = Vec::with_capacity(text.len());
    while !text.is_empty() {
        if let Some(length) = comment_length(text) {
            code.push(b' ');
            text = &text[length..];
            continue;
        }
        let length = match text {
            [b'R', b'"', ..] => text.len(),
            [b'"' | b'\'', ..] => literal_length(text),
            // A number may hold digit separators.
            [b'0'..=b'9', ..] if !code.last().is_some_and(|&byte| is_word(byte)) => {
                let in_number = |byte: &&u8| is_word(**byte) || b".'".contains(byte);
                text.iter().take_while(in_number).count()
            }
            _ => 1,
        };
        code.extend(&text[..length]);
        text = &text[length..];
    }
    code
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn names(text: &str) -> Vec<String> {
        let scan = Scan::of_reader(text.as_bytes()).unwrap();
        assert_eq!(scan.hazard, None, "{text}");
        scan.names
            .iter()
            .map(|name| name.as_bstr().to_string())
            .collect()
    }

    #[test]
    fn names_are_found_however_they_are_laid_out() {
        for text in [
            "#include <a/b.h>",
            "\u{feff}#include\"a/b.h\"\r\n",
            "  #  include_next\t<a/b.h> // c",
            "#/* c */include /* c */ \\\r\n <a/b.h>",
            "%:import <a/b.h>",
            "#if __has_include ( \"a/b.h\" )",
            "#if X && \\\n _CCCL_HAS_INCLUDE(<a/b.h>)",
            "#define HAVE_B __has_include_next(<a/b.h>)",
        ] {
            assert_eq!(names(text), ["a/b.h"], "{text}");
        }
        assert!(Scan::of(b"#include HEADER(x)").computed);
    }

    #[test]
    fn macros_show_what_they_may_put_into_a_name() {
        let scan = Scan::of(
            b"#define A <../v>\n#define F(x) S(d/x.h) \\\n\"q\" a.b...\n#if MY_HAS_INCLUDE(<A/b>)",
        );
        assert_eq!(scan.macros, b"A\n");
        assert_eq!(scan.macro_names, [&b"../v"[..], b"d/x.h", b"q"]);
        assert_eq!(scan.replaceable, [b"A", b"b"]);
        let replaceable = |text: &[u8]| Scan::of(text).replaceable.len();
        assert_eq!(replaceable(b"#if (F(1) && (__has_include(<A/b>)))"), 0);
        assert_eq!(replaceable(b"#if F \\\n((1) && __has_include(<A/b>))"), 2);
    }

    #[test]
    fn harmless_text_is_no_hazard() {
        for text in [
            "#ifdef __has_include\n# define _CCCL_HAS_INCLUDE(_X) __has_include(_X)\n#endif",
            "#define MY_HAS_INCLUDE(...) __has_include(__VA_ARGS__)",
            "#ifndef __has_include\n#define __has_include(...) 0\n#endif",
            "#if defined(__has_include)",
            "// built on __DATE__\n/* at __TIME__, see __has_include(x) */ char c = '\"';",
            "int embed, my__TIME__; list.include(x);",
        ] {
            assert_eq!(names(text), [""; 0]);
        }
    }

    #[test]
    fn hazards_are_found() {
        for (text, hazard) in [
            ("auto t = \"//\" __TIME__;", Hazard::Clock),
            ("auto r = R\"(\"/*)\"; f(__DATE__);", Hazard::Clock),
            ("/**/ __TIMESTAMP__", Hazard::Clock),
            ("# embed \"a\"", Hazard::Embeds),
            ("#if __has_embed(\"a\")", Hazard::Embeds),
            ("asm(\"\\t.incbin \\\"a\\\"\");", Hazard::Embeds),
            ("asm(\".include \\\"a\\\"\");", Hazard::Embeds),
            ("asm(\".INCBIN a\");", Hazard::Embeds),
            ("#if __has_include(NAME)", Hazard::HiddenProbe),
            ("#if _CCCL_HAS_INCLUDE(NAME)", Hazard::HiddenProbe),
            ("#define HAVE(x) __has_include(x)", Hazard::HiddenProbe),
            ("#define HAVE __has_include", Hazard::HiddenProbe),
            (
                "#define HAVE(a, x) __has_include(<d/x.h>)",
                Hazard::HiddenProbe,
            ),
            (
                "#define HAVE(...) __has_include(<__VA_ARGS__>)",
                Hazard::HiddenProbe,
            ),
            (
                "#define HAVE(x) /* a\nb */ __has_include(<x.h>)",
                Hazard::HiddenProbe,
            ),
            (
                "/* a\n*/ #define HAVE(x) __has_include(<x.h>)",
                Hazard::HiddenProbe,
            ),
            ("#if MY_HAS_INCLUDE(<DIR()/a.h>)", Hazard::HiddenProbe),
            ("asm(\".\" TEXT(incbin) \" a\");", Hazard::Embeds),
            ("f(1'000, \"'/*\", __TIME__);", Hazard::Clock),
            ("#pragma GCC dependency \"g.y\"", Hazard::HiddenProbe),
            (
                "#define MY_HAS_INCLUDE(x) __has_include(QUOTE(x))",
                Hazard::HiddenProbe,
            ),
            (
                "#define MY_HAS_INCLUDE __has_include(NAME)",
                Hazard::HiddenProbe,
            ),
        ] {
            assert_eq!(Scan::of(text.as_bytes()).hazard, Some(hazard), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(5), ..ProptestConfig::default() })]

        #[test]
        fn a_line_is_seen_whatever_follows(tail in r#"(#define|__has_include|include|[ (x)<>"'/*\\\nR]){0,30}"#) {
            let scan = Scan::of(format!("#include <a>\n__TIME__\n{tail}").as_bytes());
            prop_assert_eq!(&scan.names[0], b"a");
            prop_assert!(scan.hazard.is_some());
        }
    }
}
