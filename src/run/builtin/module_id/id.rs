//! A module id, and its placeholder.

use std::fmt;
use std::path::Path;

use super::stamp::stamp;
use crate::error::{Error, Result};

/// The hexadecimal digits of the placeholder. They are text that no source is likely to hold.
pub const PLACEHOLDER: &str = "3141592627182818";

/// A unit's own name. It has nvcc's shape, `_<hash>_<length>_<file name>_<hash>`, which demanglers know.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ModuleId {
    pub stem: String,
    /// Sixteen hexadecimal digits.
    digits: String,
}

impl ModuleId {
    pub fn new(stem: &str, hash: blake3::Hash) -> Self {
        Self {
            stem: stem.to_owned(),
            digits: hash.to_hex()[..PLACEHOLDER.len()].to_owned(),
        }
    }

    /// It is as long as any id of this stem, so a stamp moves nothing.
    pub fn placeholder(stem: &str) -> Self {
        Self {
            stem: stem.to_owned(),
            digits: PLACEHOLDER.to_owned(),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&fs_err::read_to_string(path)?, path)
    }

    /// Reads an id that stands in the file `path`.
    pub fn parse(text: &str, path: &Path) -> Result<Self> {
        let id = parts(text).map(|(first, stem, last)| Self {
            stem: stem.to_owned(),
            digits: [first, last].concat(),
        });
        id.filter(|id| id.digits.len() == PLACEHOLDER.len() && id.digits.is_ascii())
            .ok_or_else(|| Error::new(format!("{} holds no module id", path.display())))
    }

    /// The id with the same digits for a source of another name.
    pub fn with_stem(&self, stem: &str) -> Self {
        Self {
            stem: stem.to_owned(),
            digits: self.digits.clone(),
        }
    }

    pub fn digits(&self) -> &str {
        &self.digits
    }

    /// `bytes`, with this id wherever its placeholder stood.
    pub fn stamp(&self, bytes: &[u8]) -> Vec<u8> {
        stamp(
            bytes,
            &Self::placeholder(&self.stem).to_string(),
            &self.to_string(),
        )
    }
}

impl fmt::Display for ModuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, last) = self.digits.split_at(8);
        write!(f, "_{first}_{}_{}_{last}", self.stem.len(), self.stem)
    }
}

/// The first hash, the stem and what follows it, in an id of nvcc's or of cudrive's.
pub fn parts(id: &str) -> Option<(&str, &str, &str)> {
    let (first, rest) = id.strip_prefix('_')?.split_once('_')?;
    let (length, rest) = rest.split_once('_')?;
    let (stem, last) = rest.split_at_checked(length.parse().ok()?)?;
    Some((first, stem, last.strip_prefix('_')?))
}
