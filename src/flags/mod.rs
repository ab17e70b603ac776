//! The flags and variables of the tools that cudrive runs, and what each one does.
//!
//! `table.rs` has a row for every flag. [`FlagList::parse`] turns a command's words into [`Flag`]s,
//! and the rest of cudrive asks those about their effects.

mod effect;
mod flag;
mod lookup;
mod parse;
mod table;
mod tool;
mod variables;

pub use effect::{FlagEffect, ValueKind};
pub use flag::Flag;
pub use parse::FlagList;
pub use tool::Tool;
pub use variables::{VariableUse, nvcc_reads_variable, tool_reads_variable};
