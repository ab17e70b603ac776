//! The writers: fatbins where the toolkit has no fatbinary, and the finishing of clang's host objects.

mod elf;
mod fatbin;
mod module;
mod stored_ptx;

pub use fatbin::{Compression, FatbinSpec};
pub use module::{FATBIN_PLACEHOLDER, ModuleSpec};
