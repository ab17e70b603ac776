//! Version numbers of toolkits and their components.

use std::fmt;
use std::str::FromStr;

use crate::error::Error;
use crate::text::serde_as_text;

/// A release of CUDA, as `major.minor`. The components of one toolkit must agree on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release {
    pub major: u32,
    pub minor: u32,
}

impl Release {
    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }
}

/// A release, with the build number where the source has one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub release: Release,
    pub patch: Option<u32>,
}

impl Version {
    /// The bound below which a third number counts a release's updates. A higher one is a tool's
    /// build.
    pub const UPDATES: u32 = 10;
}

impl From<Release> for Version {
    fn from(release: Release) -> Self {
        Self {
            release,
            patch: None,
        }
    }
}

impl FromStr for Version {
    type Err = Error;

    /// Parts after the third (`9.1.85.3`, `11.8.89.post1`) are ignored.
    fn from_str(text: &str) -> Result<Self, Error> {
        let mut parts = text.split('.').map(str::parse);
        match (parts.next(), parts.next(), parts.next().transpose()) {
            (Some(Ok(major)), Some(Ok(minor)), Ok(patch)) => Ok(Self {
                release: Release { major, minor },
                patch,
            }),
            _ => Err(Error::new(format!("`{text}` is not a version"))
                .fix("write it like 12.4 or 12.4.131")),
        }
    }
}

impl FromStr for Release {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse::<Version>().map(|version| version.release)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.release.fmt(f)?;
        self.patch.map_or(Ok(()), |patch| write!(f, ".{patch}"))
    }
}

serde_as_text!(Release);
serde_as_text!(Version);
