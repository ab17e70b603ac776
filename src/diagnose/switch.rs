//! The cures that lead to another toolkit.

use super::Checker;
use crate::config::Origin;
use crate::cuda::{
    FIRST_MAJOR_ON_CONDA, FIRST_MAJOR_WITH_NVCC_WHEELS, FIRST_MAJOR_WITH_WHEELS, Library, RELEASES,
    Release, ReleaseInfo, Requirement,
};
use crate::text::joined;
use crate::text::shell::pasteable;
use crate::toolchain::{Toolkit, ToolkitOrigin};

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
            let selection = self.selection_of(&name);
            return Some(format!(
                "use the installed CUDA {}{caveat}: {selection}",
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
        let then = format!("and use {}", self.selection_of(version));
        let install = format!("cudrive install {version}{}", self.libraries_to_keep());
        let wheels = format!("run `{install}`, {then}");
        let whole = format!("install CUDA {version} from NVIDIA, {then}");
        // conda-forge has no names for updates.
        let is_on_conda = release.major >= FIRST_MAJOR_ON_CONDA && version == release.to_string();
        match release.major {
            ..FIRST_MAJOR_WITH_WHEELS => whole,
            ..FIRST_MAJOR_WITH_NVCC_WHEELS if self.uses_nvcc() => {
                let with_nvcc = match is_on_conda && self.machine.conda_client().is_some() {
                    true => format!("run `{install} --from conda`, {then}"),
                    false => whole,
                };
                format!("{with_nvcc}\nor, to compile with clang, {wheels}")
            }
            _ => wheels,
        }
    }

    /// The words that select the toolkit `name`. A build that was configured with a view has the
    /// toolkit in its compiler's path, and no place for an option.
    fn selection_of(&self, name: &str) -> String {
        match self.toolkit().origin {
            ToolkitOrigin::Setting(Origin::View(_)) => {
                format!(
                    "`eval \"$(cudrive env --toolkit={name})\"`, then configure in an empty build directory"
                )
            }
            _ => format!("--toolkit={name}"),
        }
    }

    /// The option that gives a new install the libraries that the user has added to the selected one.
    fn libraries_to_keep(&self) -> String {
        let toolkit = self.toolkit();
        let is_added_to =
            (self.machine.install_holding(&toolkit.root)).is_some_and(|it| it.torch.is_none());
        let present = Library::popular()
            .filter(|it| is_added_to && toolkit.missing_file_of(self.machine, it).is_none());
        match joined(present.map(|library| library.name), ",") {
            names if names.is_empty() => names,
            names => format!(" --with {names}"),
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
