//! The readers of every kind of file with device code. No input makes one panic, and the cost of
//! each is linear below [`limits`].

mod archive;
mod cubin;
mod elf;
mod entries;
mod errors;
mod fatbin;
mod file;
mod hip;
mod host;
mod limits;
mod linkage;
mod offloading;
mod ptx;
mod region;
mod sniff;
mod state;
mod stubs;
mod unpack;
mod walk;
mod wheel;
mod wrappers;

pub use self::linkage::Linkage;
pub use self::walk::{BinaryReader, Detail, FoundBinaries};

#[cfg(test)]
mod samples;
#[cfg(test)]
mod tests;
