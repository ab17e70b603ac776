//! Looking at the machine's files, each no more often than needed.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, FileType};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::scan::Scan;
use crate::store::{Digest, Key, Slot, Store};

use super::routes::{DirListing, DirsBefore};
use crate::system::{Moment, Stamp, lock};

/// The size from which a file's digest is remembered between compiles. Tools are that large.
const LARGE: u64 = 256 * 1024;

pub fn to_path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// What `stat` says of a file, with links followed.
#[derive(Debug, Clone, Copy)]
pub struct FileStatus {
    pub stamp: Stamp,
    pub kind: FileType,
}

/// Answers about contents, which hold while the stamp does. Threads that ask together share one.
struct ByStamp<T>(Mutex<HashMap<OsString, (Stamp, SharedValue<T>)>>);

/// A value that the first thread to want it computes.
type SharedValue<T> = Arc<OnceLock<Option<T>>>;

impl<T: Clone> ByStamp<T> {
    fn new() -> Self {
        Self(Mutex::default())
    }

    fn get(&self, path: &Path, stamp: Stamp, compute: impl FnOnce() -> Option<T>) -> Option<T> {
        if !stamp.settled_by(Moment::now()) {
            return compute();
        }
        let mut known = lock(&self.0);
        let entry = known
            .entry(path.into())
            .or_insert_with(|| (stamp, Arc::default()));
        if entry.0 != stamp {
            *entry = (stamp, Arc::default());
        }
        let answer = Arc::clone(&entry.1);
        drop(known);
        answer.get_or_init(compute).clone()
    }
}

/// One compile's access to the machine's files, which remembers what it has seen of each.
pub struct Files {
    cwd: PathBuf,
    pub store: Store,
    statuses: Mutex<HashMap<OsString, Option<FileStatus>>>,
    real_paths: Mutex<HashMap<OsString, Option<PathBuf>>>,
    digests: ByStamp<Digest>,
    scans: ByStamp<Arc<Scan>>,
    listings: ByStamp<DirListing>,
    pub before: DirsBefore,
}

impl Files {
    pub fn new(cwd: &Path, store: Store) -> Self {
        Self {
            cwd: cwd.to_owned(),
            store,
            statuses: Mutex::default(),
            real_paths: Mutex::default(),
            digests: ByStamp::new(),
            scans: ByStamp::new(),
            listings: ByStamp::new(),
            before: DirsBefore::default(),
        }
    }

    pub fn absolute(&self, path: &Path) -> PathBuf {
        self.cwd.join(path)
    }

    pub fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.absolute(path).canonicalize().ok()
    }

    /// The file as it is now, links followed.
    pub fn status(&self, path: &Path) -> Option<FileStatus> {
        let meta = fs::metadata(self.absolute(path)).ok()?;
        Some(FileStatus {
            stamp: Stamp::of(&meta),
            kind: meta.file_type(),
        })
    }

    /// The file as it was when this run first asked. That is enough to accept a stored result:
    /// the passes of one compile read the same headers.
    pub fn first_status(&self, path: &OsStr) -> Option<FileStatus> {
        let mut known = lock(&self.statuses);
        if let Some(status) = known.get(path) {
            return *status;
        }
        let status = self.status(path.as_ref());
        known.insert(path.to_owned(), status);
        status
    }

    /// Where a path led when this run first asked, which is enough for the same reason.
    pub fn first_real_path(&self, path: &Path) -> Option<PathBuf> {
        let mut known = lock(&self.real_paths);
        let real = known.entry(path.into());
        real.or_insert_with(|| self.real_path(path)).clone()
    }

    /// Runs `read` and drops its answer if the file has moved on from `stamp`.
    fn unchanged<T>(
        &self,
        path: &Path,
        stamp: Stamp,
        read: impl FnOnce(&Path) -> Option<T>,
    ) -> Option<T> {
        let answer = read(&self.absolute(path))?;
        (self.status(path)?.stamp == stamp).then_some(answer)
    }

    /// The digest of a plain file's content.
    pub fn digest(&self, path: &Path, FileStatus { stamp, kind }: FileStatus) -> Option<Digest> {
        if !kind.is_file() {
            return None;
        }
        let hash = || {
            self.unchanged(path, stamp, |path| {
                Digest::of_reader(File::open(path).ok()?).ok()
            })
        };
        self.digests.get(path, stamp, || {
            if stamp.size >= LARGE && stamp.settled_by(Moment::now()) {
                self.remembered(path, stamp, hash)
            } else {
                hash()
            }
        })
    }

    fn remembered(
        &self,
        path: &Path,
        stamp: Stamp,
        hash: impl FnOnce() -> Option<Digest>,
    ) -> Option<Digest> {
        let mut key = Key::new("digest");
        key.add("name", path.file_name()?.as_bytes());
        key.add("stamp", postcard::to_stdvec(&stamp).ok()?);
        let slot = Slot::only(key.digest());
        if let Ok(digest) = self.store.read(slot) {
            self.store.touch(slot);
            return Some(digest);
        }
        let digest = hash()?;
        self.store.write(slot, &digest);
        Some(digest)
    }

    pub fn scan(&self, path: &Path, stamp: Stamp) -> Option<Arc<Scan>> {
        let read = |path: &Path| Scan::of_reader(File::open(path).ok()?).ok().map(Arc::new);
        self.scans
            .get(path, stamp, || self.unchanged(path, stamp, read))
    }

    /// Looks at a directory that a step is about to search.
    pub fn note_before(&self, dir: &Path) {
        let list = || self.listing(dir, self.status(dir)?.stamp);
        self.before
            .note(&self.absolute(dir), || list().unwrap_or_default());
    }

    /// A directory's entries, in no order.
    pub fn listing(&self, path: &Path, stamp: Stamp) -> Option<DirListing> {
        self.listings.get(path, stamp, || {
            let entries = fs::read_dir(self.absolute(path)).ok()?.flatten();
            let typed =
                entries.filter_map(|entry| Some((entry.file_name(), entry.file_type().ok()?)));
            Some(Arc::new(typed.collect()))
        })
    }
}
