//! Rules that turn facts into findings.

pub mod binary;
mod checker;
mod code;
mod compiler;
mod driver;
mod driver_range;
mod failure;
mod finding;
mod hidden_driver;
mod hidden_libraries;
mod loader_cure;
mod neighbours;
mod platform;
pub mod profile;
mod project;
mod remote;
mod rule_sets;
mod surroundings;
mod switch;
mod targets;
mod toolkit;
mod torch;

pub use checker::Checker;
pub use code::Code;
pub use failure::{FailedCompile, FailedStep};
pub use finding::{Finding, Severity};
pub use remote::server_finding;
pub use rule_sets::ProjectNeeds;
pub use surroundings::machine_findings;
