//! Records under keys, and contents under their digests. Each is compressed, and checked when it is read.

use std::cell::RefCell;
use std::io::{self, Read, Write};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tracing::warn;
use zstd::zstd_safe::DCtx;

use super::digest::Digest;
use super::storage::{BlobName, Storage};

/// The level of compression. It is zstd's fastest ordinary one, and shrinks preprocessed text to an eighth.
const LEVEL: i32 = 1;

/// How many records a key has room for. Switching between branches, or machines, then does not lose
/// the other's results.
const SLOTS: usize = 8;

/// The most bytes of an unpacked record. The manifest of a PyTorch extension has under one million.
const LARGEST_RECORD: u64 = 1 << 30;

thread_local! {
    /// What unpacks records. Making one asks for the processor's features, which is slow in a virtual machine.
    static UNPACKER: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

/// Why something could not be read from the store.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lost {
    Absent,
    Damaged,
}

/// The place of one record.
#[derive(Debug, Clone, Copy)]
pub struct Slot {
    key: Digest,
    name: BlobName,
}

impl Slot {
    /// The place of a record that is the only one under its key.
    pub fn only(key: Digest) -> Self {
        Self::numbered(key, 0)
    }

    /// All the places under a key.
    pub fn all(key: Digest) -> impl Iterator<Item = Self> {
        (0..SLOTS).map(move |number| Self::numbered(key, number))
    }

    pub(super) fn of_answer(key: Digest) -> Self {
        let name = BlobName::Answer(key);
        Self { key, name }
    }

    fn numbered(key: Digest, number: usize) -> Self {
        let name = BlobName::Record(key, number);
        Self { key, name }
    }

    /// The checksum of a record. It covers the key, so a sound record under the wrong name is damaged too.
    fn checksum(&self, packed: &[u8]) -> Digest {
        let mut hasher = blake3::Hasher::new();
        hasher.update(self.key.as_bytes()).update(packed);
        hasher.finalize().into()
    }

    /// A record in the form in which it is kept, here or in a shared cache.
    pub fn pack(&self, record: &impl Serialize) -> io::Result<Vec<u8>> {
        let plain = postcard::to_stdvec(record).map_err(io::Error::other)?;
        let packed = zstd::bulk::compress(&plain, LEVEL)?;
        Ok([self.checksum(&packed).as_bytes(), &packed].concat())
    }

    /// The reverse of [`Self::pack`]. `None` if the bytes are damaged.
    pub fn parse<T: DeserializeOwned>(&self, bytes: &[u8]) -> Option<T> {
        postcard::from_bytes(&self.unpack(bytes)?).ok()
    }

    fn unpack(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let (checksum, packed) = bytes.split_at_checked(blake3::OUT_LEN)?;
        if checksum != self.checksum(packed).as_bytes() {
            return None;
        }
        let length = zstd::zstd_safe::get_frame_content_size(packed).ok()??;
        let length = Some(length).filter(|length| *length <= LARGEST_RECORD)?;
        let mut plain = Vec::new();
        plain.try_reserve_exact(length.try_into().ok()?).ok()?;
        let unpacked = UNPACKER.with_borrow_mut(|unpacker| unpacker.decompress(&mut plain, packed));
        unpacked.ok().map(|_| plain)
    }
}

/// Typed, checked access to a [`Storage`].
#[derive(Clone)]
pub struct Store {
    storage: Arc<dyn Storage>,
}

impl Store {
    pub fn new(storage: Arc<dyn Storage>) -> Self {
        Self { storage }
    }

    pub fn is_writable(&self) -> bool {
        self.storage.check_writable().is_ok()
    }

    pub fn read<T: DeserializeOwned>(&self, slot: Slot) -> Result<T, Lost> {
        postcard::from_bytes(&self.read_bytes(slot)?).map_err(|_| self.discard(slot.name))
    }

    /// A record in the form in which it is serialised.
    pub(super) fn read_bytes(&self, slot: Slot) -> Result<Vec<u8>, Lost> {
        let bytes = self.bytes(slot.name)?;
        slot.unpack(&bytes).ok_or_else(|| self.discard(slot.name))
    }

    /// Puts a record into `slot`, and says whether that worked. If not, the log says why.
    pub fn write(&self, slot: Slot, record: &impl Serialize) -> bool {
        let mut fill = |out: &mut dyn Write| out.write_all(&slot.pack(record)?);
        self.storage.put(slot.name, &mut fill).is_ok()
    }

    /// Puts a record into a free slot of `key`, or into the one that has gone unused the longest.
    pub fn add(&self, key: Digest, record: &impl Serialize) -> Option<Slot> {
        let slot = Slot::all(key).min_by_key(|slot| self.storage.last_use(slot.name))?;
        self.write(slot, record).then_some(slot)
    }

    /// Marks a record as used now, and says whether it is there.
    pub fn touch(&self, slot: Slot) -> bool {
        self.storage.touch(slot.name)
    }

    pub fn remove(&self, slot: Slot) {
        self.storage.remove(slot.name);
    }

