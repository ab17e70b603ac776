//! The value that the rules about a toolchain are methods of.

use crate::cuda::FrontEndKind;
use crate::text::shell::pasteable;
use crate::toolchain::{Machine, Toolchain, Toolkit};

/// Applies the rules to one toolchain on one machine. The rules change nothing, and ask the machine
/// only what their verdict needs: other toolkits and compilers are looked for once a cure has to
/// name one.
#[derive(Clone, Copy)]
pub struct Checker<'a> {
    pub machine: &'a Machine<'a>,
    pub toolchain: &'a Toolchain,
}

impl Checker<'_> {
    pub(super) fn toolkit(&self) -> &Toolkit {
        &self.toolchain.toolkit
    }

    /// The line that makes every build use the selected toolkit.
    pub(super) fn env_command(&self) -> String {
        format!(
            "eval \"$(cudrive env --toolkit={})\"",
            pasteable(&self.toolkit().root)
        )
    }

    pub(super) fn uses_nvcc(&self) -> bool {
        self.toolchain.front_end() == FrontEndKind::Nvidia
    }
}
