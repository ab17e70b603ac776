//! The error of the nvidia planner.

/// Why a command cannot be planned, and is left to nvcc itself.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NotUnderstood(pub String);
