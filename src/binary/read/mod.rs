//! The readers of every kind of file with device code. No input makes one panic, and the cost of
//! each is linear below [`limits`].

mod archive;
mod cubin;
mod elf;
mod entries;
mod errors;
mod fatbin;
mod file;
mod found;
mod hip;
mod host;
mod limits;
mod linkage;
mod offloading;
mod ptx;
mod region;
mod resources;
mod row;
mod selection;
mod sniff;
mod state;
mod stubs;
mod unpack;
mod walk;
mod wheel;
mod wrappers;

pub use self::found::{Detail, FoundBinaries, FoundFile};
pub use self::linkage::Linkage;
pub use self::selection::Selection;
pub use self::walk::BinaryReader;

#[cfg(test)]
pub use self::samples::every_format;

#[cfg(test)]
mod samples;
#[cfg(test)]
mod tests;
