//! The language of `sh`: writing words for it, and reading its lines.

mod quote;
mod split;

pub use quote::{double_quoted, is_plain, pasteable, quoted, single_quoted};
pub use split::{Quote, open_quote, split};
