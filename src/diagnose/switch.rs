//! The cures that lead to another toolkit.

use super::Checker;
use crate::cuda::{
    FIRST_MAJOR_WITH_NVCC_WHEELS, FIRST_MAJOR_WITH_WHEELS, RELEASES, Release, ReleaseInfo,
};
use crate::text::shell::pasteable;
use crate::toolchain::Toolkit;

impl Checker<'_> {
    /// How to move to a toolkit that `serves`: an installed one, else the newest release that would.
    pub(super) fn switch_to(
        &self,
        serves: impl Fn(&Toolkit) -> bool,
        would_serve: impl Fn(&ReleaseInfo) -> bool,
    ) -> Option<String> {
        let installed: Vec<Toolkit> = self.machine.candidates().flatten().collect();
        let is_other = |toolkit: &&Toolkit| toolkit.root != self.toolkit().root;
        if let Some(other) = installed
            .iter()
            .filter(is_other)
            .find(|other| serves(other))
        {
            let name = name_of(other, &installed);
            let caveat = if self.uses_nvcc() && !other.has_nvcc() {
                " (it has no nvcc, so clang compiles)"
            } else {
                ""
            };
            return Some(format!(
                "use the installed CUDA {}{caveat}: --toolkit={name}",
                other.version
            ));
        }
        let mut others = RELEASES
            .iter()
            .filter(|row| row.release != self.toolkit().release());
        Some(self.how_to_install(others.rfind(|row| would_serve(row))?.release))
    }

    /// Keeps the front end that is in use.
    fn how_to_install(&self, release: Release) -> String {
        let wheels = format!("run `cudrive install {release}`, and use --toolkit={release}");
        let whole = format!("install CUDA {release} from NVIDIA, and use --toolkit={release}");
        match release.major {
            ..FIRST_MAJOR_WITH_WHEELS => whole,
            ..FIRST_MAJOR_WITH_NVCC_WHEELS if self.uses_nvcc() => {
                format!("{whole}\nor, to compile with clang, {wheels}")
            }
            _ => wheels,
        }
    }

    /// As [`Self::switch_to`], for a condition on the release alone.
    pub(super) fn switch_to_release(
        &self,
        serves: impl Fn(&ReleaseInfo) -> bool,
    ) -> Option<String> {
        self.switch_to(|toolkit| toolkit.info().is_some_and(&serves), &serves)
    }
}

/// The shortest value of `--toolkit` that selects `wanted`.
fn name_of(wanted: &Toolkit, installed: &[Toolkit]) -> String {
    let first = (installed.iter()).find(|toolkit| toolkit.release() == wanted.release());
    if first == Some(wanted) {
        wanted.release().to_string()
    } else {
        pasteable(&wanted.root)
    }
}
