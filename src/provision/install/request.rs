//! What to install.

use std::collections::BTreeSet;

use crate::config::{CrossPlatform, Lock, PackageSource};
use crate::cuda::{Release, Requirement, Version};

/// A number above any release's major or minor number.
const NUMBER_LIMIT: u32 = 100;

/// What to install.
#[derive(Debug, Clone, Default)]
pub struct InstallRequest {
    /// The versions that will do. `None` asks for the newest.
    pub version: Option<Requirement>,
    /// `None` is content with any install, and fetches wheels.
    pub source: Option<PackageSource>,
    /// Libraries, by the names that `--with` takes.
    pub with: BTreeSet<String>,
    pub platforms: BTreeSet<CrossPlatform>,
}

impl InstallRequest {
    /// The request that `lock` answers.
    pub fn of_lock(lock: &Lock) -> Self {
        Self {
            version: Some(exactly(lock.version())),
            source: Some(lock.from),
            with: lock.with.clone(),
            platforms: lock.platforms(),
        }
    }

    /// This, with the libraries and platforms of `other` too.
    #[must_use]
    pub fn extended_by(mut self, other: &Self) -> Self {
        self.with.extend(other.with.iter().cloned());
        self.platforms.extend(&other.platforms);
        self
    }

    /// Whether it has all the libraries and platforms of `other`.
    pub fn includes(&self, other: &Self) -> bool {
        other.with.is_subset(&self.with) && other.platforms.is_subset(&self.platforms)
    }

    /// The first thing that this asks for and `lock` does not pin.
    pub fn beyond(&self, lock: &Lock) -> Option<String> {
        let version = self.version.as_ref().filter(|version| !lock.meets(version));
        let source = self.source.filter(|source| *source != lock.from);
        let platforms = lock.platforms();
        (version.map(|version| format!("CUDA {version}")))
            .or(source.map(|source| format!("packages from {source}")))
            .or_else(|| self.with.difference(&lock.with).next().cloned())
            .or_else(|| Some(self.platforms.difference(&platforms).next()?.to_string()))
    }
}

pub fn exactly(version: impl Into<Version>) -> Requirement {
    version.into().into()
}

/// The releases from `first_major` on that `requirement` admits, as a range for pip or conda. Both
/// read `<=12.4` as excluding 12.4.1, so the range is spelt by the releases at its ends.
pub fn release_range(requirement: &Requirement, first_major: u32) -> Option<String> {
    let releases = (first_major..NUMBER_LIMIT)
        .flat_map(|major| (0..NUMBER_LIMIT).map(move |minor| Release::new(major, minor)));
    let mut admitted = releases.filter(|&release| requirement.admits(release));
    let first = admitted.next()?;
    let last = admitted.next_back().unwrap_or(first);
    Some(if last.minor + 1 < NUMBER_LIMIT {
        format!(">={first},<{}.{}", last.major, last.minor + 1)
    } else if last.major + 1 < NUMBER_LIMIT {
        format!(">={first},<{}", last.major + 1)
    } else {
        format!(">={first}")
    })
}
