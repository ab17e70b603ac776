//! Quirks: one row for each way in which a toolchain departs from the ordinary.

mod clang;
mod row;
mod toolkit;
mod when;

pub use row::{Patch, Quirk, QuirkEffect, QuirkHeader};
pub use when::{QuirkFacts, Span, When};

use super::Release;

impl Quirk {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        toolkit::QUIRKS.iter().chain(clang::QUIRKS)
    }

    /// The rows that hold for a toolchain.
    pub fn active(facts: &QuirkFacts) -> Vec<&'static Self> {
        Self::all()
            .filter(|quirk| quirk.when.holds(facts))
            .collect()
    }

    /// The rows that set `release` apart, whatever the machine: those of its own that start with it
    /// or cover a closed range.
    pub fn marking(release: Release) -> impl Iterator<Item = &'static Self> {
        toolkit::QUIRKS.iter().filter(move |quirk| {
            let span = quirk.when.toolkit;
            span.first == Some(release)
                || (span.contains(release) && span.first.and(span.last).is_some())
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn ids_are_unique_and_summaries_are_sentences() {
        let mut ids = HashSet::new();
        for quirk in Quirk::all() {
            assert!(ids.insert(quirk.id), "{} is taken", quirk.id);
            assert!(quirk.summary.ends_with('.'), "{}", quirk.id);
        }
    }
}
