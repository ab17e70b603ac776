//! Rules that turn facts into findings.

pub mod binary;
mod code;
mod compiler;
mod driver;
mod examiner;
mod failure;
mod finding;
mod hidden_libraries;
mod neighbours;
mod surroundings;
mod switch;
mod targets;
mod toolkit;
mod verdict;

pub use code::Code;
pub use examiner::Examiner;
pub use failure::{FailedStep, Failure};
pub use finding::{Finding, Severity};
pub use surroundings::machine_findings;
pub use verdict::Needs;
