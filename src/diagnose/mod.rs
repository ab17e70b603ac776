//! Rules that turn facts into findings.

pub mod binary;
mod code;
mod finding;

pub use code::Code;
pub use finding::{Finding, Severity};
