//! The writers: fatbins where the toolkit has no fatbinary, and the finishing of host objects.

mod elf;
mod fatbin;
mod fill;
mod link_stub;
mod module;
mod relocatable_ptx;
mod stored_ptx;

pub use fatbin::{Compression, FatbinSpec};
pub use fill::{fill_fatbin, rename_all};
pub use link_stub::link_stub;
pub use module::finish_module;
pub use relocatable_ptx::drop_host_references;
