//! nvcc's three ways of cutting text: option files, `NVCC_*_FLAGS` and comma lists.
//!
//! In all three, double quotes group and a backslash protects the next byte. Single quotes are
//! ordinary.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use crate::error::{Error, Result};

/// The words of an option file. Quotes are removed.
pub fn of_option_file(text: &[u8]) -> Result<Vec<OsString>> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    closed(cut(text, u8::is_ascii_whitespace, Quotes::Drop))
}

/// The words of `NVCC_PREPEND_FLAGS` or `NVCC_APPEND_FLAGS`. Quotes stay.
pub fn of_variable(text: &[u8]) -> Result<Vec<OsString>> {
    closed(cut(text, u8::is_ascii_whitespace, Quotes::Keep))
}

/// The items of a list option's value. Quotes stay, and empty items vanish.
pub fn of_list(text: &[u8]) -> Vec<OsString> {
    cut(text, |&byte| byte == b',', Quotes::Keep).words
}

/// Whether double quotes stay in the words.
#[derive(PartialEq)]
enum Quotes {
    Keep,
    Drop,
}

/// The words of a text, and whether it ends within quotes.
struct CutText {
    words: Vec<OsString>,
    open_quote: bool,
}

fn cut(text: &[u8], separates: fn(&u8) -> bool, quotes: Quotes) -> CutText {
    let (mut words, mut word, mut open_quote) = (Vec::new(), Vec::new(), false);
    let mut bytes = text.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => word.extend(bytes.next()),
            b'"' => {
                open_quote = !open_quote;
                word.extend((quotes == Quotes::Keep).then_some(b'"'));
            }
            _ if separates(byte) && !open_quote => words.push(std::mem::take(&mut word)),
            _ => word.push(*byte),
        }
    }
    words.push(word);
    let words = words
        .into_iter()
        .filter(|word| !word.is_empty())
        .map(OsString::from_vec)
        .collect();
    CutText { words, open_quote }
}

fn closed(cut: CutText) -> Result<Vec<OsString>> {
    if cut.open_quote {
        return Err(Error::new("a double quote is never closed")
            .fix("close it, or write \\\" for the character itself"));
    }
    Ok(cut.words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_file_loses_quotes_and_one_level_of_backslashes() {
        let text = r#"-DA=\"s\" "-DB=a b" -DC=\\\"s\\\" -DD=a\\,b 'x #"#;
        let words = of_option_file(format!("\u{feff}{text}\r\n\r\n").as_bytes()).unwrap();
        assert_eq!(
            words,
            [
                r#"-DA="s""#,
                "-DB=a b",
                r#"-DC=\"s\""#,
                r"-DD=a\,b",
                "'x",
                "#"
            ]
        );
        assert!(of_option_file(b"-DA=\"open").is_err());
    }

    #[test]
    fn variables_and_lists_keep_their_quotes() {
        assert_eq!(
            of_variable(br#" -DP="a b"  -g"#).unwrap(),
            [r#"-DP="a b""#, "-g"]
        );
        assert_eq!(
            of_list(br#"A="1,2",,B=x\,y,f(x,y)"#),
            [r#"A="1,2""#, "B=x,y", "f(x", "y)"]
        );
    }
}
