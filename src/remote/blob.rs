//! Blobs, which are contents as servers name them, and the entries of a shared cache.

use std::fmt;
use std::io::{self, Read};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Whether these blobs are together at most 1 GiB. No more is ever downloaded at once, whatever a server says.
pub fn fit_in_memory(ids: &[BlobId]) -> bool {
    ids.iter().fold(0, |sum, id| id.size.saturating_add(sum)) <= 1 << 30
}

/// The name of a content on a server. It is shown as its hash.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlobId {
    pub sha256: [u8; 32],
    pub size: u64,
}

impl BlobId {
    pub fn of(bytes: &[u8]) -> Self {
        Self {
            sha256: Sha256::digest(bytes).into(),
            size: bytes.len() as u64,
        }
    }

    pub fn of_reader(mut reader: impl Read) -> io::Result<Self> {
        let (mut hasher, mut size, mut buffer) = (Sha256::new(), 0, vec![0; 256 << 10]);
        loop {
            match reader.read(&mut buffer) {
                Ok(0) => break,
                Ok(length) => {
                    hasher.update(&buffer[..length]);
                    size += length as u64;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        let sha256 = hasher.finalize().into();
        Ok(Self { sha256, size })
    }

    /// The id whose hash has these 64 hexadecimal digits.
    pub fn from_hex(hash: &str, size: u64) -> Option<Self> {
        // A BLAKE3 hash has the same length, and its type reads hexadecimal.
        let sha256 = blake3::Hash::from_hex(hash).ok()?.into();
        Some(Self { sha256, size })
    }
}

impl fmt::Display for BlobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex(self.sha256))
    }
}

/// A 256-bit hash in lower-case hexadecimal.
pub fn hex(hash: [u8; 32]) -> String {
    blake3::Hash::from(hash).to_string()
}

/// What a shared cache holds under a key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub payload: Vec<u8>,
    /// The blobs that the payload refers to, which a server should keep as long as the entry.
    pub blobs: Vec<BlobId>,
}
