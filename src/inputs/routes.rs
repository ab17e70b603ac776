//! Whether a path led to the same place, and a directory held the same names, while a step ran.
//!
//! A file's own times do not show that a link or a directory above it was exchanged, nor does
//! anything show a file that is gone. Times decide where they can. Builds write into the directories
//! that they search, so those are also looked at before the step starts.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, FileType};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::system::{Moment, Stamp, lock};

/// The most links that are followed in one path, as in the kernel.
const MOST_LINKS: usize = 40;

/// A directory's entries, in no order.
pub type DirListing = Arc<Vec<(OsString, FileType)>>;

/// What some directories were like before the first step that searches them.
#[derive(Default)]
pub struct DirsBefore {
    /// By the directory's absolute name. One that does not exist holds nothing.
    listings: Mutex<HashMap<PathBuf, DirListing>>,
    /// Each link and directory on the way to them.
    inodes: Mutex<HashMap<PathBuf, u64>>,
}

impl DirsBefore {
    pub fn note(&self, dir: &Path, list: impl FnOnce() -> DirListing) {
        if self.listing(dir).is_some() {
            return;
        }
        let note = |place: &Path, meta: &fs::Metadata| {
            lock(&self.inodes)
                .entry(place.to_owned())
                .or_insert(meta.ino());
            true
        };
        follow(dir, &mut HashMap::new(), &note, 0);
        let listing = list();
        lock(&self.listings)
            .entry(dir.to_owned())
            .or_insert(listing);
    }

    pub fn listing(&self, dir: &Path) -> Option<DirListing> {
        lock(&self.listings).get(dir).cloned()
    }
}

/// Where each path that has been followed leads.
type Followed = HashMap<PathBuf, Option<Destination>>;

/// A real path, or `None` past the point where nothing is.
type Destination = Option<PathBuf>;

/// Follows an absolute path as the kernel does. `None` if `accept` refuses a link or a directory.
fn follow(
    path: &Path,
    followed: &mut Followed,
    accept: &dyn Fn(&Path, &fs::Metadata) -> bool,
    links: usize,
) -> Option<Destination> {
    let (Some(parent), Some(last)) = (path.parent(), path.components().next_back()) else {
        return Some(Some(path.to_owned()));
    };
    if let Some(known) = followed.get(path) {
        return known.clone();
    }
    let mut step = || {
        let Some(dir) = follow(parent, followed, accept, links)? else {
            return Some(None);
        };
        if last == Component::ParentDir {
            return Some(Some(dir.parent().unwrap_or(&dir).to_owned()));
        }
        let place = dir.join(last);
        match place.symlink_metadata() {
            Ok(meta) if !meta.is_file() && !accept(&place, &meta) => None,
            Ok(meta) if !meta.is_symlink() => Some(Some(place)),
            Ok(_) if links < MOST_LINKS => follow(
                &dir.join(place.read_link().ok()?),
                followed,
                accept,
                links + 1,
            ),
            _ => Some(None),
        }
    };
    let place = step();
    followed.insert(path.to_owned(), place.clone());
    place
}

/// The routes to the paths of one step, which are the links and directories on the way to each.
pub struct Routes<'a> {
    before: &'a DirsBefore,
    started: Moment,
    followed: Followed,
}

impl<'a> Routes<'a> {
    pub fn new(before: &'a DirsBefore, started: Moment) -> Self {
        Self {
            before,
            started,
            followed: Followed::new(),
        }
    }

    /// Whether every link and directory on the way to an absolute path has stayed in its place.
    pub fn held(&mut self, path: &Path) -> bool {
        let has_stayed = |place: &Path, meta: &fs::Metadata| {
            let stamp = Stamp::of(meta);
            let first = || lock(&self.before.inodes).get(place).copied();
            let holder_is_still = || {
                let holder = place.parent().and_then(Stamp::at);
                holder.is_some_and(|holder| holder.untouched_since(self.started))
            };
            stamp.untouched_since(self.started)
                || holder_is_still()
                || meta.is_dir()
                    && !stamp.moved_since(self.started)
                    && first().is_none_or(|inode| inode == meta.ino())
        };
        follow(path, &mut self.followed, &has_stayed, 0).is_some()
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    /// Whether `link/inc/h` held while `change` ran.
    fn held_during(change: fn(&Path)) -> bool {
        let root = tempfile::tempdir().unwrap();
        let root = root.path();
        for version in ["a", "b"] {
            fs::create_dir_all(root.join(version).join("inc")).unwrap();
            fs::write(root.join(version).join("inc/h"), "").unwrap();
        }
        symlink("hop", root.join("link")).unwrap();
        symlink("b/../a", root.join("hop")).unwrap();
        let before = DirsBefore::default();
        before.note(&root.join("link/inc"), DirListing::default);
        Moment::exact().let_settle();
        let started = Moment::now();
        change(root);
        Routes::new(&before, started).held(&root.join("link/inc/h"))
    }

    #[test]
    fn writing_beside_the_way_is_no_change() {
        assert!(held_during(|root| {
            for name in ["new", "a/new", "a/inc/new"] {
                fs::write(root.join(name), "").unwrap();
            }
        }));
    }

    #[test]
    fn an_exchanged_link_or_directory_is_one() {
        assert!(!held_during(|root| {
            fs::remove_file(root.join("hop")).unwrap();
            symlink("b", root.join("hop")).unwrap();
        }));
        assert!(!held_during(|root| {
            fs::rename(root.join("a/inc"), root.join("old")).unwrap();
            fs::rename(root.join("b/inc"), root.join("a/inc")).unwrap();
            fs::write(root.join("a/inc/hides-the-rename"), "").unwrap();
        }));
    }
}
