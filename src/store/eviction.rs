//! Keeping the cache within its size: measuring, evicting and clearing.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::layout::{ANSWERS_DIR, PLAIN_DIR, RESULTS_DIR, footprint};
use super::ledger::{Counts, Ledger};
use crate::system::open_private;

/// The directories that hold stored things. Only files in them, with names of cudrive's making, are ever deleted.
const OWN_DIRS: [&str; 3] = [RESULTS_DIR, PLAIN_DIR, ANSWERS_DIR];
const EVICTION_LOCK: &str = "evict.lock";
/// After how many additions the size is counted anew. The estimate misses what a killed compile wrote, and what `doctor` remembers.
const RECOUNT_EVERY: u64 = 5_000;

/// The size down to which files are evicted. It is below the limit, so that the next eviction is a while off.
fn low_water(limit: u64) -> u64 {
    limit - limit / 8
}

/// When a file was last used, and the space that it takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LastUse {
    last: (i64, i64),
    size: u64,
}

/// Whether a name is a digest with or without a suffix, or a draft that `tempfile` named.
fn is_ours(name: &[u8]) -> bool {
    const SHORTEST_DIGEST: usize = 32;
    let digits = name
        .iter()
        .take_while(|byte| byte.is_ascii_hexdigit())
        .count();
    digits >= SHORTEST_DIGEST
        || name
            .strip_prefix(b".tmp")
            .is_some_and(|random| random.len() == 6)
}

fn stored_files(root: &Path) -> impl Iterator<Item = (DirEntry, LastUse)> {
    let entries = OWN_DIRS
        .into_iter()
        .flat_map(|dir| WalkDir::new(root.join(dir)).max_depth(2))
        .flatten();
    entries
        .filter(|entry| {
            entry.file_type().is_file() && is_ours(entry.file_name().as_encoded_bytes())
        })
        .filter_map(|entry| {
            let meta = entry.path().symlink_metadata().ok()?;
            Some((
                entry,
                LastUse {
                    last: (meta.mtime(), meta.mtime_nsec()),
                    size: footprint(meta.len()),
                },
            ))
        })
}

/// A number of files, and the space that they take.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extent {
    pub files: u64,
    pub size: u64,
}

pub fn measure(root: &Path) -> Extent {
    stored_files(root).fold(Extent::default(), |sum, (_, used)| Extent {
        files: sum.files + 1,
        size: sum.size + used.size,
    })
}

/// Deletes the files that have gone unused the longest, if the limit is passed, and returns the
/// size that is left. It walks twice so as not to hold every path in memory.
fn evict(root: &Path, limit: u64) -> u64 {
    let mut uses: Vec<LastUse> = stored_files(root).map(|(_, used)| used).collect();
    let mut size: u64 = uses.iter().map(|used| used.size).sum();
    if size <= limit {
        return size;
    }
    uses.sort_unstable();
    let mut left = size;
    let last_to_go = uses.into_iter().find(|used| {
        left -= used.size;
        left <= low_water(limit)
    });
    for (entry, used) in stored_files(root).filter(|(_, used)| Some(*used) <= last_to_go) {
        // Files of one age and size, as in an unpacked archive, need not all go.
        let may_stay = Some(used) == last_to_go && size <= left;
        if !may_stay && fs::remove_file(entry.path()).is_ok() {
            size = size.saturating_sub(used.size);
        }
    }
    size
}

/// The lock that lets one compile at a time evict, with the cache's estimated size when it was taken.
/// It is taken and dropped under the ledger's lock. So a compile that finds it taken can leave: the
/// holder will see what that compile has added.
struct EvictionRight {
    _lock: File,
    estimate: u64,
}

fn take_turn(root: &Path, ledger: &mut Ledger, limit: u64) -> Option<EvictionRight> {
    if ledger.size.is_some_and(|size| size <= limit) && ledger.additions < RECOUNT_EVERY {
        return None;
    }
    let lock = open_private(&root.join(EVICTION_LOCK)).ok()?;
    lock.try_lock().ok()?;
    ledger.additions = 0;
    Some(EvictionRight {
        _lock: lock,
        estimate: *ledger.size.get_or_insert(0),
    })
}

/// Enters a compile in the ledger, and evicts if it has filled the cache.
pub fn settle(root: &Path, limit: u64, added: u64, steps: Option<&Counts>) -> io::Result<()> {
    let mut turn = Ledger::update(root, |ledger| {
        steps.inspect(|steps| ledger.counts.add_compile(steps));
        ledger.size = ledger.size.map(|size| size.saturating_add(added));
        ledger.additions += u64::from(added > 0);
        take_turn(root, ledger, limit)
    })?;
    while let Some(held) = turn {
        let left = evict(root, limit);
        turn = Ledger::update(root, |ledger| {
            let meanwhile = ledger.size.unwrap_or(0).saturating_sub(held.estimate);
            ledger.size = Some(left + meanwhile);
            drop(held);
            (meanwhile > 0)
                .then(|| take_turn(root, ledger, limit))
                .flatten()
        })?;
    }
    Ok(())
}

/// Deletes everything stored, and returns how much that was. The statistics stay.
pub fn clear(root: &Path) -> io::Result<Extent> {
    // The walk passes over what it cannot read, such as another user's cache.
    for dir in OWN_DIRS {
        match fs_err::read_dir(root.join(dir)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    let mut gone = Extent::default();
    for (entry, used) in stored_files(root) {
        match fs_err::remove_file(entry.path()) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {
                gone = Extent {
                    files: gone.files + 1,
                    size: gone.size + used.size,
                }
            }
        }
    }
    if gone.files > 0 {
        Ledger::update(root, |ledger| ledger.size = None)?;
    }
    Ok(gone)
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    use crate::store::layout::BLOCK;

    /// One block per file, each last used at the given second.
    fn store_with(uses: impl IntoIterator<Item = u64>) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("store/00")).unwrap();
        for (number, second) in uses.into_iter().enumerate() {
            let file = File::create(root.path().join(format!("store/00/{number:038}"))).unwrap();
            file.set_len(1).unwrap();
            file.set_modified(UNIX_EPOCH + Duration::from_secs(second))
                .unwrap();
        }
        root
    }

    #[test]
    fn the_longest_unused_go_first_and_nothing_foreign() {
        let root = store_with((0..10).rev());
        fs::write(root.path().join("store/notes.txt"), "mine").unwrap();
        settle(root.path(), 8 * BLOCK, 0, None).unwrap();
        let kept = |name: &str| root.path().join(name).exists();
        assert!((0..10).all(|number| kept(&format!("store/00/{number:038}")) == (number < 7)));
        assert_eq!(Ledger::read(root.path()).size, Some(7 * BLOCK));

        assert_eq!(clear(root.path()).unwrap().files, 7);
        assert!(kept("store/notes.txt"));
    }

    #[test]
    fn files_of_one_age_do_not_all_go() {
        let root = store_with([5; 10]);
        assert_eq!(evict(root.path(), 8 * BLOCK), 7 * BLOCK);
    }

    #[test]
    fn the_store_is_walked_only_when_the_estimate_passes_the_limit() {
        let root = store_with(0..10);
        Ledger::update(root.path(), |ledger| ledger.size = Some(0)).unwrap();
        settle(root.path(), 8 * BLOCK, 8 * BLOCK, None).unwrap();
        assert_eq!(measure(root.path()).files, 10);
        settle(root.path(), 8 * BLOCK, BLOCK, None).unwrap();
        assert_eq!(measure(root.path()).files, 7);
    }
}
