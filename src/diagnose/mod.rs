//! Rules that turn facts into findings.

mod code;
mod finding;

pub use code::Code;
pub use finding::{Finding, Severity};
