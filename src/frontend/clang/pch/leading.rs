//! The directives with which a file begins: its includes, and the macros and conditions among them.

use std::io::Read;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::inputs::scan::{comment_length, split_word, words};
use crate::inputs::to_path;
use crate::system::Stamp;

/// How much of a file is searched for leading directives.
const SEARCHED_BYTES: u64 = 64 * 1024;

/// The name in an `#include`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Include {
    pub name: PathBuf,
    pub is_quoted: bool,
}

/// What a directive does.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Role {
    Include(Include),
    /// `#define` or `#undef`.
    Macro,
    If,
    /// `#else`, `#elif` or `#error`, which are taken only within a condition.
    Branch,
    EndIf,
    PragmaOnce,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Directive {
    pub role: Role,
    /// Its text, from the `#` to the end of its last line.
    pub text: Vec<u8>,
    pub line: usize,
    /// The file's bytes up to its end.
    pub end: usize,
}

impl Directive {
    /// Its name and the first word after that, such as `ifndef` and a macro.
    pub fn first_words(&self) -> (&[u8], &[u8]) {
        let mut words = words(&self.text);
        (
            words.next().unwrap_or_default(),
            words.next().unwrap_or_default(),
        )
    }
}

/// A file's directives, up to the first line that is anything else or that could mean something else in another file.
#[derive(Debug, PartialEq, Eq)]
pub struct Leading {
    pub directives: Vec<Directive>,
    /// The number of that first line.
    pub next_line: usize,
    pub stamp: Stamp,
}

impl Leading {
    pub fn read(path: &Path) -> Option<Self> {
        let file = std::fs::File::open(path).ok()?;
        let stamp = Stamp::of(&file.metadata().ok()?);
        let mut text = Vec::new();
        file.take(SEARCHED_BYTES).read_to_end(&mut text).ok()?;
        let (directives, next_line) = directives(&text);
        Some(Self {
            directives,
            next_line,
            stamp,
        })
    }
}

/// The statement that `directives` begin with: an include, a macro, or a whole `#if` block of those.
pub fn statement(directives: &[Directive]) -> Option<&[Directive]> {
    let mut depth = 0;
    for (at, directive) in directives.iter().enumerate() {
        match directive.role {
            Role::Include(_) | Role::Macro => {}
            Role::If => depth += 1,
            Role::Branch if depth > 0 => {}
            Role::EndIf if depth > 0 => depth -= 1,
            _ => return None,
        }
        if depth == 0 {
            return Some(&directives[..=at]);
        }
    }
    None
}

/// The directives with which a header protects itself, such as a guard, or `#pragma once` below a
/// condition. `None` if nothing keeps it from being read twice.
pub fn protection(directives: &[Directive]) -> Option<&[Directive]> {
    let mut length = None;
    for (at, directive) in directives.iter().enumerate() {
        let defines_guard = || match (directives[..at].last(), directive.first_words()) {
            (Some(test), (b"define", name)) => match test.first_words() {
                (b"ifndef", tested) => tested == name,
                _ => words(&test.text).take(3).eq([b"if", &b"defined"[..], name]),
            },
            _ => false,
        };
        match directive.role {
            Role::If => continue,
            Role::PragmaOnce => {}
            Role::Macro if defines_guard() => {}
            _ => break,
        }
        length = Some(at + 1);
    }
    Some(&directives[..length?])
}

/// What follows the comment that `text` starts with. `None` if clang could warn about it or splice it.
fn after_comment(text: &[u8]) -> Option<&[u8]> {
    let (comment, rest) = text.split_at(comment_length(text)?);
    let inside = comment[2..].trim_ascii_end();
    // A banner of slashes and stars is silent after `//`.
    let is_odd = comment[1] == b'*' && inside.contains_str("/*")
        || inside.contains_str("??/")
        || inside
            .lines()
            .any(|line| line.trim_ascii_end().ends_with(b"\\"))
        || !inside.is_utf8();
    (!is_odd).then_some(rest)
}

fn skip_blanks(text: &[u8]) -> &[u8] {
    text.trim_start_with(|c| c == ' ' || c == '\t')
}

/// The name that `operand` begins with, and what follows its line.
fn include(operand: &[u8]) -> Option<(Role, &[u8])> {
    let (is_quoted, (name, mut rest)) = match skip_blanks(operand) {
        [b'<', rest @ ..] => (false, rest.split_once_str(">")?),
        [b'"', rest @ ..] => (true, rest.split_once_str("\"")?),
        _ => return None,
    };
    while let Some(after) = after_comment(skip_blanks(rest)) {
        rest = after;
    }
    let end = skip_blanks(rest);
    let rest = end.strip_prefix(b"\n").or(end.strip_prefix(b"\r\n"))?;
    let is_plain = name.find_byteset("\n\\?").is_none();
    let name = to_path(name);
    is_plain.then_some((Role::Include(Include { name, is_quoted }), rest))
}

