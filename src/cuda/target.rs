//! GPU targets: `sm_80`, `sm_90a`, `sm_100f`.

use std::fmt;
use std::str::FromStr;

use crate::error::Error;
use crate::text::serde_as_text;

/// The suffix of a target's name, which says on which GPUs its code runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variant {
    Plain,
    /// `a`: runs on exactly this compute capability.
    Specific,
    /// `f`: runs on this and later members of one family.
    Family,
}

/// A compute capability and its variant. Whether it means a cubin, PTX or LTO IR is said beside it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    /// The capability without its dot: 90 for 9.0.
    pub number: u16,
    pub variant: Variant,
}

impl Target {
    pub const fn plain(number: u16) -> Self {
        Self {
            number,
            variant: Variant::Plain,
        }
    }

    /// Reads what follows `sm_`, `compute_` or `lto_`.
    pub fn from_bare(text: &str) -> Option<Self> {
        let digits = text.trim_end_matches(['a', 'f']);
        let variant = match &text[digits.len()..] {
            "" => Variant::Plain,
            "a" => Variant::Specific,
            "f" => Variant::Family,
            _ => return None,
        };
        let number = digits.parse().ok().filter(|n| (10..1000).contains(n))?;
        digits
            .starts_with(|c: char| c.is_ascii_digit())
            .then_some(Self { number, variant })
    }

    /// The name without its prefix: `90a`.
    pub fn bare(self) -> String {
        let suffix = match self.variant {
            Variant::Plain => "",
            Variant::Specific => "a",
            Variant::Family => "f",
        };
        format!("{}{suffix}", self.number)
    }

    /// The error for a name that stands where a target's should.
    pub fn bad_name(name: impl fmt::Display) -> Error {
        Error::new(format!("`{name}` is not a GPU target")).fix("write it like sm_80 or sm_90a")
    }
}

impl FromStr for Target {
    type Err = Error;

    /// Reads `sm_90a` or `compute_90a`.
    fn from_str(text: &str) -> Result<Self, Error> {
        text.strip_prefix("sm_")
            .or_else(|| text.strip_prefix("compute_"))
            .and_then(Self::from_bare)
            .ok_or_else(|| Self::bad_name(text))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("sm_{}", self.bare()))
    }
}

serde_as_text!(Target);