    /// Whether the content is stored. Asking counts as a use.
    pub fn has_content(&self, digest: Digest) -> bool {
        self.storage.touch(BlobName::Content(digest))
    }

    /// Stores what `open` reads, unless it is there already, and says whether it now is.
    pub fn put_content<R: Read>(&self, digest: Digest, open: impl Fn() -> io::Result<R>) -> bool {
        let mut fill = |out: &mut dyn Write| zstd::stream::copy_encode(open()?, out, LEVEL);
        self.has_content(digest)
            || self
                .storage
                .put(BlobName::Content(digest), &mut fill)
                .is_ok()
    }

    /// Unpacks a content. After an error, what was written is not to be used.
    pub fn get_content(&self, digest: Digest, out: impl Write) -> Result<(), Lost> {
        let name = BlobName::Content(digest);
        let blob = self.storage.get(name).map_err(|_| Lost::Absent)?;
        unpack_content(digest, blob, out).inspect_err(|lost| {
            if *lost == Lost::Damaged {
                self.discard(name);
            }
        })
    }

    /// A content in the form in which it is kept, here or in a shared cache.
    pub fn packed_content(&self, digest: Digest) -> Result<Vec<u8>, Lost> {
        self.bytes(BlobName::Content(digest))
    }

    /// Unpacks a content that has come from elsewhere, and keeps it if it is sound.
    pub fn accept_content(
        &self,
        digest: Digest,
        packed: &[u8],
        out: impl Write,
    ) -> Result<(), Lost> {
        unpack_content(digest, packed, out)?;
        // A store that cannot be written to only means another download.
        let _ = (self.storage).put(BlobName::Content(digest), &mut |out| out.write_all(packed));
        Ok(())
    }

    fn bytes(&self, name: BlobName) -> Result<Vec<u8>, Lost> {
        let mut bytes = Vec::new();
        (self.storage.get(name))
            .and_then(|mut blob| blob.read_to_end(&mut bytes))
            .map_err(|_| Lost::Absent)?;
        Ok(bytes)
    }

    /// Removes a damaged thing, so that the next result takes its place.
    fn discard(&self, name: BlobName) -> Lost {
        warn!("{name:?} is damaged");
        self.storage.remove(name);
        Lost::Damaged
    }
}

/// Unpacks a content, and checks it against its digest.
fn unpack_content(digest: Digest, packed: impl Read, out: impl Write) -> Result<(), Lost> {
    let mut out = Hashing {
        hasher: blake3::Hasher::new(),
        out,
        is_full: false,
    };
    match zstd::stream::copy_decode(packed, &mut out) {
        Ok(()) if digest == out.hasher.finalize().into() => Ok(()),
        Err(_) if out.is_full => Err(Lost::Absent),
        _ => Err(Lost::Damaged),
    }
}

/// A writer that hashes what passes through it.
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
    use std::fs::{self, File};

    use super::*;
    use crate::store::directory::CacheDir;
    use crate::store::layout::path_of;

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
        let store = Store::new(CacheDir::new(dir.path(), u64::MAX));
        let slot = Slot::only(Digest::of(b"key"));
        let path = dir.path().join(path_of(slot.name));
        assert_eq!(store.read::<String>(slot), Err(Lost::Absent));
        assert!(store.write(slot, &"result"));
        assert_eq!(store.read(slot), Ok("result".to_owned()));

        let sound = fs::read(&path).unwrap();
        for damaged in damages(&sound) {
            fs::write(&path, damaged).unwrap();
            assert_eq!(store.read::<String>(slot), Err(Lost::Damaged));
        }
        assert_eq!(Slot::only(Digest::of(b"other")).unpack(&sound), None);
    }

    #[test]
    fn content_survives_a_reader_with_no_room_for_it() {
        let dir = tempfile::tempdir().unwrap();
        let (store, digest) = (
            Store::new(CacheDir::new(dir.path(), u64::MAX)),
            Digest::of(b"content"),
        );
        assert!(store.put_content(digest, || Ok(&b"content"[..])));
        let full = File::create("/dev/full").unwrap();
        assert_eq!(store.get_content(digest, full), Err(Lost::Absent));
        assert_eq!(store.get_content(digest, io::sink()), Ok(()));
    }

    #[test]
    fn damaged_content_is_never_handed_out() {
        let dir = tempfile::tempdir().unwrap();
        let store = Store::new(CacheDir::new(dir.path(), u64::MAX));
        let content = b"some object code, some object code";
        let digest = Digest::of(content);
        assert_eq!(store.get_content(digest, io::sink()), Err(Lost::Absent));
        assert!(store.put_content(digest, || Ok(&content[..])));

        let path = dir.path().join(path_of(BlobName::Content(digest)));
        for damaged in damages(&fs::read(&path).unwrap()) {
            fs::write(&path, damaged).unwrap();
            let mut out = Vec::new();
            match store.get_content(digest, &mut out) {
                Ok(()) => assert_eq!(out, content),
                Err(miss) => assert_eq!((miss, path.exists()), (Lost::Damaged, false)),
            }
        }
    }
}
