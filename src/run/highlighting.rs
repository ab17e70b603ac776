//! Taking the syntax highlighting out of the source lines that clang quotes.
//!
//! clang 18 and later colour keywords and literals there, but not on top of a precompiled header. So
//! that messages are the same with the cache and without, they never have those colours.

use bstr::ByteSlice;

const RESET: &[u8] = b"\x1b[0m";
/// The codes that occur only in quoted lines: a colour that is not bold, and reversed text.
const QUOTING_CODES: [&[u8]; 2] = [b"\x1b[0;3", b"\x1b[7m"];

/// The messages, with each quoted line as clang prints one that has nothing to highlight.
pub fn without_highlighting(messages: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(messages.len());
    for line in messages.lines_with_terminator() {
        if !line.ends_with(b"\n") || !QUOTING_CODES.iter().any(|code| line.contains_str(code)) {
            text.extend(line);
            continue;
        }
        // This one ends the colour of the line before.
        text.extend(line.strip_prefix(RESET).map_or(&[][..], |_| RESET));
        let mut pieces = line[..line.len() - 1].split_str("\x1b[");
        text.extend(pieces.next().unwrap_or_default());
        text.extend(
            pieces.flat_map(|piece| piece.split_once_str("m").map_or(piece, |(_, rest)| rest)),
        );
        text.extend(RESET.iter().chain(b"\n"));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_quoted_lines_lose_their_colours() {
        let message = "\x1b[1ma.h:1:2: \x1b[0m\x1b[0;1;35mwarning: \x1b[0mx\n";
        let highlighted = format!("{message}\x1b[0m 1 | \x1b[0;34mint\x1b[0m m;\x1b[0m\n");
        let plain = format!("{message}\x1b[0m 1 | int m;\x1b[0m\n");
        assert_eq!(
            without_highlighting(highlighted.as_bytes()),
            plain.as_bytes()
        );
    }
}
