//! Which toolkit the user asks for.

use std::path::PathBuf;

use super::{Machine, Toolkit, ToolkitOrigin};
use crate::config::{Origin, TORCH};
use crate::cuda::Requirement;
use crate::error::Result;

/// What the toolkit setting asks for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ToolkitChoice {
    Any,
    Path(PathBuf, Origin),
    Version(Requirement, Origin),
    /// The release of the active PyTorch.
    Torch(Origin),
}

impl ToolkitChoice {
    pub fn of(machine: &Machine) -> Result<Self> {
        let Some(setting) = &machine.settings.toolkit else {
            return Ok(Self::Any);
        };
        let (path, origin) = (machine.env.cwd.join(&setting.value), setting.origin.clone());
        // A directory beside `cudrive.toml` has been made a path already.
        if setting.value == TORCH && (matches!(origin, Origin::File(_)) || !path.is_dir()) {
            return Ok(Self::Torch(origin));
        }
        match Requirement::meant_by(&setting.value, || path.exists()) {
            Some(Ok(requirement)) => Ok(Self::Version(requirement, origin)),
            Some(Err(error)) => Err(error.within(origin)),
            None => Ok(Self::Path(path, origin)),
        }
    }

    pub fn admits(&self, machine: &Machine, toolkit: &Toolkit) -> bool {
        match self {
            Self::Any => true,
            Self::Path(..) => matches!(toolkit.origin, ToolkitOrigin::Setting(_)),
            Self::Version(requirement, _) => toolkit.satisfies(machine, requirement),
            Self::Torch(_) => (machine.torch()).is_some_and(|it| it.release == toolkit.release()),
        }
    }
}
