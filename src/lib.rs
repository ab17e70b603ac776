//! A drop-in `nvcc` and a CUDA toolchain checker.
//!
//! The interface is the command line; the library exports only the program's entry point.

mod args;
mod binary;
mod cache;
mod clients;
mod commands;
mod config;
mod cuda;
mod diagnose;
mod error;
mod flags;
mod frontend;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
#[cfg(test)]
#[path = "../tests/it/support/generated.rs"]
mod generated;
mod inputs;
mod plan;
mod profile;
mod provision;
#[cfg_attr(not(feature = "remote"), allow(dead_code, unused_imports))]
mod remote;
mod report;
mod run;
mod store;
mod system;
mod text;
mod toolchain;

pub use commands::main;
