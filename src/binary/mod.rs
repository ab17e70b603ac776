//! Fatbins, cubins, PTX and host objects, read and written.

mod contents;
mod demangle;
mod format;
mod kernel;
mod kernel_name;
mod model;
mod read;
mod unit_name;
mod write;

pub use contents::{Resources, Stack};
pub use demangle::{demangle, short_name, template_name};
pub use format::{ImageKind, section};
pub use kernel::{Kernel, KernelCopy, MachineCode};
pub use kernel_name::KernelSymbol;
pub use model::{
    Binary, BinaryKind, Codec, Fatbin, HostSide, Image, ImageTarget, Location, ModuleEntry,
    ModuleRole, Unreadable,
};
#[cfg(test)]
pub use read::every_format;
pub use read::{BinaryReader, Detail, FoundBinaries, FoundFile, Linkage, Selection};
pub use unit_name::{source_in, without_ids};
pub use write::{
    Compression, FatbinSpec, drop_host_references, fill_fatbin, finish_module, link_stub,
    rename_all,
};
