//! The nvidia front end. The flags of cudafe++ and cicc are private and change with each release,
//! so the commands come from the toolkit's own `nvcc --dryrun`.

mod completeness;
mod dryrun;
mod files;
pub mod long_link;
mod module_id;
mod overlap;
mod question;

mod steps;
#[cfg(test)]
mod tests;
mod tools;

pub use dryrun::with_top;
pub use question::Question;
#[cfg(test)]
pub use steps::DONE_INSIDE_NVCC;
pub use steps::{Setup, check_askable, plan};

/// Why a command is left to nvcc itself.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NotUnderstood(pub String);
