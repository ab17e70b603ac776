//! The files on disk: records under a key, and contents under their digest.
//!
//! Each appears by rename and is checked when read, so no lock is needed, and anything may be
//! deleted at any time. A file's mtime is its last use.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::fs::{Access, AtFlags, CWD, Timespec, Timestamps, UTIME_NOW};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use super::digest::Digest;
use super::verdict::Miss;
use crate::system::make_private_dir;

pub const STORE_DIR: &str = "store";
/// zstd's fastest ordinary level. It shrinks preprocessed text to an eighth.
const LEVEL: i32 = 1;
pub const BLOCK: u64 = 4096;

/// The space that a file of this length takes.
pub fn footprint(length: u64) -> u64 {
    length.next_multiple_of(BLOCK)
}

/// Marks a file as used now. Returns whether it exists: a read-only one does too.
pub fn touch(path: &Path) -> bool {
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

pub struct Store {
    root: PathBuf,
    writable: bool,
    added: AtomicU64,
}

impl Store {
    pub fn open(root: &Path) -> Self {
        let dir = root.join(STORE_DIR);
        let can_write = || rustix::fs::access(&dir, Access::WRITE_OK).is_ok();
        Self {
            root: root.to_owned(),
            writable: can_write() || (make_private_dir(&dir).is_ok() && can_write()),
            added: AtomicU64::new(0),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_writable(&self) -> bool {
        self.writable
    }

    /// The space that this process has added.
    pub fn added(&self) -> u64 {
        self.added.load(Ordering::Relaxed)
    }

    pub fn count_added(&self, length: u64) {
        self.added.fetch_add(footprint(length), Ordering::Relaxed);
    }

    fn path(&self, digest: Digest, suffix: &str) -> PathBuf {
        let name = digest.to_string();
        let (shard, rest) = name.split_at(2);
        self.root
            .join(format!("{STORE_DIR}/{shard}/{rest}.{suffix}"))
    }

    /// Where one of the records under a key lives.
    pub fn slot(&self, key: Digest, number: usize) -> Slot {
        Slot {
            key,
            path: self.path(key, &number.to_string()),
        }
    }

    pub fn read<T: DeserializeOwned>(&self, slot: &Slot) -> Result<T, Miss> {
        let bytes = fs::read(&slot.path).map_err(|_| Miss::New)?;
        slot.decode(&bytes).ok_or_else(|| discard(&slot.path))
    }

    pub fn write(&self, slot: &Slot, record: &impl Serialize) -> io::Result<()> {
        let plain = postcard::to_stdvec(record).map_err(io::Error::other)?;
        let packed = zstd::bulk::compress(&plain, LEVEL)?;
        self.create(&slot.path, |file| {
            file.write_all(&[slot.checksum(&packed).as_bytes(), &packed].concat())
        })
    }

    /// Whether the content is stored. Asking counts as a use.
    pub fn has_content(&self, digest: Digest) -> bool {
        touch(&self.path(digest, "zst"))
    }

    pub fn put_content(&self, digest: Digest, content: impl Read) -> io::Result<()> {
        if self.has_content(digest) {
            return Ok(());
        }
        self.create(&self.path(digest, "zst"), |file| {
            zstd::stream::copy_encode(content, file, LEVEL)
        })
    }

    /// Unpacks a content. After an error, what was written is not to be used.
    pub fn get_content(&self, digest: Digest, out: impl Write) -> Result<(), Miss> {
        let path = self.path(digest, "zst");
        let file = File::open(&path).map_err(|_| Miss::Evicted)?;
        let mut out = Hashing {
            hasher: blake3::Hasher::new(),
            out,
            is_full: false,
        };
        match zstd::stream::copy_decode(file, &mut out) {
            Ok(()) if digest == out.hasher.finalize().into() => Ok(()),
            Err(_) if out.is_full => Err(Miss::Evicted),
            _ => Err(discard(&path)),
        }
    }

    fn create(
        &self,
        path: &Path,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<()> {
        if !self.writable {
            return Err(io::ErrorKind::ReadOnlyFilesystem.into());
        }
        let dir = path.parent().unwrap_or(&self.root);
        make_private_dir(dir)?;
        let mut file = NamedTempFile::new_in(dir)?;
        fill(file.as_file_mut())?;
        self.count_added(file.persist(path)?.metadata()?.len());
        Ok(())
    }
}

/// Removes a damaged file, so that the next result takes its place.
fn discard(path: &Path) -> Miss {
    let _ = fs::remove_file(path);
    Miss::Damaged
}

pub struct Slot {
    key: Digest,
    pub path: PathBuf,
}

impl Slot {
    /// Makes room for a successor.
    pub fn vacate(&self) {
        let _ = fs::remove_file(&self.path);
    }

    /// It covers the key, so a sound record under the wrong name is damaged too.
    fn checksum(&self, packed: &[u8]) -> Digest {
        let mut hasher = blake3::Hasher::new();
        hasher.update(self.key.as_bytes()).update(packed);
        hasher.finalize().into()
    }

    fn decode<T: DeserializeOwned>(&self, bytes: &[u8]) -> Option<T> {
        let (checksum, packed) = bytes.split_at_checked(blake3::OUT_LEN)?;
        if checksum != self.checksum(packed).as_bytes() {
            return None;
        }
        let length = zstd::zstd_safe::get_frame_content_size(packed).ok()??;
        let plain = zstd::bulk::decompress(packed, length.try_into().ok()?).ok()?;
        postcard::from_bytes(&plain).ok()
    }
}

struct Hashing<W> {
    hasher: blake3::Hasher,
    out: W,
    /// Writing failed, which says nothing against what was being read.
    is_full: bool,
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes).inspect_err(|_| self.is_full = true)?;
        self.hasher.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every way to cut `bytes` short, and every way to change one of them.
    fn damages(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
        (0..bytes.len()).flat_map(|at| {
            let mut flipped = bytes.to_vec();
            flipped[at] ^= 1;
            [bytes[..at].to_vec(), flipped]
        })
    }

    #[test]
    fn a_damaged_record_is_never_read() {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(dir.path());
        let slot = store.slot(Digest::of(b"key"), 0);
        assert_eq!(store.read::<String>(&slot), Err(Miss::New));
        store.write(&slot, &"result").unwrap();
        assert_eq!(store.read(&slot), Ok("result".to_owned()));

        let sound = fs::read(&slot.path).unwrap();
        for damaged in damages(&sound) {
            fs::write(&slot.path, damaged).unwrap();
            assert_eq!(store.read::<String>(&slot), Err(Miss::Damaged));
        }
        assert_eq!(
            store.slot(Digest::of(b"other"), 0).decode::<String>(&sound),
            None
        );
    }

    #[test]
    fn content_survives_a_reader_with_no_room_for_it() {
        let dir = tempfile::tempdir().unwrap();
        let (store, digest) = (Store::open(dir.path()), Digest::of(b"content"));
        store.put_content(digest, &b"content"[..]).unwrap();
        let full = File::create("/dev/full").unwrap();
        assert_eq!(store.get_content(digest, full), Err(Miss::Evicted));
        assert_eq!(store.get_content(digest, io::sink()), Ok(()));
    }

    #[test]
    fn damaged_content_is_never_handed_out() {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::open(dir.path());
        let content = b"some object code, some object code";
        let digest = Digest::of(content);
        assert_eq!(store.get_content(digest, io::sink()), Err(Miss::Evicted));
        store.put_content(digest, &content[..]).unwrap();

        let path = store.path(digest, "zst");
        for damaged in damages(&fs::read(&path).unwrap()) {
            fs::write(&path, damaged).unwrap();
            let mut out = Vec::new();
            match store.get_content(digest, &mut out) {
                Ok(()) => assert_eq!(out, content),
                Err(miss) => assert_eq!((miss, path.exists()), (Miss::Damaged, false)),
            }
        }
    }
}
