//! A drop-in `nvcc` and a CUDA toolchain checker.
//!
//! The interface is the command line; the library exports only the program's entry point.

mod args;
mod binary;
mod cache;
mod commands;
mod config;
mod cuda;
mod diagnose;
mod error;
mod plan;
mod provision;
mod report;
mod run;
mod toolchain;

pub use commands::main;
