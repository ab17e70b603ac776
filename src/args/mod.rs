//! nvcc's option grammar, and the typed [`Request`] that a command line comes to.

mod debug;
mod dependencies;
mod input;
mod item;
mod mode;
mod parse;
mod request;
mod respelling;
mod table;
mod takes;
mod targets;
mod words;

pub use debug::DeviceDebug;
pub use input::{Input, InputKind};
pub use item::Item;
pub use mode::Mode;
pub use parse::{CommandLine, OwnOptions, PlanFormat};
pub use request::Request;
pub use respelling::{Respelling, handed_on, how_to_pass};
pub use table::{OnClang, Opt, SPECS};
pub use takes::Takes;
pub use targets::{Gencode, TargetName};
