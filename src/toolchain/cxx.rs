//! The C++ compiler that a build uses for its own sources, and links with.

use std::os::unix::ffi::OsStrExt;

use super::{HostCompiler, HostOrigin, Machine};
use crate::system::is_launcher;
use crate::text::shell;

impl Machine<'_> {
    /// The working compiler that `CXX` names, behind any launcher.
    pub fn cxx(&self) -> Option<HostCompiler> {
        let value = self.env.var("CXX")?;
        let program = self.which(value).or_else(|| {
            let mut words = shell::split(value.as_bytes(), &[]).words.into_iter();
            self.which(words.find(|word| !is_launcher(word.as_ref()))?)
        })?;
        let cxx = self.host_at(program, HostOrigin::Substitute);
        cxx.identity.is_some().then_some(cxx)
    }
}
