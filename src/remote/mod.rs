//! The clients of shared caches and of Remote Execution.

mod traffic;

pub use traffic::Traffic;
