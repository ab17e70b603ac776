//! A shared cache, whatever server holds it.

use std::collections::HashSet;
use std::sync::Mutex;

use super::Backend;
use super::blob::{BlobId, Entry, fit_in_memory};
use super::fault::Fault;
use super::traffic::Traffic;
use crate::store::Digest;
use crate::system::lock;

/// Entries under keys, and the blobs that they refer to. Any number of threads may use it at once.
pub struct SharedCache {
    pub(super) backend: Backend,
    read_only: bool,
    /// The blobs of each fetch that was damaged. The server takes them for present, so they are sent unasked.
    suspects: Mutex<HashSet<BlobId>>,
}

impl SharedCache {
    pub(super) fn new(backend: Backend, read_only: bool) -> Self {
        Self {
            backend,
            read_only,
            suspects: Mutex::default(),
        }
    }

    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    /// The entry under `key`. That takes one round trip, unless the payload is large or the server keeps it apart.
    pub fn get(&self, key: Digest, traffic: &mut Traffic) -> Result<Option<Entry>, Fault> {
        self.backend.read_entry(key, traffic)
    }

    /// Uploads those of `new` that the server lacks, and then the entry, which replaces an old one.
    /// A read-only cache does nothing.
    pub fn put(
        &self,
        key: Digest,
        entry: &Entry,
        new: &[(BlobId, Vec<u8>)],
        traffic: &mut Traffic,
    ) -> Result<(), Fault> {
        if self.read_only {
            return Ok(());
        }
        let suspects = lock(&self.suspects).clone();
        self.backend
            .write_entry(key, entry, new, &suspects, traffic)
    }

    /// The contents of these blobs in their order, each checked against its id.
    pub fn fetch(&self, ids: &[BlobId], traffic: &mut Traffic) -> Result<Vec<Vec<u8>>, Fault> {
        if !fit_in_memory(ids) {
            return Err(Fault::Local("the result is larger than 1 GiB".to_owned()));
        }
        let fetched = self.backend.read_blobs(ids, traffic);
        if matches!(fetched, Err(Fault::Damaged)) {
            lock(&self.suspects).extend(ids);
        }
        fetched
    }
}
