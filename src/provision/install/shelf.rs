//! The directory of installed toolkits.
//!
//! An install is put together in a hidden draft and appears by a rename, so one that is cut short
//! never looks installed.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::path::Path;

use clap::ValueEnum;
use tempfile::TempDir;

use super::files::platform_dir;
use super::progress::Progress;
use super::request::{InstallRequest, exactly};
use crate::config::CrossPlatform;
use crate::cuda::{Release, Requirement};
use crate::error::{Error, Result};
use crate::provision::View;
use crate::system::{files, open_private};
use crate::text::joined;
use crate::toolchain::{InstallName, Machine, Toolkit, ToolkitOrigin};

/// The file in an install that lists what was fetched, by the names of `--with`, one per line.
const EXTRAS_FILE: &str = "cudrive-extras.txt";
const DRAFT_PREFIX: &str = ".draft-";

/// A toolkit that `cudrive install` provides.
pub struct Installation {
    pub toolkit: Toolkit,
    /// False if it was there already.
    pub is_new: bool,
}

/// An install that is there and can be used.
pub(super) struct Shelved {
    pub name: InstallName,
    pub toolkit: Toolkit,
    /// The request that would fetch it again.
    pub contents: InstallRequest,
}

/// The directory of installed toolkits, locked against other installs.
pub struct InstallDir<'a> {
    pub(super) machine: &'a Machine<'a>,
    pub(super) progress: Progress,
    _lock: File,
}

