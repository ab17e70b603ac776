//! Toolkits from NVIDIA's wheels, pinned to one release by the `cuda-toolkit` wheel.
//!
//! An install is put together in a hidden draft and appears by a rename, so one that is cut short
//! never looks installed.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::View;
use super::installer::Installer;
use super::toolkit_wheel::{ToolkitWheel, exactly, wheel_range};
use crate::cuda::{Release, Requirement};
use crate::error::{Error, Result};
use crate::system::{files, open_private};
use crate::toolchain::{INSTALL_DIR, Machine, Toolkit, ToolkitOrigin};

/// The file in an install that lists its extras, one per line.
const EXTRAS_FILE: &str = "cudrive-extras.txt";
const DRAFT_PREFIX: &str = ".draft-";

/// What to install.
#[derive(Debug, Clone, Default)]
pub struct InstallRequest {
    /// The versions that will do. `None` asks for the newest.
    pub version: Option<Requirement>,
    /// Libraries, by the names of the wheel's extras.
    pub with: BTreeSet<String>,
}

/// A toolkit that `cudrive install` provides.
pub struct Installation {
    pub toolkit: Toolkit,
    /// False if it was there already.
    pub is_new: bool,
}

/// The directory of installed toolkits, locked against other installs.
pub struct InstallDir<'a> {
    machine: &'a Machine<'a>,
    progress: &'a ProgressBar,
    dir: PathBuf,
    _lock: File,
}

