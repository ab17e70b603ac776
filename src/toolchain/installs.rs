//! Where `cudrive install` keeps toolkits, and what their directories are called.

use std::fmt;
use std::path::{Path, PathBuf};

use super::{Machine, Torch};
use crate::config::{Lock, PackageSource};
use crate::cuda::Version;
use crate::system::files;

/// The name of an install's directory, such as `13.0`, `13.0.2`, `12.9-conda`, `13.0-lock.ID` or
/// `13.2-torch.ID`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InstallName {
    /// The release. Where an earlier install has that name, the third number tells this one apart.
    pub version: Version,
    pub source: PackageSource,
    /// The start of the checksum of the `cudrive.lock` that it was made from.
    pub lock: Option<String>,
    /// The environment of the PyTorch whose libraries it links to.
    pub torch: Option<String>,
}

impl InstallName {
    pub fn plain(version: Version, source: PackageSource) -> Self {
        Self {
            version,
            source,
            lock: None,
            torch: None,
        }
    }

    pub fn of_lock(lock: &Lock) -> Self {
        Self {
            lock: Some(lock.checksum()[..16].to_owned()),
            ..Self::plain(lock.compiler.release.into(), lock.from)
        }
    }

    fn parse(name: &str) -> Option<Self> {
        let mut words = name.split('-');
        let mut parsed = Self::plain(words.next()?.parse().ok()?, PackageSource::Wheels);
        for word in words {
            match word.split_once('.') {
                None if word == "conda" => parsed.source = PackageSource::Conda,
                Some(("lock", id)) => parsed.lock = Some(id.to_owned()),
                Some(("torch", id)) => parsed.torch = Some(id.to_owned()),
                _ => return None,
            }
        }
        (parsed.to_string() == name).then_some(parsed)
    }

    /// Whether it belongs to neither a lock nor a PyTorch.
    pub fn is_plain(&self) -> bool {
        self.lock.is_none() && self.torch.is_none()
    }

    /// Whether it was made for `torch` as that is now.
    pub fn serves(&self, torch: &Torch) -> bool {
        self.version.release == torch.release && self.torch == Some(torch.environment_id())
    }
}

impl fmt::Display for InstallName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.version.fmt(f)?;
        if self.source == PackageSource::Conda {
            f.write_str("-conda")?;
        }
        for (kind, id) in [("lock", &self.lock), ("torch", &self.torch)] {
            id.as_ref().map_or(Ok(()), |id| write!(f, "-{kind}.{id}"))?;
        }
        Ok(())
    }
}

impl Machine<'_> {
    /// The directory of all installs.
    pub fn install_dir(&self) -> PathBuf {
        self.settings.data_dir.join("toolkits")
    }

    pub fn install_home(&self, name: &InstallName) -> PathBuf {
        self.install_dir().join(name.to_string())
    }

    pub fn install_names(&self) -> Vec<InstallName> {
        let homes = files::children_where(&self.install_dir(), |_| true);
        (homes
            .iter()
            .filter_map(|home| InstallName::parse(files::name(home))))
        .collect()
    }

    /// The install that the real path `root` lies in.
    pub fn install_holding(&self, root: &Path) -> Option<InstallName> {
        let inside = root
            .strip_prefix(self.install_dir().canonicalize().ok()?)
            .ok()?;
        InstallName::parse(inside.iter().next()?.to_str()?)
    }
}
