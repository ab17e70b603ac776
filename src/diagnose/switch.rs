//! The cures that lead to another toolkit.

use super::Checker;
use crate::cuda::{
    FIRST_MAJOR_ON_CONDA, FIRST_MAJOR_WITH_NVCC_WHEELS, FIRST_MAJOR_WITH_WHEELS, RELEASES, Release,
    ReleaseInfo, Requirement,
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
        let release = others.rfind(|row| would_serve(row))?.release;
        Some(self.how_to_install(release, &release.to_string()))
    }

    /// How to move to a toolkit that meets `wanted`, which may name an update.
    pub(super) fn switch_to_version(&self, wanted: &Requirement) -> Option<String> {
        let installed = self.switch_to(|other| other.satisfies(self.machine, wanted), |_| false);
        installed.or_else(|| {
            let release = RELEASES
                .iter()
                .rfind(|row| wanted.admits(row.release))?
                .release;
            Some(self.how_to_install(release, &wanted.spelling_for(release)))
        })
    }

    /// Keeps the front end that is in use. `version` is `release`, or something finer.
    fn how_to_install(&self, release: Release, version: &str) -> String {
        let wheels = format!("run `cudrive install {version}`, and use --toolkit={version}");
        let whole = format!("install CUDA {version} from NVIDIA, and use --toolkit={version}");
        match release.major {
            ..FIRST_MAJOR_WITH_WHEELS => whole,
            FIRST_MAJOR_ON_CONDA..FIRST_MAJOR_WITH_NVCC_WHEELS
                if self.uses_nvcc()
                    && version == release.to_string()
                    && self.machine.conda_client().is_some() =>
            {
                format!("run `cudrive install {version} --from conda`, and use --toolkit={version}")
            }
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
