//! The writers: fatbins where the toolkit has no fatbinary, and the finishing of host objects.

mod elf;
mod fatbin;
mod fill;
mod module;
mod stored_ptx;

pub use fatbin::{Compression, FatbinSpec};
pub use fill::fill_fatbin;
pub use module::finish_module;
