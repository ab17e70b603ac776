//! Rules that turn facts into findings.

pub mod binary;
mod code;
mod compiler;
mod driver;
mod failure;
mod finding;
mod hidden_libraries;
mod neighbours;
mod subject;
mod surroundings;
mod switch;
mod targets;
mod toolkit;
mod verdict;

pub use code::Code;
pub use failure::{FailedStep, Failure};
pub use finding::{Finding, Severity};
pub use subject::Subject;
pub use surroundings::machine_findings;
pub use verdict::Needs;
