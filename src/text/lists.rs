//! Lists, counts and long names within a sentence.

use std::fmt::Display;

pub fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    let texts: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    texts.join(separator)
}

/// The first few of `items`, and how many follow.
pub fn some_of(items: &[impl Display]) -> String {
    const NAMED: usize = 5;
    let named = joined(items.iter().take(NAMED), ", ");
    match items.len().saturating_sub(NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// The cures that apply, best first, one a line.
pub fn either<const N: usize>(cures: [Option<String>; N]) -> String {
    joined(cures.into_iter().flatten(), "\nor ")
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn shortened(text: &str, width: usize) -> String {
    match text.char_indices().nth(width) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
