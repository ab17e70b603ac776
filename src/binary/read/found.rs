//! How deeply files are read, and what is found in them.

use crate::binary::{Binary, Location};

/// How deeply files are read. Listing images takes only their headers; finding kernels takes
/// unpacking each image.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Every image, and the kernels of files with little device code.
    Images,
    Kernels,
    /// The kernels, and the host function that launches each.
    Stubs,
}

/// What the paths of one `inspect` call turned out to hold.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct FoundBinaries {
    /// Each file that has device code or needs a CUDA library, and each named one.
    pub binaries: Vec<Binary>,
    /// Files among others that have a binary's name, and no bytes.
    pub empty: Vec<Location>,
    /// Every file and member that holds no others, whatever its kind.
    pub files: Vec<FoundFile>,
}

/// A file or member, and the room that it takes.
#[derive(Debug, PartialEq, Eq)]
pub struct FoundFile {
    pub location: Location,
    pub size: u64,
    /// The bytes that it takes of the wheel that it is in. Within an archive there, it is given its
    /// share of the archive's.
    pub packed_size: Option<u64>,
    /// Its index among the binaries, if it is one.
    pub binary: Option<usize>,
}
