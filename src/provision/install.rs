//! Toolkits from NVIDIA's wheels, pinned to one release by the `cuda-toolkit` wheel.
//!
//! An install is put together in a hidden draft and appears by a rename, so one that is cut short
//! never looks installed.

use std::collections::BTreeSet;
use std::fs::TryLockError;
use std::path::{Path, PathBuf};

use fs_err::os::unix::fs::OpenOptionsExt;
use indicatif::ProgressBar;

use super::View;
use super::installer::Installer;
use crate::cuda::{Release, Requirement, Version};
use crate::error::{Error, Result, nearest};
use crate::toolchain::{INSTALL_DIR, Machine, Source, Toolkit, files};

/// The extras of `cuda-toolkit` that make a compiler. Not every release has all of them.
const COMPILER: [&str; 5] = ["cccl", "crt", "cudart", "nvcc", "nvvm"];

/// In an install: its extras, one per line.
const RECORD: &str = "cudrive-extras.txt";
const DRAFT: &str = ".draft-";

const FIRST_MAJOR_WITH_WHEELS: u32 = 11;
/// Beyond any release's major or minor number.
const BEYOND: u32 = 100;
/// A third number below this counts updates, as the wheel's does. A higher one is nvcc's build.
const UPDATES: u32 = 10;

/// What to install.
#[derive(Debug, Clone, Default)]
pub struct Order {
    /// `None` for the newest.
    pub version: Option<Requirement>,
    /// Libraries, by the names of the wheel's extras.
    pub with: BTreeSet<String>,
}

pub struct Installation {
    pub toolkit: Toolkit,
    /// False if it was there already.
    pub is_new: bool,
}

/// The directory of installed toolkits, locked against other installs.
pub struct Shelf<'a> {
    machine: &'a Machine<'a>,
    progress: &'a ProgressBar,
    dir: PathBuf,
    _lock: fs_err::File,
}

/// What the `cuda-toolkit` wheel of one version offers.
struct Offer {
    version: String,
    extras: BTreeSet<String>,
}

