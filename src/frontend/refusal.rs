//! Why a planner rejects a request.

use crate::cuda::Target;
use crate::error::Error;

/// Why cudrive rejects a request. A missing target is left for the caller to explain, since the
/// cure takes a look at the machine.
#[derive(Debug)]
pub enum Refusal {
    /// The toolkit cannot compile for `target`, which is one of `wanted`.
    ToolkitLacks {
        target: Target,
        wanted: Vec<Target>,
    },
    /// clang cannot compile for this target.
    ClangLacks(Target),
    Other(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}
