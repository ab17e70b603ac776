//! What `inspect` shows of the files that it read.

mod json;
mod text;

pub use json::InspectFields;
pub use text::{FullLists, render};
