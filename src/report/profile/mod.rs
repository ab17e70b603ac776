//! What `profile` shows: one screen of text, JSON, and an HTML page.

mod facts;
mod html;
mod json;
mod labels;
mod text;

pub use html::page;
pub use json::ProfileFields;
pub use text::render;
