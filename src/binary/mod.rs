//! Fatbins, cubins, PTX and host objects, read and written.

mod format;
mod kernel_name;
mod write;

pub use format::ImageKind;
pub use kernel_name::KernelSymbol;
pub use write::{Compression, FATBIN_PLACEHOLDER, FatbinSpec, ModuleSpec};
