//! The tables of `inspect`'s text report.

use crate::config::Size;
use crate::report::text::table;
use crate::text::joined;

/// The rows of a list in the summary.
pub const ROWS: usize = 8;
/// The width of a name in the summary.
pub const NAME_WIDTH: usize = 56;
pub const LIST_HINT: &str = "--kernels lists them";

/// The cells of a table, row by row.
pub type Rows = Vec<Vec<String>>;

/// The rows under their heading, or nothing if there are no rows.
pub fn with_heading(heading: &[impl ToString], rows: impl Iterator<Item = Vec<String>>) -> Rows {
    let mut rows: Rows = rows.collect();
    if !rows.is_empty() {
        rows.insert(0, heading.iter().map(ToString::to_string).collect());
    }
    rows
}

pub fn indented(rows: &Rows) -> String {
    table(rows)
        .lines()
        .map(|line| format!("  {line}\n"))
        .collect()
}

/// A table whose first columns hold `figures`, which are set flush right. A column that is empty in
/// every row is left out.
pub fn figures(
    heading: &[&str],
    figures: usize,
    rows: impl Iterator<Item = Vec<String>>,
) -> String {
    let mut rows = with_heading(heading, rows);
    for column in (0..heading.len()).rev() {
        let width = rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
        let is_empty = rows.iter().skip(1).all(|row| row[column].is_empty());
        for row in &mut rows {
            if is_empty {
                row.remove(column);
            } else if column < figures {
                row[column] = format!("{:>width$}", row[column]);
            }
        }
    }
    indented(&rows)
}

/// The line under a list that was cut after `shown` rows.
pub fn rest(all: usize, shown: usize, hint: &str) -> String {
    match all.saturating_sub(shown) {
        0 => String::new(),
        more => format!("  and {more} more; {hint}\n"),
    }
}

/// The parts that are not empty, with a blank line between them.
pub fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    joined(parts.into_iter().filter(|part| !part.is_empty()), "\n")
}

pub fn size(bytes: u64) -> String {
    Size(bytes).to_string()
}

pub fn share(part: u64, whole: u64) -> String {
    format!("{:.1}%", part as f64 * 100.0 / whole.max(1) as f64)
}
