//! The limits on what a file may make the readers do. Each is checked against a header, before any
//! work is done.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::errors::damaged;
use crate::config::Size;
use crate::error::{Error, Result};

/// The most that is held in memory at once: one image, HIP bundle or table.
pub const MAX_IMAGE_BYTES: u64 = 1 << 30;
/// The largest member of a wheel, which is unpacked to a temporary file.
pub const MAX_MEMBER_BYTES: u64 = 8 << 30;
/// How deep archives and wheels may lie inside one another.
pub const MAX_NESTING: usize = 4;
/// How many times its own size a file may unpack to in all, beyond one largest image.
const MAX_EXPANSION: u64 = 200;

pub fn check_size(what: &str, size: u64, limit: u64) -> Result<()> {
    if size <= limit {
        return Ok(());
    }
    let (size, limit) = (Size(size), Size(limit));
    Err(refusal(format!(
        "{what} of {size} is over the limit of {limit}"
    )))
}

pub fn check_nesting(depth: usize) -> Result<()> {
    if depth <= MAX_NESTING {
        return Ok(());
    }
    Err(Error::new(format!(
        "archives and wheels are nested deeper than the limit of {MAX_NESTING}"
    ))
    .fix("unpack the outer ones, and inspect their contents"))
}

fn refusal(cause: String) -> Error {
    Error::new(cause).fix("check that the file is not damaged; if it is a wheel, unpack it first")
}

/// How many bytes one file may unpack to, and how many it has so far. It keeps the work in
/// proportion to the file's size, however its parts are packed or overlap. Its clones count together.
#[derive(Debug, Clone, Default)]
pub struct UnpackBudget {
    limit: u64,
    spent: Arc<AtomicU64>,
}

impl UnpackBudget {
    pub fn for_file(size: u64) -> Self {
        Self {
            limit: size
                .saturating_mul(MAX_EXPANSION)
                .saturating_add(MAX_IMAGE_BYTES),
            spent: Arc::default(),
        }
    }

    pub fn spend(&mut self, bytes: u64) -> Result<()> {
        let before = self.spent.fetch_add(bytes, Ordering::Relaxed);
        check_size("unpacked content", before.saturating_add(bytes), self.limit)
    }
}

/// Fails if parts of these sizes must overlap. Parts of a file that do not overlap add up to no
/// more than the file.
pub fn check_disjoint(what: &str, sizes: impl Iterator<Item = u64>, whole: u64) -> Result<()> {
    if sizes.fold(0, u64::saturating_add) > whole {
        return Err(damaged(format!("its {what} overlap")));
    }
    Ok(())
}
