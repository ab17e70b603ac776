//! Rules about what a project has written down: its libraries and its lock.

use super::checker::Checker;
use super::{Code, Finding, Severity};
use crate::config::Origin;
use crate::cuda::Library;
use crate::system::files;
use crate::text::joined;
use crate::text::shell::pasteable;
use crate::toolchain::{Layout, ToolkitChoice};

impl Checker<'_> {
    pub(super) fn missing_libraries(&self, with: &[&'static Library]) -> Option<Finding> {
        let (libraries, files) = self.lacking(with.iter().copied());
        (!libraries.is_empty()).then(|| {
            let message = format!("{} lacks {}", self.toolkit(), joined(files, ", "));
            Finding::error(Code::ComponentMissing, message).fix(self.how_to_add(&libraries))
        })
    }

    /// Those of `wanted` that the toolkit lacks, and a missing file of each.
    pub(super) fn lacking(
        &self,
        wanted: impl Iterator<Item = &'static Library>,
    ) -> (Vec<&'static Library>, Vec<&'static str>) {
        let lack = |library| {
            Some((
                library,
                self.toolkit().missing_file_of(self.machine, library)?,
            ))
        };
        wanted.filter_map(lack).unzip()
    }

    /// The cure for a toolkit that lacks `libraries`, in the words of whatever installed it.
    pub(super) fn how_to_add(&self, libraries: &[&Library]) -> String {
        let toolkit = self.toolkit();
        let release = toolkit.release();
        let names = joined(libraries.iter().map(|library| library.name), ",");
        if let Some(command) = toolkit.install_command(self.machine) {
            return format!("{command} --with {names}");
        }
        match toolkit.layout {
            Layout::Wheels | Layout::SplitWheels => {
                let names = libraries.iter().map(|library| library.name);
                let wheels = Library::wheels_for(names, release.major, &format!("=={release}.*"));
                format!("pip install {}", joined(wheels.iter().map(pasteable), " "))
            }
            Layout::Conda => format!(
                "{} install --yes --prefix {} --channel conda-forge {} cuda-version={release}",
                self.machine
                    .conda_client()
                    .map_or("conda".to_owned(), |client| {
                        let name = files::name(&client);
                        self.machine
                            .which(name)
                            .map_or_else(|| pasteable(&client), |_| name.to_owned())
                    }),
                pasteable(&toolkit.root),
                joined(libraries.iter().flat_map(|it| it.conda_packages()), " ")
            ),
            _ => format!("install the {names} development package of CUDA {release}"),
        }
    }

    /// The finding for a toolkit that is not the locked one. Whoever overrides the project's
    /// choice by an option or a variable is only reminded.
    pub(super) fn unmet_lock(&self) -> Option<Finding> {
        let found = self.machine.project_lock().ok()??;
        let (lock, toolkit) = (&found.value, self.toolkit());
        if toolkit.is_locked_by(self.machine, lock) {
            return None;
        }
        let message = format!(
            "{} pins an install of CUDA {}, but cudrive selects {toolkit}",
            found.origin,
            lock.version()
        );
        let overriding = match ToolkitChoice::of(self.machine).ok()? {
            ToolkitChoice::Version(wanted, origin) if !lock.meets(&wanted) => Some((origin, true)),
            ToolkitChoice::Torch(origin) if toolkit.release() != lock.compiler.release => {
                Some((origin, true))
            }
            ToolkitChoice::Path(_, origin) => Some((origin, false)),
            _ => None,
        };
        let (severity, fix) = match overriding {
            Some((Origin::File(_), true)) => (Severity::Error, "cudrive install --lock".to_owned()),
            Some((Origin::File(path), false)) => (
                Severity::Error,
                format!("remove `toolkit` from {}", path.display()),
            ),
            Some((Origin::Variable(name), _)) => (Severity::Note, format!("unset {name}")),
            Some((origin, _)) => (Severity::Note, format!("leave out {origin}")),
            None => (Severity::Error, "cudrive install".to_owned()),
        };
        Some(Finding::new(severity, Code::LockUnmet, message).fix(fix))
    }
}
