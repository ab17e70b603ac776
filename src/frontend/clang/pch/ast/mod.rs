//! The file of a precompiled header, which clang calls an AST file.

mod bitstream;
mod file;
mod order;

pub use order::{Definitions, put_definitions_in_order};
