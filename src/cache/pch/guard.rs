//! Whether a header can be included twice. The source includes a precompiled one once more, after
//! all the others, and that must have no effect.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use crate::cache::scan::{split_word, without_comments};

/// The C library's headers, which often have text outside their guards.
const C_LIBRARY: &str = "assert complex ctype errno fenv float inttypes limits locale math setjmp \
    signal stdarg stdbool stddef stdint stdio stdlib string time wchar wctype";

/// Whether the language itself promises it: `<stdio.h>`, `<cstdio>` and their kin.
pub fn is_standard(name: &Path) -> bool {
    let name = name.as_os_str().as_bytes();
    let stem = name.strip_suffix(b".h").or(name.strip_prefix(b"c"));
    C_LIBRARY
        .split(' ')
        .any(|known| Some(known.as_bytes()) == stem)
}

/// A line as its directive and what follows. Other text has no directive.
fn directive(line: &[u8]) -> (&[u8], &[u8]) {
    let (name, rest) = line
        .strip_prefix(b"#")
        .map_or((&[][..], line), |rest| split_word(rest.trim_ascii_start()));
    (name, rest.trim_ascii())
}

/// The `X` of `#ifndef X` or `#if !defined(X)`.
fn guard_macro<'a>((name, condition): (&[u8], &'a [u8])) -> Option<&'a [u8]> {
    let operand = match name {
        b"ifndef" => condition,
        b"if" => condition
            .strip_prefix(b"!")?
            .trim_ascii_start()
            .strip_prefix(b"defined")?,
        _ => return None,
    };
    let (guard, rest) = split_word(operand.trim_start_with(|c| c == '(' || c.is_whitespace()));
    matches!(rest.trim_ascii(), b"" | b")").then_some(guard)
}

/// Whether the text has `#pragma once`, or lies wholly within a test of a macro that it defines.
pub fn is_guarded(text: &[u8]) -> bool {
    let code = without_comments(text);
    let lines = code
        .lines()
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty());
    let mut lines = lines.map(directive).peekable();
    let guard = lines.peek().copied().and_then(guard_macro);
    let (mut depth, mut is_defined, mut is_whole) = (0, false, true);
    while let Some((name, rest)) = lines.next() {
        match (name, depth) {
            (b"pragma", 0) if rest == b"once" => return true,
            (b"if" | b"ifdef" | b"ifndef", _) => depth += 1,
            (b"endif", _) => depth -= 1,
            (b"else" | b"elif", 1) => is_whole = false,
            (b"define", 1) if Some(split_word(rest).0) == guard => is_defined = true,
            (b"undef", _) if Some(rest) == guard => is_defined = false,
            _ => {}
        }
        is_whole &= depth > 0 || lines.peek().is_none();
    }
    is_defined && is_whole
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guard_must_cover_the_whole_file() {
        for (text, expected) in [
            ("/* c */\r\n#pragma once\r\nint i;", true),
            (
                "// c\n#ifndef A\n#define A 1\n#if B\n#else\n#endif\n#endif // A\n\n",
                true,
            ),
            ("#if !defined( A )\n# define A\n#endif", true),
            ("#ifndef D\n#define D 1\n#endif\n#undef LEVEL", false),
            ("#ifndef X\n#define X(a)\nX(1)\n#undef X\n#endif", false),
            ("#ifndef A\n#define A\n#else\nint again;\n#endif", false),
            ("#if !defined(A) || B\n#define A\n#endif", false),
            ("#if A\n#pragma once\n#endif", false),
        ] {
            assert_eq!(is_guarded(text.as_bytes()), expected, "{text}");
        }
        assert!(
            is_standard("cassert".as_ref())
                && is_standard("string.h".as_ref())
                && !is_standard("string".as_ref())
        );
    }
}
