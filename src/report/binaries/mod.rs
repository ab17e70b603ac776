//! What `inspect` shows of the files that it read.

mod json;
mod text;

pub use json::Fields;
pub use text::{Listing, render};