impl<'a> InstallDir<'a> {
    /// Waits for any other install, and clears away the drafts of interrupted ones.
    pub fn lock(machine: &'a Machine) -> Result<Self> {
        let (dir, progress) = (machine.install_dir(), Progress::start());
        let lock = fs_err::create_dir_all(&dir)
            .and_then(|()| open_private(&dir.join(".lock")))
            .map_err(|error| {
                Error::new(error)
                    .within(dir.display())
                    .fix("set XDG_DATA_HOME to a directory that you can write to")
            })?;
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            progress.announce("waiting for another install");
            lock.lock()?;
        }
        for draft in files::children_where(&dir, |name| name.starts_with(DRAFT_PREFIX)) {
            // An installer that outlived its cudrive may still be writing there.
            let _ = fs_err::remove_dir_all(draft);
        }
        Ok(Self {
            machine,
            progress,
            _lock: lock,
        })
    }

    /// Removes the installs that pass `wanted` and meet `version`, and their views. With no version
    /// there must be only one.
    pub fn remove(
        &self,
        version: Option<&Requirement>,
        wanted: impl Fn(&InstallName) -> bool,
    ) -> Result<Vec<InstallName>> {
        let mut names = self.machine.install_names();
        let installed = BTreeSet::from_iter(names.iter().map(|name| name.version.release));
        names.retain(wanted);
        match version {
            // An install too broken to be read goes by its directory's name.
            Some(version) => names.retain(|name| match self.shelved(name) {
                Some(found) => found.toolkit.satisfies(self.machine, version),
                None => version.admits(name.version.release),
            }),
            None if names.len() > 1 => names.clear(),
            None => {}
        }
        if names.is_empty() {
            return Err(nothing_to_remove(version, &installed));
        }
        for name in &names {
            let home = fs_err::canonicalize(self.machine.install_dir())?.join(name.to_string());
            let draft = self.draft()?;
            fs_err::rename(&home, draft.path().join("removed"))?;
            View::remove_all_of(self.machine, &home)?;
            draft.close()?;
        }
        Ok(names)
    }

    pub(super) fn draft(&self) -> Result<TempDir> {
        Ok(TempDir::with_prefix_in(
            DRAFT_PREFIX,
            self.machine.install_dir(),
        )?)
    }

    /// The install of this name, if it can be used.
    pub(super) fn shelved(&self, name: &InstallName) -> Option<Shelved> {
        let home = self.machine.install_home(name);
        let toolkit = self.verified(&home, None).ok()?;
        let record = files::text(&home.join(EXTRAS_FILE)).unwrap_or_default();
        let platforms = CrossPlatform::value_variants().iter().copied();
        let contents = InstallRequest {
            version: Some(exactly(
                toolkit.update(self.machine).unwrap_or(toolkit.version),
            )),
            source: Some(name.source),
            with: record.split_whitespace().map(str::to_owned).collect(),
            platforms: platforms
                .filter(|&it| platform_dir(&home, it).is_dir())
                .collect(),
        };
        Some(Shelved {
            name: name.clone(),
            toolkit,
            contents,
        })
    }

    /// The best install that passes `wanted` and is of the version and source of `request`: one
    /// with nvcc, and the newest.
    pub(super) fn best_shelved(
        &self,
        request: &InstallRequest,
        wanted: impl Fn(&InstallName) -> bool,
    ) -> Option<Shelved> {
        let version = request.version.as_ref();
        (self.machine.install_names().iter())
            .filter(|name| wanted(name) && request.source.is_none_or(|it| it == name.source))
            .filter_map(|name| self.shelved(name))
            .filter(|it| version.is_none_or(|version| it.toolkit.satisfies(self.machine, version)))
            .max_by_key(|Shelved { toolkit, .. }| {
                (
                    toolkit.has_nvcc(),
                    toolkit.version,
                    toolkit.update(self.machine),
                )
            })
    }

    /// Notes in the draft `site` what it holds, by the names of `--with`.
    pub(super) fn record_extras(site: &Path, names: &BTreeSet<String>) -> Result<()> {
        Ok(fs_err::write(
            site.join(EXTRAS_FILE),
            joined(names, "\n") + "\n",
        )?)
    }

    /// Makes the draft `site` the install of this name, in place of any other.
    pub(super) fn shelve(&self, site: &Path, name: &InstallName) -> Result<Installation> {
        let home = self.machine.install_home(name);
        if home.symlink_metadata().is_ok() {
            fs_err::rename(&home, site.with_file_name("replaced"))?;
        }
        fs_err::rename(site, &home)?;
        Ok(Installation {
            toolkit: self.verified(&home, None)?,
            is_new: true,
        })
    }

    /// The toolkit in `site`, if it is whole, coherent and the one asked for.
    pub(super) fn verified(&self, site: &Path, version: Option<&Requirement>) -> Result<Toolkit> {
        let wrong = |what: String| {
            Error::new(format!("the packages that were fetched {what}"))
                .fix("install another version")
        };
        let toolkit = (self
            .machine
            .examine(site, &ToolkitOrigin::Installed)
            .swap_remove(0))
        .map_err(|rejected| {
            wrong(format!(
                "make no toolkit: their directory {}",
                rejected.reason
            ))
        })?;
        if let Some(component) = toolkit.mismatched(self.machine).first() {
            return Err(wrong(format!(
                "do not agree: {} is not of CUDA {}",
                component.part,
                toolkit.release()
            )));
        }
        match version {
            Some(version) if !toolkit.satisfies(self.machine, version) => Err(wrong(format!(
                "are CUDA {}, not {version}",
                toolkit.version
            ))),
            _ => Ok(toolkit),
        }
    }
}

impl From<Shelved> for Installation {
    fn from(found: Shelved) -> Self {
        Self {
            toolkit: found.toolkit,
            is_new: false,
        }
    }
}

fn nothing_to_remove(version: Option<&Requirement>, installed: &BTreeSet<Release>) -> Error {
    let Some(first) = installed.first() else {
        return Error::new("cudrive has installed no toolkit")
            .fix("remove others as they were installed");
    };
    let asked = version.map_or("--remove needs a version".to_owned(), |version| {
        format!("no install matches {version}")
    });
    Error::new(format!(
        "{asked}; cudrive has installed CUDA {}",
        joined(installed, ", ")
    ))
    .fix(format!("name one: `cudrive install {first} --remove`"))
}
