//! Reads a trace, and adds up where a build's time went.
//!
//! A trace of an earlier release has fewer fields. What cannot be known from it is `None` here.

mod assemble;
mod build;
mod cache_use;
mod critical_path;
mod event;
mod load;
mod other_checkout;
mod reader;
mod summary;
#[cfg(test)]
mod tests;
mod tool;
mod verdict;

pub use build::{Build, File, Span, Step, seconds};
pub use cache_use::{Cause, Served};
pub use event::Place;
pub use load::Load;
pub use reader::Trace;
pub use summary::{CommandRun, Profile, Total};
pub use tool::Tool;
