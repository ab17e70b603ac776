//! The choice between the kinds of install.

use super::request::InstallRequest;
use super::shelf::{InstallDir, Installation};
use crate::config::Lock;
use crate::error::Result;
use crate::toolchain::{InstallName, Torch};

impl InstallDir<'_> {
    /// Provides the toolkit that `lock` pins, or else the one that `request` asks for. With `torch`
    /// it also has the libraries of that PyTorch's environment.
    pub fn provide(
        &self,
        request: &InstallRequest,
        torch: Option<&Torch>,
        lock: Option<&Lock>,
    ) -> Result<Installation> {
        match (lock, torch) {
            (None, None) => self.install_plain(request),
            (None, Some(torch)) => self.install_for_torch(torch, request),
            (Some(lock), None) => self.install_locked(lock),
            (Some(lock), Some(torch)) => {
                self.install_locked(lock)?;
                self.twin_for(torch, &InstallName::of_lock(lock))
            }
        }
    }
}
