//! Precompiled headers for gcc's compile of the host text.
//!
//! Most of that text comes from headers. gcc precompiles its *prefix*, which is all before a *cut*
//! between two declarations, and later compiles read only the rest. The object is the same either
//! way, so the step's key is too. gcc forgets some pragmas in a precompiled header, so a compile that
//! prints anything runs again without it.

mod cuts;
mod demand;
mod prefix;
mod runner;

pub use runner::{PrefixRunner, add_steps};
