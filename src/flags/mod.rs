//! The flags of the tools that cudrive runs.

mod tool;

pub use tool::Tool;
