//! Choosing the toolkit and its front end.

use std::fmt::Write;

use super::{Candidate, Machine, Toolkit, ToolkitChoice, ToolkitOrigin, Unusable};
use crate::config::Origin;
use crate::cuda::{FIRST_MAJOR_WITH_WHEELS, FrontEndKind, RELEASES, Requirement};
use crate::error::{Error, Result};

impl Machine<'_> {
    /// The first toolkit that the setting admits.
    pub fn select(&self) -> Result<Toolkit> {
        let request = ToolkitChoice::of(self)?;
        if let ToolkitChoice::Path(path, origin) = &request {
            return named(
                self,
                self.examine(path, &ToolkitOrigin::Setting(origin.clone())),
            );
        }
        self.project_lock()?;
        if let ToolkitChoice::Torch(origin) = &request {
            self.required_torch()
                .map_err(|error| error.within(origin))?;
        }
        let mut passed = Vec::new();
        for candidate in self.candidates() {
            match candidate {
                Ok(toolkit) if request.admits(self, &toolkit) => return Ok(toolkit),
                other => passed.push(other),
            }
        }
        Err(none_fits(self, &request, &passed))
    }

    /// The note that `selected` only stands in for a locked toolkit that is not installed. There is
    /// none where the setting asks for another.
    pub fn lock_note(&self, selected: &Toolkit) -> Option<String> {
        let choice = ToolkitChoice::of(self).ok()?;
        if matches!(choice, ToolkitChoice::Path(..)) {
            return None;
        }
        let lock = self.project_lock().ok()??;
        let would_be_selected = match &choice {
            ToolkitChoice::Version(requirement, _) => lock.value.meets(requirement),
            ToolkitChoice::Torch(_) => lock.value.compiler.release == selected.release(),
            _ => true,
        };
        (would_be_selected && !selected.is_locked_by(self, &lock.value)).then(|| {
            format!(
                "the toolkit that {} pins is not installed, so {selected} is used; run `cudrive install`",
                lock.origin
            )
        })
    }

    /// The front end that the settings ask for with this toolkit. `auto` is clang only where the
    /// toolkit has no nvcc.
    pub fn front_end(&self, toolkit: &Toolkit) -> Result<FrontEndKind> {
        match &self.settings.front_end {
            Some(named) if named.value == FrontEndKind::Nvidia && !toolkit.has_nvcc() => {
                let why = if toolkit.layout.is_wheels() {
                    "these wheels have"
                } else {
                    "it has"
                };
                Err(Error::new(format!(
                    "{} asks for the nvidia front end, but {toolkit} has no nvcc: {why} no front end",
                    named.origin
                ))
                .fix("use --frontend=clang, or a toolkit with nvcc: `cudrive install 13`"))
            }
            Some(named) => Ok(named.value),
            None => Ok(toolkit.own_front_end()),
        }
    }
}

impl Toolkit {
    /// The front end that `auto` means for this toolkit.
    pub fn own_front_end(&self) -> FrontEndKind {
        if self.has_nvcc() {
            FrontEndKind::Nvidia
        } else {
            FrontEndKind::Clang
        }
    }

    /// The cure for whatever the clang front end cannot do.
    pub fn how_to_use_nvcc(&self) -> &'static str {
        if self.has_nvcc() {
            "use --frontend=nvidia"
        } else {
            "use a toolkit that has nvcc (`cudrive install 13`)"
        }
    }
}

fn named(machine: &Machine, found: Vec<Candidate>) -> Result<Toolkit> {
    let best = found.into_iter().min_by_key(Result::is_err);
    best.expect("a path yields a toolkit or a reason")
        .map_err(|rejected| {
            let beside = (machine.torch()).filter(|torch| {
                rejected.reason == Unusable::RuntimeOnly && rejected.path.starts_with(&torch.site)
            });
            let fix = beside.map(|torch| torch.how_to_get_toolkit(machine, true));
            Error::new(&rejected).fix(fix.unwrap_or_else(|| rejected.reason.fix().to_owned()))
        })
}

fn none_fits(machine: &Machine, request: &ToolkitChoice, passed: &[Candidate]) -> Error {
    let (lock, torch) = (machine.project_lock().ok().flatten(), machine.torch());
    let (mut cause, fix) = match (request, &torch) {
        (ToolkitChoice::Version(requirement, origin), _) => (
            format!("no CUDA toolkit matches {requirement} (from {origin})"),
            match lock {
                Some(lock) if lock.value.meets(requirement) => "run `cudrive install`".to_owned(),
                Some(_) if matches!(origin, Origin::File(_)) => {
                    "run `cudrive install --lock`".to_owned()
                }
                _ => how_to_get(requirement),
            },
        ),
        (ToolkitChoice::Torch(origin), Some(torch)) => (
            format!(
                "no toolkit is of CUDA {}, which {torch} was built for (from {origin})",
                torch.release
            ),
            torch.how_to_get_toolkit(machine, false),
        ),
        (_, Some(torch)) if lock.is_none() => (
            format!(
                "no CUDA toolkit found, and {torch} needs CUDA {}",
                torch.release
            ),
            torch.how_to_get_toolkit(machine, false),
        ),
        _ => (
            "no CUDA toolkit found".to_owned(),
            "run `cudrive install`, or add --install-toolkit, or name one with --toolkit=PATH"
                .to_owned(),
        ),
    };
    for candidate in passed {
        let _ = match candidate {
            Ok(toolkit) => write!(cause, "\n  found {toolkit}"),
            Err(rejected) => write!(cause, "\n  {rejected}"),
        };
    }
    Error::new(cause).fix(fix)
}

fn how_to_get(requirement: &Requirement) -> String {
    match RELEASES.iter().rfind(|row| requirement.admits(row.release)) {
        Some(row) if row.release.major >= FIRST_MAJOR_WITH_WHEELS => {
            format!(
                "run `cudrive install {}`, or name a toolkit with --toolkit=PATH",
                requirement.spelling_for(row.release)
            )
        }
        _ => {
            "name a toolkit with --toolkit=PATH, or a version that `cudrive list` shows".to_owned()
        }
    }
}
