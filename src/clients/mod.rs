//! What build systems and editors need in order to adopt cudrive.

mod shell;
mod variables;

pub use shell::Shell;
pub use variables::{Variables, variables};
