//! Installs for a PyTorch: a compiler of its release, with links to the libraries beside it.
//!
//! PyTorch's environment is never changed, and the toolkit that it is linked into is never shared
//! with another environment.

use std::path::Path;

use super::files::{duplicate, link_wheels};
use super::request::{InstallRequest, exactly};
use super::shelf::{InstallDir, Installation, Shelved};
use crate::config::PackageSource;
use crate::cuda::Library;
use crate::error::Result;
use crate::toolchain::{InstallName, Toolkit, ToolkitOrigin, Torch};

impl InstallRequest {
    /// This for the release of `torch`, with the libraries that its extensions need, and without
    /// those that its environment has.
    pub fn for_torch(&self, torch: &Torch) -> Self {
        let mut request = self.clone();
        request.version = Some(exactly(torch.release));
        // The environment's libraries are for this processor only.
        if request.platforms.is_empty() {
            (request.with).retain(|name| !Library::named(name).is_ok_and(|it| torch.provides(it)));
        }
        let lacking = Torch::extension_libraries().filter(|library| !torch.provides(library));
        request
            .with
            .extend(lacking.map(|library| library.name.to_owned()));
        request
    }

    /// This, held to the update that `torch` has its own wheels from, or an earlier one if NVIDIA
    /// has withdrawn a part of that.
    pub fn no_newer_than(mut self, torch: &Torch) -> Result<Self> {
        if let Some(update) = torch
            .update()
            .filter(|_| self.source != Some(PackageSource::Conda))
        {
            self.version = Some(format!("{},<={update}", torch.release).parse()?);
        }
        Ok(self)
    }
}

impl InstallDir<'_> {
    /// Provides the toolkit for `torch`. `request` comes from [`InstallRequest::for_torch`].
    pub(super) fn install_for_torch(
        &self,
        torch: &Torch,
        request: &InstallRequest,
    ) -> Result<Installation> {
        let is_its_own = |name: &InstallName| name.lock.is_none() && name.serves(torch);
        let request = match self.best_shelved(request, is_its_own) {
            Some(found) if found.contents.includes(request) => return self.relink(torch, found),
            Some(found) => found.contents.extended_by(request),
            None => {
                if let Some(toolkit) = self.whole_beside(torch, request) {
                    return Ok(Installation {
                        toolkit,
                        is_new: false,
                    });
                }
                match self.best_shelved(request, InstallName::is_plain) {
                    Some(base) if base.contents.includes(request) => {
                        return self.twin_for(torch, &base.name);
                    }
                    _ => request.clone().no_newer_than(torch)?,
                }
            }
        };
        let draft = self.draft()?;
        let (site, _) = self.fetch_into(draft.path(), &request)?;
        let base = InstallName::plain(torch.release.into(), request.source.unwrap_or_default());
        self.shelve_for(torch, &site, &base)
    }

    /// The toolkit in PyTorch's own environment, if that has a compiler and lacks nothing.
    fn whole_beside(&self, torch: &Torch, request: &InstallRequest) -> Option<Toolkit> {
        let origin = ToolkitOrigin::Environment("python3");
        let asks_for_more = !InstallRequest::default().includes(request)
            || request.source == Some(PackageSource::Conda);
        let cccl = Library::named("cccl").ok()?;
        let mut found = self
            .machine
            .examine(&torch.site, &origin)
            .into_iter()
            .flatten();
        found.find(|toolkit| {
            !asks_for_more
                && toolkit.release() == torch.release
                && toolkit.has_nvcc()
                && toolkit.mismatched(self.machine).is_empty()
                && toolkit.missing_file_of(self.machine, cccl).is_none()
        })
    }

    /// The install for `torch` that shares its files with the install `base`. Nothing is downloaded.
    pub fn twin_for(&self, torch: &Torch, base: &InstallName) -> Result<Installation> {
        if let Some(found) = self.shelved(&name_for(torch, base)) {
            return self.relink(torch, found);
        }
        let draft = self.draft()?;
        let site = draft.path().join("site");
        duplicate(&self.machine.install_home(base), &site)?;
        self.shelve_for(torch, &site, base)
    }

    fn shelve_for(&self, torch: &Torch, site: &Path, base: &InstallName) -> Result<Installation> {
        link_wheels(site, &torch.wheel_dirs())?;
        self.shelve(site, &name_for(torch, base))
    }

    /// Follows the environment, whose wheels may have been added to or upgraded.
    fn relink(&self, torch: &Torch, found: Shelved) -> Result<Installation> {
        link_wheels(&self.machine.install_home(&found.name), &torch.wheel_dirs())?;
        Ok(found.into())
    }
}

fn name_for(torch: &Torch, base: &InstallName) -> InstallName {
    InstallName {
        version: torch.release.into(),
        torch: Some(torch.environment_id()),
        ..base.clone()
    }
}
