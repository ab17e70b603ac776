//! Making a lock, and installing exactly what it pins.

use std::collections::BTreeSet;
use std::env::consts::ARCH;
use std::path::Path;

use super::conda::{NVCC_PACKAGE, packages_in, wheels_beside_prefix};
use super::files::{gather_separate_libraries, platform_dir, wheel_dir};
use super::installer::Installer;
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
        let specs = wheels_beside_prefix(&request, compiler.release);
        if from == PackageSource::Conda && !specs.is_empty() {
            let pin = |installer: &Installer| installer.pin_specs(&specs, None);
            packages.extend(
                Installer::first_that_works(self.machine, &self.progress, draft.path(), pin)?.1,
            );
        }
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
        let unpack = |wheels: &[&LockedPackage], dir: &Path, platform| {
            self.fill_with_wheels(draft.path(), dir, platform, |installer, to| {
                installer.install_pinned(wheels, to)
            })
        };
        let (conda, wheels): (Vec<_>, _) =
            (lock.packages_for(None).into_iter()).partition(|it| it.build.is_some());
        if lock.from == PackageSource::Conda {
            self.conda(draft.path())?.create_pinned(&conda, &site)?;
            if !wheels.is_empty() {
                unpack(&wheels, &wheel_dir(&site), None)?;
            }
            gather_separate_libraries(&site)?;
        } else {
            unpack(&wheels, &site, None)?;
        }
        for platform in lock.platforms() {
            let wheels = lock.packages_for(Some(platform));
            unpack(&wheels, &platform_dir(&site, platform), Some(platform))?;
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
