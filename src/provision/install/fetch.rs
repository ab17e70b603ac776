//! Filling a draft with what a request asks for.

use std::path::{Path, PathBuf};

use super::conda::{CondaClient, wheels_beside_prefix};
use super::files::{gather_separate_libraries, platform_dir, wheel_dir};
use super::installer::{Destination, Installer};
use super::request::{InstallRequest, exactly};
use super::shelf::InstallDir;
use super::wheels::WheelOffer;
use crate::config::{CrossPlatform, PackageSource};
use crate::cuda::{Requirement, Version};
use crate::error::Result;
use crate::toolchain::Toolkit;

impl InstallDir<'_> {
    /// Fetches into a directory inside `draft`, and gives that and the toolkit in it.
    pub(super) fn fetch_into(
        &self,
        draft: &Path,
        request: &InstallRequest,
    ) -> Result<(PathBuf, Toolkit)> {
        let site = draft.join("site");
        let mut names = request.with.clone();
        match request.source.unwrap_or_default() {
            PackageSource::Conda => {
                self.conda(draft)?.create_prefix(request, &site)?;
                let specs = wheels_beside_prefix(request, self.verified(&site, None)?.release());
                if !specs.is_empty() {
                    self.progress
                        .announce(&format!("fetching {}", specs.join(" ")));
                    self.fill_with_wheels(draft, &wheel_dir(&site), None, |installer, to| {
                        installer.install_specs(&specs, to)
                    })?;
                }
                gather_separate_libraries(&site)?;
            }
            PackageSource::Wheels => {
                let offer = self.wheel_offer(draft, request.version.as_ref())?;
                names = offer.compiler_and(&request.with)?;
                let to = Destination {
                    site: &site,
                    platform: None,
                };
                self.fetch_wheels(&offer, &offer.native_specs(&request.with)?, to)?;
            }
        }
        Self::record_extras(&site, &names)?;
        let toolkit = self.verified(&site, request.version.as_ref())?;
        for &platform in &request.platforms {
            let offer = self.cross_offer(draft, toolkit.version, toolkit.update(self.machine))?;
            let to = Destination {
                site: &platform_dir(&site, platform),
                platform: Some(platform),
            };
            self.fetch_wheels(&offer, &offer.cross_specs(&request.with)?, to)?;
        }
        Ok((site, toolkit))
    }

    fn fetch_wheels(&self, offer: &WheelOffer, specs: &[String], to: Destination) -> Result<()> {
        let platform = to.platform.map_or(String::new(), |it| format!(" for {it}"));
        self.progress
            .announce(&format!("fetching {}{platform}", specs.join(" ")));
        offer.installer.install_specs(specs, to)
    }

    /// Has `work` fill `site` with the first installer that can.
    pub(super) fn fill_with_wheels(
        &self,
        draft: &Path,
        site: &Path,
        platform: Option<CrossPlatform>,
        work: impl Fn(&Installer, Destination) -> Result<()>,
    ) -> Result<()> {
        let attempt = |installer: &Installer| {
            // An installer that failed may have left some files.
            let _ = fs_err::remove_dir_all(site);
            work(installer, Destination { site, platform })
        };
        Installer::first_that_works(self.machine, &self.progress, draft, attempt).map(drop)
    }

    pub(super) fn conda<'a>(&'a self, draft: &'a Path) -> Result<CondaClient<'a>> {
        CondaClient::find(self.machine, &self.progress, draft)
    }

    pub(super) fn wheel_offer<'a>(
        &'a self,
        draft: &'a Path,
        version: Option<&Requirement>,
    ) -> Result<WheelOffer<'a>> {
        WheelOffer::look_up(self.machine, &self.progress, draft, version)
    }

    /// The wheels that give a compiler another processor's files, wherever the compiler is from.
    pub(super) fn cross_offer<'a>(
        &'a self,
        draft: &'a Path,
        compiler: Version,
        update: Option<Version>,
    ) -> Result<WheelOffer<'a>> {
        self.wheel_offer(
            draft,
            Some(&exactly(update.unwrap_or(compiler.release.into()))),
        )
    }
}
