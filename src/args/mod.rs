//! nvcc's option grammar.

mod invocation;
mod mode;
mod parse;
mod spec;
mod table;
mod words;

pub use invocation::{Input, InputKind, Invocation, Item};
pub use mode::Mode;
pub use parse::{CommandLine, Own, PlanFormat};
pub use spec::{OnClang, Takes};
pub use table::{Opt, SPECS};
