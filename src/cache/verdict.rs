//! What the cache says about a step.

use std::fmt;

use crate::inputs::{Miss, Uncacheable};

/// Whether a step's result was found, was made and stored, or could not be stored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Hit,
    Miss(Miss),
    Uncacheable(Uncacheable),
}

/// The words of `--explain` and of the trace, such as `miss (file-changed: a.h)`.
impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (word, (name, _), culprit) = match self {
            Self::Hit => return f.write_str("hit"),
            Self::Miss(miss) => ("miss", miss.reason(), miss.culprit()),
            Self::Uncacheable(refusal) => ("uncached", refusal.reason(), refusal.culprit()),
        };
        match culprit {
            Some(culprit) => write!(f, "{word} ({name}: {})", culprit.display()),
            None => write!(f, "{word} ({name})"),
        }
    }
}
