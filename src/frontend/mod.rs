//! The front ends, which each turn a request into a plan.

pub mod clang;
pub mod nvidia;