impl<'a> InstallDir<'a> {
    /// Waits for any other install, and clears away the drafts of interrupted ones.
    pub fn lock(machine: &'a Machine, progress: &'a ProgressBar) -> Result<Self> {
        let dir = machine.settings.data_dir.join(INSTALL_DIR);
        let lock = fs_err::create_dir_all(&dir)
            .and_then(|()| open_private(&dir.join(".lock")))
            .map_err(|error| {
                Error::new(error)
                    .within(dir.display())
                    .fix("set XDG_DATA_HOME to a directory that you can write to")
            })?;
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            progress.set_message("waiting for another install");
            lock.lock()?;
        }
        for draft in files::children_where(&dir, |name| name.starts_with(DRAFT_PREFIX)) {
            // An installer that outlived its cudrive may still be writing there.
            let _ = fs_err::remove_dir_all(draft);
        }
        Ok(Self {
            machine,
            progress,
            dir,
            _lock: lock,
        })
    }

    pub fn install(&self, request: &InstallRequest) -> Result<Installation> {
        // With no version, libraries join what is installed; otherwise the newest is meant.
        let version = match &request.version {
            None if request.with.is_empty() => {
                let release: Release = self.look_up("", self.draft()?.path())?.1.version.parse()?;
                Some(release.to_string().parse()?)
            }
            named => named.clone(),
        };
        let wanted = |toolkit: &Toolkit| {
            version
                .as_ref()
                .is_none_or(|version| toolkit.satisfies(self.machine, version))
        };
        let range = match self.machine.installed().into_iter().flatten().find(wanted) {
            Some(toolkit) if request.with.is_subset(&self.extras_of(toolkit.release())) => {
                return Ok(Installation {
                    toolkit,
                    is_new: false,
                });
            }
            Some(toolkit) => exactly(toolkit.update(self.machine).unwrap_or(toolkit.version)),
            None => version.as_ref().map_or(Ok(String::new()), wheel_range)?,
        };
        let draft = self.draft()?;
        let (installer, toolkit_wheel) = self.look_up(&range, draft.path())?;
        let release: Release = toolkit_wheel.version.parse()?;
        let mut extras = toolkit_wheel.choose(&request.with)?;
        extras.extend(
            self.extras_of(release)
                .intersection(&toolkit_wheel.extras)
                .cloned(),
        );
        let extras = Vec::from_iter(extras);

        let site = draft.path().join("site");
        // Any update of the release within the range will do: when NVIDIA withdraws a wheel that the
        // newest one pins, the installer falls back on the one before.
        let wheel = format!("cuda-toolkit[{}]=={release}.*,{range}", extras.join(","));
        installer.install(wheel.trim_end_matches(','), &site)?;
        fs_err::write(site.join(EXTRAS_FILE), extras.join("\n") + "\n")?;
        self.verify(&site, request)?;
        let home = self.home(release);
        if home.symlink_metadata().is_ok() {
            fs_err::rename(&home, draft.path().join("replaced"))?;
        }
        fs_err::rename(site, &home)?;
        Ok(Installation {
            toolkit: self.verify(&home, request)?,
            is_new: true,
        })
    }

    /// Removes the installs that match, and their views. With no version there must be only one.
    pub fn remove(&self, version: Option<&Requirement>) -> Result<Vec<Release>> {
        let homes = files::children_where(&self.dir, |_| true);
        let installed: Vec<Release> = homes
            .iter()
            .filter_map(|home| files::name(home).parse().ok())
            .collect();
        // An install too broken to be read goes by its directory's name.
        let sound: Vec<Toolkit> = self.machine.installed().into_iter().flatten().collect();
        let is_named = |version: &Requirement, release| match sound
            .iter()
            .find(|toolkit| toolkit.release() == release)
        {
            Some(toolkit) => toolkit.satisfies(self.machine, version),
            None => version.admits(release),
        };
        let matching: Vec<Release> = match version {
            Some(version) => installed
                .iter()
                .copied()
                .filter(|&release| is_named(version, release))
                .collect(),
            None if installed.len() == 1 => installed.clone(),
            None => Vec::new(),
        };
        if matching.is_empty() {
            return Err(nothing_to_remove(version, &installed));
        }
        for &release in &matching {
            let home = fs_err::canonicalize(&self.dir)?.join(release.to_string());
            let draft = self.draft()?;
            fs_err::rename(&home, draft.path().join("removed"))?;
            View::remove_all_of(self.machine, &home)?;
            draft.close()?;
        }
        Ok(matching)
    }

    fn home(&self, release: Release) -> PathBuf {
        self.dir.join(release.to_string())
    }

    fn draft(&self) -> Result<tempfile::TempDir> {
        Ok(tempfile::TempDir::with_prefix_in(DRAFT_PREFIX, &self.dir)?)
    }

    fn extras_of(&self, release: Release) -> BTreeSet<String> {
        let record = files::text(&self.home(release).join(EXTRAS_FILE)).unwrap_or_default();
        record.lines().map(str::to_owned).collect()
    }

    /// Fetches the `cuda-toolkit` wheel alone, which is tiny, so that a slip costs no large download.
    fn look_up(&self, range: &str, draft: &Path) -> Result<(Installer<'a>, ToolkitWheel)> {
        let mut failure =
            Error::new("installing a toolkit needs uv or pip, and neither is on PATH")
                .fix("install pip (`apt install python3-pip`) or uv");
        let site = draft.join("offer");
        for installer in Installer::available(self.machine, self.progress) {
            match installer
                .install(&format!("cuda-toolkit{range}"), &site)
                .and_then(|()| ToolkitWheel::read(&site))
            {
                Ok(toolkit_wheel) => return Ok((installer, toolkit_wheel)),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    /// The toolkit in `site`, if it is whole, coherent and the one asked for.
    fn verify(&self, site: &Path, request: &InstallRequest) -> Result<Toolkit> {
        let wrong = |what: String| {
            Error::new(format!("the wheels that were fetched {what}"))
                .fix("install another version")
        };
        let toolkit = self
            .machine
            .examine(site, &ToolkitOrigin::Installed)
            .swap_remove(0);
        let toolkit = toolkit.map_err(|rejected| {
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
        match &request.version {
            Some(version) if !toolkit.satisfies(self.machine, version) => Err(wrong(format!(
                "are CUDA {}, not {version}",
                toolkit.version
            ))),
            _ => Ok(toolkit),
        }
    }
}

fn nothing_to_remove(version: Option<&Requirement>, installed: &[Release]) -> Error {
    let names: Vec<String> = installed.iter().map(Release::to_string).collect();
    let Some(first) = names.first() else {
        return Error::new("cudrive has installed no toolkit")
            .fix("remove others as they were installed");
    };
    let asked = version.map_or("--remove needs a version".to_owned(), |version| {
        format!("no install matches {version}")
    });
    Error::new(format!(
        "{asked}; cudrive has installed CUDA {}",
        names.join(", ")
    ))
    .fix(format!("name one: `cudrive install {first} --remove`"))
}
