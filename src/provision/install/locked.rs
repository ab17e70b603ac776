//! Making a lock, and installing exactly what it pins.

use std::collections::BTreeSet;
use std::env::consts::ARCH;

use super::conda::{NVCC_PACKAGE, packages_in};
use super::files::{gather_separate_libraries, platform_dir};
use super::installer::{Destination, Installer};
use super::request::{InstallRequest, exactly};
use super::shelf::{InstallDir, Installation};
use crate::config::{Lock, LockedPackage, PackageSource};
use crate::cuda::Version;
use crate::error::{Error, Result};
use crate::toolchain::InstallName;

impl InstallDir<'_> {
    /// A lock for `request`. It keeps the version, source, libraries and platforms of the `earlier`
    /// lock, or else of a matching install, as far as the request allows.
    pub fn make_lock(&self, request: &InstallRequest, earlier: Option<&Lock>) -> Result<Lock> {
        let request = match earlier {
            Some(lock) => {
                let mut kept = InstallRequest::of_lock(lock).extended_by(request);
                if request.source.is_some_and(|source| source != lock.from) {
                    kept.source = request.source;
                    kept.version = request
                        .version
                        .clone()
                        .or(Some(exactly(lock.compiler.release)));
                } else if request.version.as_ref().is_some_and(|it| !lock.meets(it)) {
                    kept.version.clone_from(&request.version);
                }
                kept
            }
            None => (self.best_shelved(request, InstallName::is_plain))
                .map_or(request.clone(), |found| found.contents.extended_by(request)),
        };
        let (draft, from) = (self.draft()?, request.source.unwrap_or_default());
        let mut with = request.with.clone();
        let native = match from {
            PackageSource::Conda => {
                let prefix = draft.path().join("trial");
                self.conda(draft.path())?.create_prefix(&request, &prefix)?;
                packages_in(&prefix)?
            }
            PackageSource::Wheels => {
                let offer = self.wheel_offer(draft.path(), request.version.as_ref())?;
                let specs = offer.native_specs(&with)?;
                with = offer.compiler_and(&with)?;
                self.progress
                    .announce(&format!("resolving {}", specs.join(" ")));
                offer.installer.pin_specs(&specs, None)?
            }
        };
        let is_nvcc = |name: &str| name == NVCC_PACKAGE || name.starts_with("nvidia-cuda-nvcc");
        let compiler = version_among(&native, is_nvcc)
            .ok_or_else(|| Error::new("the packages that were found hold no compiler"))?;
        let update = version_among(&native, |name| name == "cuda-toolkit");
        let mut packages = BTreeSet::from_iter(native);
        for &platform in &request.platforms {
            let offer = self.cross_offer(draft.path(), compiler, update)?;
            packages.extend(
                offer
                    .installer
                    .pin_specs(&offer.cross_specs(&with)?, Some(platform))?,
            );
        }
        match packages.iter().find(|package| package.sha256.is_empty()) {
            Some(bare) => Err(Error::new(format!(
                "the installer gave no hash of {}",
                bare.name
            ))),
            None => Ok(Lock {
                compiler,
                update,
                from,
                host: ARCH.to_owned(),
                with,
                packages,
            }),
        }
    }

    /// Provides the toolkit that `lock` pins. No other install stands in for it, since only this
    /// one had its hashes checked.
    pub(super) fn install_locked(&self, lock: &Lock) -> Result<Installation> {
        if lock.host != ARCH {
            return Err(Error::new(format!(
                "{} pins tools that run on {}, and this machine is {ARCH}",
                Lock::FILE,
                lock.host
            ))
            .fix("write one for this processor with `cudrive install --lock`"));
        }
        let name = InstallName::of_lock(lock);
        if let Some(found) = self.shelved(&name) {
            return Ok(found.into());
        }
        self.progress.announce(&format!(
            "fetching CUDA {} as {} pins it",
            lock.version(),
            Lock::FILE
        ));
        let draft = self.draft()?;
        let site = draft.path().join("site");
        for platform in [None]
            .into_iter()
            .chain(lock.platforms().into_iter().map(Some))
        {
            let packages = lock.packages_for(platform);
            let dir = platform.map_or(site.clone(), |platform| platform_dir(&site, platform));
            if platform.is_none() && lock.from == PackageSource::Conda {
                self.conda(draft.path())?.create_pinned(&packages, &dir)?;
                gather_separate_libraries(&dir)?;
            } else {
                Installer::first_that_works(
                    self.machine,
                    &self.progress,
                    draft.path(),
                    |installer| {
                        // An installer that failed may have left some files.
                        let _ = fs_err::remove_dir_all(&dir);
                        installer.install_pinned(
                            &packages,
                            Destination {
                                site: &dir,
                                platform,
                            },
                        )
                    },
                )?;
            }
        }
        Self::record_extras(&site, &lock.with)?;
        self.verified(&site, Some(&exactly(lock.compiler)))?;
        self.shelve(&site, &name)
    }
}

fn version_among(packages: &[LockedPackage], is_named: impl Fn(&str) -> bool) -> Option<Version> {
    let package = packages.iter().find(|package| is_named(&package.name))?;
    package.version.parse().ok()
}
