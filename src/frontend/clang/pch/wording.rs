//! The form of clang's messages: places, chains of includes, colours, and the count at the end.

use bstr::ByteSlice;

use crate::text::counted;

/// The beginning of each line in a chain of includes.
pub const STACK_LINE: &[u8] = b"In file included from ";

/// The escape sequences that a line begins with, and the rest. clang ends a colour after the line break.
pub fn split_colours(line: &[u8]) -> (&[u8], &[u8]) {
    let mut rest = line;
    while let Some((_, after)) = rest
        .strip_prefix(b"\x1b[")
        .and_then(|code| code.split_once_str("m"))
    {
        rest = after;
    }
    line.split_at(line.len() - rest.len())
}

/// What a message or a note is about.
#[derive(Debug, PartialEq, Eq)]
pub struct Place {
    pub file: Vec<u8>,
    line_and_column: (u64, u64),
}

fn number(digits: &[u8]) -> Option<u64> {
    digits.to_str().ok()?.parse().ok()
}

impl Place {
    fn of(line: &[u8]) -> Option<Self> {
        const LEVELS: [&str; 5] = [
            ": warning: ",
            ": note: ",
            ": error: ",
            ": fatal error: ",
            ": remark: ",
        ];
        let line = anstream::adapter::strip_bytes(line).into_vec();
        let end = LEVELS.iter().filter_map(|level| line.find(level)).min()?;
        let (rest, column) = line[..end].rsplit_once_str(":")?;
        let (file, row) = rest
            .rsplit_once_str(":")
            .filter(|_| !line.starts_with(b" "))?;
        Some(Self {
            file: file.to_vec(),
            line_and_column: (number(row)?, number(column)?),
        })
    }

    /// The place of the message that `text` begins with. `None` if it begins with anything else.
    pub fn of_first(text: &[u8]) -> Option<Self> {
        Self::of(text.lines().find(|line| !line.starts_with(STACK_LINE))?)
    }

    pub fn of_last(text: &[u8]) -> Option<Self> {
        text.lines().rev().find_map(Self::of)
    }
}

/// A line such as "2 warnings and 1 error generated when compiling for sm_80."
#[derive(Debug, PartialEq, Eq)]
pub struct Summary {
    warnings: usize,
    errors: usize,
    /// What follows "generated".
    ending: Vec<u8>,
}

impl Summary {
    fn of(line: &[u8]) -> Option<Self> {
        let (counts, ending) = line.split_once_str(" generated")?;
        let mut summary = Self {
            warnings: 0,
            errors: 0,
            ending: ending.to_vec(),
        };
        for count in counts.split_str(" and ") {
            let (digits, noun) = count.split_once_str(" ")?;
            let field = match noun {
                b"warning" | b"warnings" => &mut summary.warnings,
                b"error" | b"errors" => &mut summary.errors,
                _ => return None,
            };
            *field = number(digits)?.try_into().ok()?;
        }
        Some(summary)
    }

    /// The text before the last summary, that summary, and the text after it.
    pub fn split(text: &[u8]) -> Option<(&[u8], Self, &[u8])> {
        let mut end = text.len();
        for line in text.lines_with_terminator().rev() {
            let (_, plain) = split_colours(line);
            if let Some(summary) = Self::of(plain) {
                return Some((&text[..end - plain.len()], summary, &text[end..]));
            }
            end -= line.len();
        }
        None
    }

    pub fn plus(mut self, earlier: Option<Self>) -> Self {
        if let Some(earlier) = earlier {
            self.warnings = self.warnings.saturating_add(earlier.warnings);
            self.errors = self.errors.saturating_add(earlier.errors);
        }
        self
    }

    pub fn line(&self) -> Vec<u8> {
        let counts = [(self.warnings, "warning"), (self.errors, "error")].into_iter();
        let counts = Vec::from_iter(
            counts
                .filter(|&(count, _)| count > 0)
                .map(|(count, noun)| counted(count, noun)),
        );
        [counts.join(" and ").as_bytes(), b" generated", &self.ending].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_add_up_and_leave_the_colours_alone() {
        let (body, first, after) =
            Summary::split(b"^\n\x1b[0m1 warning generated for a.\n").unwrap();
        assert_eq!((body, after), (&b"^\n\x1b[0m"[..], &b""[..]));
        let (_, second, _) = Summary::split(b"1 warning and 1 error generated for a.\n").unwrap();
        assert_eq!(
            second.plus(Some(first)).line(),
            b"2 warnings and 1 error generated for a.\n"
        );
        assert_eq!(Summary::split(b"// 1 line generated\n"), None);
    }

    #[test]
    fn a_quoted_line_is_no_place() {
        let text = b"\x1b[1ma b.h:1:2: \x1b[0mnote: x\n    1 | // c.h:3:4: warning: y\n";
        assert_eq!(Place::of_last(text).unwrap().file, b"a b.h");
        assert_eq!(Place::of_first(b"clang: warning: x\n"), None);
    }
}
