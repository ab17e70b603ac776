//! The cache directory, which is the storage on this machine's disk.
//!
//! Each file appears by rename, so no lock is needed. A file's mtime is its last use.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use rustix::fs::{Access, AtFlags, CWD, Timespec, Timestamps, UTIME_NOW};
use tempfile::NamedTempFile;
use tracing::warn;

use super::eviction;
use super::layout::{PLAIN_DIR, RESULTS_DIR, footprint, path_of};
use super::ledger::Counts;
use super::storage::{BlobName, Storage};
use crate::config::Settings;
use crate::system::make_private_dir;

/// One process's handle on the cache directory.
#[derive(Debug)]
pub struct CacheDir {
    root: PathBuf,
    limit: u64,
    /// Why the directory cannot be written to. It is made, and asked, only when that matters.
    unwritable: OnceLock<Option<String>>,
    /// The space that this process has added.
    added: AtomicU64,
}

impl CacheDir {
    pub fn new(root: &Path, limit: u64) -> Arc<Self> {
        Arc::new(Self {
            root: root.to_owned(),
            limit,
            unwritable: OnceLock::new(),
            added: AtomicU64::new(0),
        })
    }

    /// The directory that the settings name. `None` if the cache is off.
    pub fn of(settings: &Settings) -> Option<Arc<Self>> {
        let root = settings.cache_dir.as_ref().filter(|_| settings.cache)?;
        Some(Self::new(root, settings.cache_size))
    }

    /// The most bytes that it may hold.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// The directory for files that a tool opens where they lie. Each must be named after a digest,
    /// or it is never evicted.
    pub fn plain_dir(&self) -> PathBuf {
        self.root.join(PLAIN_DIR)
    }

    /// Makes a file in the cache directory, whole or not at all.
    pub fn create(
        &self,
        path: &Path,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<()> {
        let create = || {
            self.check_writable()?;
            let dir = path.parent().unwrap_or(&self.root);
            make_private_dir(dir)?;
            let mut file = NamedTempFile::new_in(dir)?;
            fill(file.as_file_mut())?;
            let length = file.persist(path)?.metadata()?.len();
            self.added.fetch_add(footprint(length), Ordering::Relaxed);
            Ok(())
        };
        create().inspect_err(|error| warn!("cannot write {}: {error}", path.display()))
    }

    /// Marks a file as used now. Returns whether it exists, which a read-only one does too.
    pub fn mark_used(path: &Path) -> bool {
        let now = Timespec {
            tv_sec: 0,
            tv_nsec: UTIME_NOW,
        };
        let times = Timestamps {
            last_access: now,
            last_modification: now,
        };
        rustix::fs::utimensat(CWD, path, &times, AtFlags::empty()).is_ok() || path.exists()
    }

    /// Adds a compile's steps to the statistics, and evicts if the directory has grown past its limit.
    pub fn record_compile(&self, steps: &Counts) {
        if self.check_writable().is_ok() {
            let added = self.added.swap(0, Ordering::Relaxed);
            if let Err(error) = eviction::settle(&self.root, self.limit, added, Some(steps)) {
                warn!(
                    "cannot update the ledger in {}: {error}",
                    self.root.display()
                );
            }
        }
    }

    fn path(&self, name: BlobName) -> PathBuf {
        self.root.join(path_of(name))
    }
}

impl Storage for CacheDir {
    fn get(&self, name: BlobName) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(File::open(self.path(name))?))
    }

    fn put(
        &self,
        name: BlobName,
        fill: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        self.create(&self.path(name), |file| fill(file))
    }

    fn remove(&self, name: BlobName) {
        let path = self.path(name);
        if let Err(error) = fs::remove_file(&path) {
            warn!("cannot remove {}: {error}", path.display());
        }
    }

    fn touch(&self, name: BlobName) -> bool {
        Self::mark_used(&self.path(name))
    }

    fn last_use(&self, name: BlobName) -> Option<SystemTime> {
        self.path(name).metadata().ok()?.modified().ok()
    }

    fn check_writable(&self) -> io::Result<()> {
        let unwritable = self.unwritable.get_or_init(|| {
            let dir = self.root.join(RESULTS_DIR);
            let check = || Ok(rustix::fs::access(&dir, Access::WRITE_OK)?);
            let checked: io::Result<()> =
                check().or_else(|_| make_private_dir(&dir).and_then(|()| check()));
            let error = checked.err()?;
            warn!("cannot write to {}: {error}", dir.display());
            Some(error.to_string())
        });
        unwritable
            .as_deref()
            .map_or(Ok(()), |cause| Err(io::Error::other(cause)))
    }
}
