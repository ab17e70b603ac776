//! Versions of the PTX instruction set.

use std::fmt;
use std::str::FromStr;

use super::Release;
use crate::error::Error;
use crate::text::serde_as_text;

/// The number after `.version` in PTX.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PtxVersion {
    pub major: u32,
    pub minor: u32,
}

impl PtxVersion {
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }
}

impl FromStr for PtxVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse()
            .map(|Release { major, minor }| Self { major, minor })
            .map_err(|_| Error::new(format!("`{text}` is not a PTX version")))
    }
}

impl fmt::Display for PtxVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}.{}", self.major, self.minor))
    }
}

serde_as_text!(PtxVersion);
