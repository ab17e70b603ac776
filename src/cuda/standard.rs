//! C++ standards.

use std::fmt;
use std::str::FromStr;

use crate::error::Error;
use crate::text::{nearest, serde_as_text};

/// A C++ standard, by its year.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Standard {
    Cxx03 = 3,
    Cxx11 = 11,
    Cxx14 = 14,
    Cxx17 = 17,
    Cxx20 = 20,
    Cxx23 = 23,
    Cxx26 = 26,
}

impl Standard {
    pub const ALL: [Self; 7] = [
        Self::Cxx03,
        Self::Cxx11,
        Self::Cxx14,
        Self::Cxx17,
        Self::Cxx20,
        Self::Cxx23,
        Self::Cxx26,
    ];
}

impl FromStr for Standard {
    type Err = Error;

    /// Reads `c++17` in any letter case, or CMake's bare `17`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let lower = text.trim().to_lowercase();
        let name = format!("c++{}", lower.strip_prefix("c++").unwrap_or(&lower));
        Self::ALL
            .into_iter()
            .find(|standard| standard.to_string() == name)
            .ok_or_else(|| {
                let guess = nearest(&name, Self::ALL.map(|standard| standard.to_string()));
                Error::new(format!("`{text}` is not a C++ standard"))
                    .fix(format!("did you mean {}?", guess.unwrap_or_default()))
            })
    }
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("c++{:02}", *self as u8))
    }
}

serde_as_text!(Standard);
