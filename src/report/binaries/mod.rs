//! What `inspect` shows of the files that it read.

mod changes;
mod changes_json;
mod columns;
mod files;
mod images;
mod json;
mod kernels;
mod sums;
mod text;

pub use json::InspectFields;
pub use text::{FullLists, render};
