//! The front ends, which each turn a request into a plan.

pub mod clang;
mod compilation;
mod interface;
mod native;
mod no_plan;
pub mod nvidia;
mod pch_files;
mod refusal;
mod reply;

pub use compilation::Compilation;
pub use interface::FrontEnd;
pub use no_plan::NoPlan;
pub use refusal::Refusal;
pub use reply::{Answer, Reply};
