//! Filling a draft with what a request asks for.

use std::path::{Path, PathBuf};

use super::conda::CondaClient;
use super::files::{gather_separate_libraries, platform_dir};
use super::installer::Destination;
use super::request::{InstallRequest, exactly};
use super::shelf::InstallDir;
use super::wheels::WheelOffer;
use crate::config::PackageSource;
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
