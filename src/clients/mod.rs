//! What build systems and editors need in order to adopt cudrive.

mod clangd;
pub mod database;
mod defaults;
mod shell;
mod variables;

pub use clangd::Translator;
pub use shell::Shell;
pub use variables::{Variables, variables};