impl<'a> Shelf<'a> {
    /// Waits for any other install, and clears away the drafts of interrupted ones.
    pub fn lock(machine: &'a Machine, progress: &'a ProgressBar) -> Result<Self> {
        let dir = machine.settings.data_dir.join(INSTALL_DIR);
        let lock = fs_err::create_dir_all(&dir)
            .and_then(|()| {
                fs_err::OpenOptions::new()
                    .create(true)
                    .append(true)
                    .mode(0o600)
                    .open(dir.join(".lock"))
            })
            .map_err(|error| {
                Error::new(error).fix("set XDG_DATA_HOME to a directory that you can write to")
            })?;
        if matches!(lock.file().try_lock(), Err(TryLockError::WouldBlock)) {
            progress.set_message("waiting for another install");
            lock.file().lock()?;
        }
        for draft in files::children_where(&dir, |name| name.starts_with(DRAFT)) {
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

    pub fn install(&self, order: &Order) -> Result<Installation> {
        let wanted = |toolkit: &Toolkit| {
            order
                .version
                .as_ref()
                .is_none_or(|version| toolkit.satisfies(self.machine, version))
        };
        let range = match self.machine.installed().into_iter().flatten().find(wanted) {
            Some(toolkit) if order.with.is_subset(&self.extras_of(toolkit.release())) => {
                return Ok(Installation {
                    toolkit,
                    is_new: false,
                });
            }
            Some(toolkit) => exactly(toolkit.update(self.machine).unwrap_or(toolkit.version)),
            None => order
                .version
                .as_ref()
                .map_or(Ok(String::new()), wheel_range)?,
        };
        let draft = self.draft()?;
        let (installer, offer) = self.look_up(&range, draft.path())?;
        let release: Release = offer.version.parse()?;
        let mut extras = offer.choose(&order.with)?;
        extras.extend(self.extras_of(release).intersection(&offer.extras).cloned());
        let extras = Vec::from_iter(extras);

        let site = draft.path().join("site");
        installer.install(
            &format!("cuda-toolkit[{}]=={}", extras.join(","), offer.version),
            &site,
        )?;
        fs_err::write(site.join(RECORD), extras.join("\n") + "\n")?;
        self.verify(&site, order)?;
        let home = self.home(release);
        if home.symlink_metadata().is_ok() {
            fs_err::rename(&home, draft.path().join("replaced"))?;
        }
        fs_err::rename(site, &home)?;
        Ok(Installation {
            toolkit: self.verify(&home, order)?,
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
        let doomed: Vec<Release> = match version {
            Some(version) => installed
                .iter()
                .copied()
                .filter(|&release| version.admits(release))
                .collect(),
            None if installed.len() == 1 => installed.clone(),
            None => Vec::new(),
        };
        if doomed.is_empty() {
            return Err(nothing_to_remove(version, &installed));
        }
        for &release in &doomed {
            let home = fs_err::canonicalize(&self.dir)?.join(release.to_string());
            let draft = self.draft()?;
            fs_err::rename(&home, draft.path().join("removed"))?;
            View::remove_all_of(self.machine, &home)?;
            draft.close()?;
        }
        Ok(doomed)
    }

    fn home(&self, release: Release) -> PathBuf {
        self.dir.join(release.to_string())
    }

    fn draft(&self) -> Result<tempfile::TempDir> {
        Ok(tempfile::TempDir::with_prefix_in(DRAFT, &self.dir)?)
    }

    fn extras_of(&self, release: Release) -> BTreeSet<String> {
        let record = files::text(&self.home(release).join(RECORD)).unwrap_or_default();
        record.lines().map(str::to_owned).collect()
    }

    /// Fetches the `cuda-toolkit` wheel alone, which is tiny, so that a slip costs no large download.
    fn look_up(&self, range: &str, draft: &Path) -> Result<(Installer<'a>, Offer)> {
        let mut failure =
            Error::new("installing a toolkit needs uv or pip, and neither is on PATH")
                .fix("install pip (`apt install python3-pip`) or uv");
        let site = draft.join("offer");
        for installer in Installer::available(self.machine, self.progress) {
            match installer
                .install(&format!("cuda-toolkit{range}"), &site)
                .and_then(|()| Offer::read(&site))
            {
                Ok(offer) => return Ok((installer, offer)),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    /// The toolkit in `site`, if it is whole, coherent and the one ordered.
    fn verify(&self, site: &Path, order: &Order) -> Result<Toolkit> {
        let wrong = |what: String| {
            Error::new(format!("the wheels that were fetched {what}"))
                .fix("install another version")
        };
        let toolkit = self
            .machine
            .examine(site, &Source::Installed)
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
        match &order.version {
            Some(version) if !toolkit.satisfies(self.machine, version) => Err(wrong(format!(
                "are CUDA {}, not {version}",
                toolkit.version
            ))),
            _ => Ok(toolkit),
        }
    }
}

impl Offer {
    fn read(site: &Path) -> Result<Self> {
        let records = files::children_where(site, |name| name.starts_with("cuda_toolkit-"));
        let metadata = records
            .iter()
            .find_map(|record| files::text(&record.join("METADATA")))
            .unwrap_or_default();
        let field = |name| {
            metadata
                .lines()
                .filter_map(move |line| line.strip_prefix(name))
                .map(|value| value.trim().to_owned())
        };
        Ok(Self {
            version: field("Version:")
                .next()
                .ok_or_else(|| Error::new("the cuda-toolkit wheel has no metadata"))?,
            extras: field("Provides-Extra:").collect(),
        })
    }

    /// The compiler's extras and `with`. Installers only warn of an extra that does not exist.
    fn choose(&self, with: &BTreeSet<String>) -> Result<BTreeSet<String>> {
        if let Some(unknown) = with.difference(&self.extras).next() {
            let all = Vec::from_iter(self.extras.iter().map(String::as_str));
            return Err(Error::new(format!(
                "CUDA {} has no wheel called `{unknown}`",
                self.version
            ))
            .fix(format!(
                "did you mean {}? It has {}",
                nearest(unknown, &all).unwrap_or(&""),
                all.join(", ")
            )));
        }
        let wanted = |extra: &&String| COMPILER.contains(&extra.as_str()) || with.contains(*extra);
        Ok(self.extras.iter().filter(wanted).cloned().collect())
    }
}

fn exactly(version: Version) -> String {
    match version.patch {
        Some(update) if update < UPDATES => format!("=={version}.*"),
        _ => format!("=={}.*", version.release),
    }
}

/// `requirement` as a range of the `cuda-toolkit` wheel. Python reads `<=12.4` as excluding 12.4.1,
/// so the range is spelt by the releases at its ends.
fn wheel_range(requirement: &Requirement) -> Result<String> {
    let releases = (FIRST_MAJOR_WITH_WHEELS..BEYOND)
        .flat_map(|major| (0..BEYOND).map(move |minor| Release::new(major, minor)));
    let mut admitted = releases.filter(|&release| requirement.admits(release));
    let Some(first) = admitted.next() else {
        return Err(Error::new(format!("there are no wheels of CUDA {requirement}: they start with CUDA {FIRST_MAJOR_WITH_WHEELS}"))
            .fix("install a newer version, or use NVIDIA's own installer"));
    };
    let last = admitted.next_back().unwrap_or(first);
    Ok(match requirement.exact() {
        Some(version) => exactly(version),
        None if last.minor + 1 < BEYOND => format!(">={first},<{}.{}", last.major, last.minor + 1),
        None if last.major + 1 < BEYOND => format!(">={first},<{}", last.major + 1),
        None => format!(">={first}"),
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_requirement_keeps_its_meaning_for_pip() {
        for (requirement, range) in [
            ("13", ">=13.0,<14"),
            ("13.0", ">=13.0,<13.1"),
            ("13.0.3", "==13.0.3.*"),
            ("13.0.88", "==13.0.*"),
            ("<=12.4", ">=11.0,<12.5"),
            (">12.4", ">=12.5"),
        ] {
            assert_eq!(
                wheel_range(&requirement.parse().unwrap()).unwrap(),
                range,
                "{requirement}"
            );
        }
        assert!(wheel_range(&"9.1".parse().unwrap()).is_err());
    }
}
