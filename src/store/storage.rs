//! The interface between the store and the place where its bytes are kept.

use std::io::{self, Read, Write};
use std::time::SystemTime;

use super::digest::Digest;

/// The name of one stored thing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BlobName {
    /// A file's content, under its own digest.
    Content(Digest),
    /// One of the numbered records under a key's digest.
    Record(Digest, usize),
    /// A tool's answer or a measurement, under a key's digest. It holds only on this machine.
    Answer(Digest),
}

/// A place that keeps bytes under names. It may lose any of them, and checks none.
pub trait Storage: Send + Sync {
    fn get(&self, name: BlobName) -> io::Result<Box<dyn Read>>;

    /// Keeps what `fill` writes. Readers see all of it, or what was there before.
    fn put(
        &self,
        name: BlobName,
        fill: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()>;

    fn remove(&self, name: BlobName);

    /// Marks a thing as used now, and says whether it is there.
    fn touch(&self, name: BlobName) -> bool;

    /// When a thing was last used. `None` if it is not there.
    fn last_use(&self, name: BlobName) -> Option<SystemTime>;

    /// Why nothing can be put, if that is known beforehand.
    fn check_writable(&self) -> io::Result<()>;
}
