//! Fatbins, cubins, PTX and host objects, read and written.

mod demangle;
mod format;
mod kernel_name;
mod model;
mod read;
mod write;

pub use demangle::demangle;
pub use format::{ImageKind, section};
pub use kernel_name::KernelSymbol;
pub use model::{
    Binary, BinaryKind, Codec, Fatbin, HostSide, Image, ImageTarget, Location, ModuleEntry,
    ModuleRole, Unreadable,
};
pub use read::{BinaryReader, Detail, FoundBinaries, Linkage};
pub use write::{
    Compression, FatbinSpec, drop_host_references, fill_fatbin, finish_module, link_stub,
    rename_all,
};
