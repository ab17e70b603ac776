//! The tokens of preprocessed text, as far as the survey needs them.

use bstr::ByteSlice;

use crate::inputs::scan::{is_word, split_word};
use crate::plan::literal_length;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    Word(&'a [u8]),
    /// A number, a character or a string.
    Literal,
    /// The `[[` that begins an attribute.
    AttributeStart,
    /// One character of punctuation.
    Mark(u8),
}

/// Splits a text into tokens, line by line. Directives have none.
#[derive(Debug, Default)]
pub struct Tokenizer {
    /// What ends the raw string that is open.
    raw_end: Option<Vec<u8>>,
}

impl Tokenizer {
    pub fn read<'a>(&mut self, mut line: &'a [u8], mut each: impl FnMut(Token<'a>)) {
        if self.raw_end.is_none() && line.trim_ascii_start().starts_with(b"#") {
            return;
        }
        loop {
            if let Some(end) = self.raw_end.take() {
                match line.split_once_str(&end) {
                    Some((_, rest)) => line = rest,
                    None => return self.raw_end = Some(end),
                }
            }
            line = line.trim_ascii_start();
            let Some((token, length)) = self.first(line) else {
                return;
            };
            each(token);
            line = &line[length..];
        }
    }

    /// The token that `text` starts with, and its length. Of a raw string, that is only the opening.
    fn first<'a>(&mut self, text: &'a [u8]) -> Option<(Token<'a>, usize)> {
        let (word, rest) = split_word(text);
        Some(match text {
            [] => return None,
            [b'"' | b'\'', ..] => (Token::Literal, literal_length(text)),
            // A number may hold digit separators.
            [b'0'..=b'9', ..] => {
                let digits = text
                    .iter()
                    .take_while(|&&byte| is_word(byte) || byte == b'\'');
                (Token::Literal, digits.count())
            }
            _ if word.ends_with(b"R") && rest.starts_with(b"\"") => {
                let (delimiter, body) = rest[1..].split_once_str("(").unwrap_or_default();
                self.raw_end = Some([b")", delimiter, b"\""].concat());
                (Token::Literal, text.len() - body.len())
            }
            _ if !word.is_empty() => (Token::Word(word), word.len()),
            [b'[', b'[', ..] => (Token::AttributeStart, 2),
            [b'<', b'%', ..] => (Token::Mark(b'{'), 2),
            [b'%', b'>', ..] => (Token::Mark(b'}'), 2),
            [mark, ..] => (Token::Mark(*mark), 1),
        })
    }
}
