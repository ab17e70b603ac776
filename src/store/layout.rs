//! Where things lie in the cache directory, and how much room they take.

use std::path::PathBuf;

use super::storage::BlobName;

/// The directory of records and contents.
pub const RESULTS_DIR: &str = "store";
/// The directory of tools' answers.
pub const ANSWERS_DIR: &str = "probes";
/// The directory of files that a tool opens where they lie. Those are clang's precompiled headers.
pub const PLAIN_DIR: &str = "pch";

pub const BLOCK: u64 = 4096;

/// The space that a file of this length takes.
pub fn footprint(length: u64) -> u64 {
    length.next_multiple_of(BLOCK)
}

/// A stored thing's path below the cache directory.
pub fn path_of(name: BlobName) -> PathBuf {
    let sharded = |digest: String, suffix: &dyn std::fmt::Display| {
        let (shard, rest) = digest.split_at(2);
        format!("{RESULTS_DIR}/{shard}/{rest}.{suffix}")
    };
    PathBuf::from(match name {
        BlobName::Content(digest) => sharded(digest.to_string(), &"zst"),
        BlobName::Record(digest, number) => sharded(digest.to_string(), &number),
        BlobName::Answer(digest) => format!("{ANSWERS_DIR}/{digest}"),
    })
}
