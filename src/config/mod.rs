//! cudrive's own settings, each with its origin.

mod environment;
mod settings;

pub use environment::Environment;
pub use settings::{Handoff, Origin, Setting, Settings};
