//! Reads text that nvcc would give to `/bin/sh`, to find out whether a shell is needed at all.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// A line, cut into words as the shell would cut it.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct SplitLine {
    /// Quotes removed. Where the shell is needed, they show the line's shape but cannot be run.
    pub words: Vec<OsString>,
    /// The line expands, redirects or globs.
    pub needs_shell: bool,
}

/// The kind of quote that is open.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quote {
    None,
    Single,
    Double,
}

/// Cuts a line into words. `$NAME` in double quotes is expanded if `vars` has it; the last entry of a name holds.
pub fn split(line: &[u8], vars: &[(OsString, OsString)]) -> SplitLine {
    scan(line, vars).0
}

/// The quote that is open at the end of `text`.
pub fn open_quote(text: &[u8]) -> Quote {
    scan(text, &[]).1
}

fn scan(line: &[u8], vars: &[(OsString, OsString)]) -> (SplitLine, Quote) {
    let mut split = SplitLine::default();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = Quote::None;
    let mut rest = line;
    while let [byte, after @ ..] = rest {
        rest = after;
        if quote == Quote::None && matches!(byte, b' ' | b'\t') {
            split.words.extend(word.take().map(OsString::from_vec));
            continue;
        }
        let starts_word = word.is_none();
        let word = word.get_or_insert_default();
        match (quote, byte, rest) {
            (Quote::Single, b'\'', _) | (Quote::Double, b'"', _) => quote = Quote::None,
            (Quote::Single, ..) => word.push(*byte),
            (Quote::None, b'\'', _) => quote = Quote::Single,
            (Quote::None, b'"', _) => quote = Quote::Double,
            (Quote::None, b'\\', [next, after @ ..])
            | (Quote::Double, b'\\', [next @ (b'$' | b'`' | b'"' | b'\\'), after @ ..]) => {
                word.push(*next);
                rest = after;
            }
            (Quote::Double, b'$', _) if let Some((name, value)) = variable(rest, vars) => {
                word.extend(value.as_bytes());
                rest = &rest[name.len()..];
            }
            _ => {
                let unquoted =
                    b"|&;<>()*?[{\n".contains(byte) || (starts_word && b"~#".contains(byte));
                split.needs_shell |= b"$`".contains(byte) || (quote == Quote::None && unquoted);
                word.push(*byte);
            }
        }
    }
    split.words.extend(word.map(OsString::from_vec));
    split.needs_shell |= quote != Quote::None;
    (split, quote)
}

fn variable<'a>(text: &[u8], vars: &'a [(OsString, OsString)]) -> Option<&'a (OsString, OsString)> {
    let name = text
        .split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')
        .next()?;
    vars.iter().rfind(|(known, _)| known.as_bytes() == name)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn nvccs_own_quoting_needs_no_shell() {
        let vars = [("CICC_PATH".into(), "/a b".into())];
        let split = split(
            br#""$CICC_PATH/cicc" -I"d e" -DF="\"f\"" \$ORIGIN "a\b" '$x' """#,
            &vars,
        );
        assert_eq!(
            split.words,
            [
                "/a b/cicc",
                "-Id e",
                "-DF=\"f\"",
                "$ORIGIN",
                r"a\b",
                "$x",
                ""
            ]
        );
        assert!(!split.needs_shell);
    }

    #[test]
    fn expansions_need_the_shell() {
        for line in [r#"-D "A=$V""#, "\"`ar`\"", "a > b", "*.o", "~/x", "a 'open"] {
            assert!(split(line.as_bytes(), &[]).needs_shell, "{line}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_quoted_word_reads_back(word in prop::collection::vec(1u8.., 0..12)) {
            let word = OsString::from_vec(word);
            let line = crate::text::shell::quoted(&word);
            prop_assert_eq!(split(line.as_bytes(), &[]), SplitLine { words: vec![word], needs_shell: false });
        }
    }
}
