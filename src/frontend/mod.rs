//! The front ends, which each turn a request into a plan.

pub mod clang;
mod compilation;
mod interface;
mod no_plan;
pub mod nvidia;
mod reply;

pub use compilation::Compilation;
pub use interface::FrontEnd;
pub use no_plan::{NoPlan, RefusalCause};
pub use reply::{Answer, Reply};
