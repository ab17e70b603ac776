//! nvcc's option grammar.

mod mode;
mod parse;
mod request;
mod spec;
mod table;
mod words;

pub use mode::Mode;
pub use parse::{CommandLine, Own, PlanFormat};
pub use request::{Input, InputKind, Item, Request};
pub use spec::{OnClang, Takes};
pub use table::{Opt, SPECS};