/// The line that `text` starts with, with those that are spliced to it, and what follows. `None` if
/// it might go on in some other way.
fn whole_line(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let is_spliced = |line: &[u8]| line.ends_with(b"\\") || line.ends_with(b"\\\r");
    let end = text
        .find_iter("\n")
        .find(|&end| !is_spliced(&text[..end]))?;
    let (line, rest) = text.split_at(end + 1);
    let joined = line.replace("\\\r\n", "").replace("\\\n", "");
    let last_comment = joined.rfind("/*").map(|start| &joined[start + 2..]);
    let may_go_on = last_comment.is_some_and(|comment| !comment.contains_str("*/"))
        || joined.trim_ascii_end().ends_with(b"\\")
        || joined.contains_str("??")
        || joined.contains_str("R\"");
    (!may_go_on).then_some((line, rest))
}

/// The directive that `text` starts with, and what follows it.
fn directive(text: &[u8]) -> Option<(Role, &[u8])> {
    let (name, operand) = split_word(skip_blanks(text.strip_prefix(b"#")?));
    if name == b"include" {
        return include(operand);
    }
    let (line, rest) = whole_line(operand)?;
    // A quoted name is looked for beside the file that asks for it.
    let is_local = || line.contains(&b'"') || line.contains_str("__LINE__");
    let role = match name {
        b"define" | b"undef" => Role::Macro,
        b"if" | b"elif" if is_local() => return None,
        b"if" | b"ifdef" | b"ifndef" => Role::If,
        b"elif" | b"else" | b"error" => Role::Branch,
        b"endif" => Role::EndIf,
        b"pragma" if split_word(skip_blanks(line)).0 == b"once" => Role::PragmaOnce,
        _ => return None,
    };
    Some((role, rest))
}

/// The leading directives of a file, and the number of the line at which they end.
fn directives(file: &[u8]) -> (Vec<Directive>, usize) {
    // clang takes a carriage return on its own for the end of a line, and warns about a NUL.
    let is_odd =
        |&at: &usize| file[at] == 0 || file[at] == b'\r' && file.get(at + 1) != Some(&b'\n');
    let file = &file[..(0..file.len()).find(is_odd).unwrap_or(file.len())];
    let mut text = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    let (mut found, mut line, mut counted) = (Vec::new(), 1, 0);
    loop {
        while let Some(rest) = after_comment(text.trim_ascii_start()) {
            text = rest;
        }
        text = text.trim_ascii_start();
        let start = file.len() - text.len();
        line += file[counted..start].find_iter("\n").count();
        counted = start;
        let Some((role, rest)) = directive(text) else {
            return (found, line);
        };
        let end = file.len() - rest.len();
        found.push(Directive {
            role,
            text: file[start..end].to_vec(),
            line,
            end,
        });
        text = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The line on which each statement begins.
    fn statements(text: &str) -> Vec<usize> {
        let (all, _) = directives(text.as_bytes());
        let (mut rest, mut lines) = (&all[..], Vec::new());
        while let Some(statement) = statement(rest) {
            assert!(
                statement.iter().all(|it| text[..it.end].ends_with('\n')),
                "{text}"
            );
            lines.push(statement[0].line);
            rest = &rest[statement.len()..];
        }
        lines
    }

    #[test]
    fn statements_end_at_anything_that_could_mean_something_else_in_another_file() {
        for (text, lines) in [
            (
                "\u{feff}/* a\r\n*/ #include <a>\r\n//*** b\r\n # include\"b/c.h\" // c\r\nint i;\n#include <d>\n",
                &[2, 4][..],
            ),
            (
                "#define X \\\n 1 /* x */\n#undef Y\n#include <b>\n",
                &[1, 3, 4],
            ),
            (
                "#if 1\n#ifdef A\n#error no\n#endif\n#else\n#include <a>\n#endif\n#include <b>\n",
                &[1, 8],
            ),
            ("#include <a>\n#if 1\n#include <b>\nint i;\n#endif\n", &[1]),
            ("#include <a>\n#include <b> junk\n", &[1]),
            ("#include <a>\n\r#include <b>\n", &[1]),
            ("#define X /* a\n#include <a> */\n", &[]),
            ("#define X /\\\n* a\n#include <a> */\n", &[]),
            ("#define X \\ \n#include <a>\n", &[]),
            ("#if __has_include(\"a\")\n#endif\n", &[]),
            ("#if __LINE__ > 1\n#endif\n", &[]),
            ("#include NAME\n", &[]),
            ("#pragma once\n#include <a>\n", &[]),
            ("#endif\n", &[]),
            ("// spliced \\\n#include <a>\n", &[]),
            ("/* #include <a>\n", &[]),
            ("/* /* warns */\n#include <a>\n", &[]),
        ] {
            assert_eq!(statements(text), lines, "{text}");
        }
    }

    #[test]
    fn a_header_is_protected_by_a_guard_or_a_pragma() {
        for (text, length) in [
            ("#pragma once\n#if A\n#include <a>\n#endif\n", Some(1)),
            ("#ifndef G\n#define G\n#define OTHER\n", Some(2)),
            ("#if !defined(G)\n#define G 1\n#pragma once\n", Some(3)),
            (
                "#if !defined(STABLE)\n#pragma once\n#include <a>\n",
                Some(2),
            ),
            ("#ifndef G\n#define H\n", None),
            ("#include <a>\n#pragma once\n", None),
        ] {
            let (all, _) = directives(text.as_bytes());
            assert_eq!(protection(&all).map(<[_]>::len), length, "{text}");
        }
    }
}
