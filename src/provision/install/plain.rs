//! Installs that a version names.

use super::request::{InstallRequest, exactly};
use super::shelf::{InstallDir, Installation};
use crate::config::PackageSource;
use crate::error::Result;
use crate::toolchain::{InstallName, Toolkit};

impl InstallDir<'_> {
    /// Provides a toolkit. An install that matches is kept, and gets what it lacks.
    pub(super) fn install_plain(&self, request: &InstallRequest) -> Result<Installation> {
        let (mut request, draft) = (request.clone(), self.draft()?);
        // With no version, libraries and platforms join what is installed; otherwise the newest is meant.
        if request.version.is_none() && InstallRequest::default().includes(&request) {
            request.version = Some(exactly(match request.source.unwrap_or_default() {
                PackageSource::Conda => self.conda(draft.path())?.newest_release()?,
                PackageSource::Wheels => self.wheel_offer(draft.path(), None)?.release,
            }));
        }
        let (request, name) = match self.best_shelved(&request, InstallName::is_plain) {
            Some(found) if found.contents.includes(&request) => return Ok(found.into()),
            Some(found) => (found.contents.extended_by(&request), Some(found.name)),
            None => (request, None),
        };
        let (site, toolkit) = self.fetch_into(draft.path(), &request)?;
        let source = request.source.unwrap_or_default();
        self.shelve(
            &site,
            &name.unwrap_or_else(|| self.free_name(&toolkit, source)),
        )
    }

    /// The release's name, unless another update has it.
    fn free_name(&self, toolkit: &Toolkit, source: PackageSource) -> InstallName {
        let short = InstallName::plain(toolkit.release().into(), source);
        match self.shelved(&short) {
            Some(_) => InstallName::plain(
                toolkit.update(self.machine).unwrap_or(toolkit.version),
                source,
            ),
            None => short,
        }
    }
}
