//! The conditions under which a quirk applies.

use std::fmt;

use crate::cuda::{ClangRelease, FrontEndKind, Release};

/// An inclusive range, open where an end is missing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span<T> {
    pub first: Option<T>,
    pub last: Option<T>,
}

impl<T: Copy + PartialOrd> Span<T> {
    pub const ANY: Self = Self {
        first: None,
        last: None,
    };

    pub const fn since(first: T) -> Self {
        Self {
            first: Some(first),
            last: None,
        }
    }

    pub const fn through(last: T) -> Self {
        Self {
            first: None,
            last: Some(last),
        }
    }

    pub const fn between(first: T, last: T) -> Self {
        Self {
            first: Some(first),
            last: Some(last),
        }
    }

    pub fn contains(self, value: T) -> bool {
        self.first.is_none_or(|first| first <= value) && self.last.is_none_or(|last| value <= last)
    }

    /// As [`Self::contains`], for a value that may be unknown. An unknown value lies only in the
    /// span that asks nothing.
    fn admits(self, value: Option<T>) -> bool {
        value.map_or(self == Self::ANY, |value| self.contains(value))
    }
}

impl<T: fmt::Display + PartialEq> fmt::Display for Span<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.first, &self.last) {
            (Some(first), Some(last)) if first == last => write!(f, "{first}"),
            (Some(first), Some(last)) => write!(f, "{first} to {last}"),
            (Some(first), None) => write!(f, "{first} and later"),
            (None, Some(last)) => write!(f, "up to {last}"),
            (None, None) => f.write_str("any"),
        }
    }
}

/// The conditions of a quirk, all of which must hold. Rows fill in what they need from
/// [`When::ALWAYS`].
#[derive(Debug, PartialEq, Eq)]
pub struct When {
    pub toolkit: Span<Release>,
    pub front_end: Option<FrontEndKind>,
    /// The major version of the clang front end.
    pub clang: Span<u32>,
    pub glibc: Span<Release>,
}

/// The versions of a toolchain that the conditions of quirks are tested against.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct QuirkFacts {
    pub toolkit: Release,
    pub front_end: FrontEndKind,
    pub clang: Option<ClangRelease>,
    pub glibc: Option<Release>,
}

impl When {
    pub const ALWAYS: Self = Self {
        toolkit: Span::ANY,
        front_end: None,
        clang: Span::ANY,
        glibc: Span::ANY,
    };
    pub const NVIDIA: Self = Self {
        front_end: Some(FrontEndKind::Nvidia),
        ..Self::ALWAYS
    };
    pub const CLANG: Self = Self {
        front_end: Some(FrontEndKind::Clang),
        ..Self::ALWAYS
    };

    pub fn holds(&self, facts: &QuirkFacts) -> bool {
        self.toolkit.contains(facts.toolkit)
            && self
                .front_end
                .is_none_or(|front_end| front_end == facts.front_end)
            && self.clang.admits(facts.clang.map(|release| release.0))
            && self.glibc.admits(facts.glibc)
    }
}
