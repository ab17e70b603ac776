//! The files of precompiled headers in the cache directory, for both front ends.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::inputs::InputContext;
use crate::store::{CacheDir, Digest};
use crate::system::{lock_within, make_private_dir, open_private};

/// The smallest cache in which headers are precompiled. In a smaller one, they would crowd out the
/// results, and each other.
const SMALLEST_CACHE: u64 = 256 << 20;

/// One compile's access to those files. Each is named after its digest.
#[derive(Clone, Copy)]
pub struct PchFiles<'a>(pub &'a InputContext<'a>);

impl PchFiles<'_> {
    pub fn path(self, file: Digest) -> PathBuf {
        self.0.cache_dir.plain_dir().join(format!("{file}.pch"))
    }

    /// Whether the cache can take one.
    pub fn has_room(self) -> bool {
        self.0.store().is_writable() && self.0.cache_dir.limit() >= SMALLEST_CACHE
    }

    /// The sole right to build what `key` names. `None` if another compile has it for longer than `patience`.
    pub fn turn(self, key: Digest, patience: Duration) -> Option<File> {
        let dir = self.0.cache_dir.plain_dir();
        make_private_dir(&dir).ok()?;
        let file = open_private(&dir.join(format!("{key}.lock"))).ok()?;
        // Where the file system has no locks, the worst is to build twice.
        lock_within(&file, patience).then_some(file)
    }

    /// Moves a finished file with this digest from the scratch directory into the cache.
    pub fn keep(self, built: &Path, digest: Digest) -> io::Result<()> {
        let copy = |file: &mut File| io::copy(&mut File::open(built)?, file).map(drop);
        self.0.cache_dir.create(&self.path(digest), copy)?;
        fs::remove_file(built)
    }

    /// Whether a file has the content that its name says. Marking it as used changes its stamp,
    /// and costs the next compile a hash of it. So that is done seldom.
    pub fn is_intact(self, file: Digest) -> bool {
        const MARK_EVERY: Duration = Duration::from_secs(600);
        let (files, path) = (&self.0.files, self.path(file));
        let is_intact = (files.status(&path)).and_then(|it| files.digest(&path, it)) == Some(file);
        let age = (path.metadata().and_then(|meta| meta.modified()))
            .map(|time| time.elapsed().unwrap_or_default());
        if is_intact && age.is_ok_and(|age| age > MARK_EVERY) {
            CacheDir::mark_used(&path);
        }
        is_intact
    }
}
