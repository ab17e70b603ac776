//! Records the headers that were read, and the directories that their search may have touched.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::files::Files;
use super::manifest::{DependencyGroup, DependencyKind, DirEntry, GCC_PCH};
use super::reason::Uncacheable;
use super::recorder::Recorder;
use crate::store::Digest;

/// The most directories that are recorded. Past this, checking costs about as much as preprocessing.
const MOST_DIRECTORIES: usize = 20_000;

/// A walk through the directories that a search for headers may have touched.
pub struct SearchWalk<'a> {
    recorder: Recorder<'a>,
    files: &'a Files,
    /// The files that were read, and the directories above them.
    read: HashSet<&'a Path>,
    /// The files with `#pragma once`, by their content.
    once: HashMap<Digest, Vec<PathBuf>>,
    once_sizes: HashSet<u64>,
    probed: HashSet<PathBuf>,
    /// The absolute name under which each directory was recorded, by its real path.
    listed: HashMap<PathBuf, PathBuf>,
}

impl<'a> SearchWalk<'a> {
    /// `probed` are the directories in which `__has_include` may have looked.
    pub fn new(
        recorder: Recorder<'a>,
        files: &'a Files,
        read: &[&'a Path],
        probed: HashSet<PathBuf>,
    ) -> Self {
        Self {
            recorder,
            files,
            read: read.iter().flat_map(|file| file.ancestors()).collect(),
            once: HashMap::new(),
            once_sizes: HashSet::new(),
            probed,
            listed: HashMap::new(),
        }
    }

    /// Records a file that was read.
    pub fn require(&mut self, file: &Path, has_pragma_once: bool) -> Result<(), Uncacheable> {
        self.recorder.require(file)?;
        if has_pragma_once {
            self.note_once(file);
        }
        Ok(())
    }

    pub fn note_once(&mut self, file: &Path) {
        if let Some(status) = self.files.status(file)
            && let Some(digest) = self.files.digest(file, status)
        {
            self.once_sizes.insert(status.stamp.size);
            self.once.entry(digest).or_default().push(file.to_owned());
        }
    }

    pub fn finish(mut self) -> DependencyGroup {
        for twins in self.once.values().filter(|equal| equal.len() > 1) {
            self.recorder.watch_twins(twins);
        }
        self.recorder.finish()
    }

    /// Records `roots`, and what the names lead to below them, as deep as the longest name goes.
    pub fn watch_below(
        &mut self,
        roots: BTreeSet<PathBuf>,
        depth: usize,
    ) -> Result<(), Uncacheable> {
        let mut seen = HashSet::new();
        let mut level: Vec<PathBuf> = roots.into_iter().collect();
        level.sort_by_key(|dir| !self.read.contains(dir.as_path()));
        for _ in 0..depth {
            for dir in std::mem::take(&mut level) {
                if seen.len() > MOST_DIRECTORIES {
                    return Err(Uncacheable::Unresolved(dir));
                }
                if !seen.insert(dir.clone()) || self.watch_alias(&dir)? {
                    continue;
                }
                let entries = self.recorder.watch(&dir, DependencyKind::NamedEntries)?;
                self.recorder
                    .check_for_losses(&dir, self.probed.contains(&dir))?;
                for entry in entries {
                    self.watch_entry(&entry)?;
                    level.extend((entry.is_dir == Some(true)).then_some(entry.path));
                }
            }
        }
        Ok(())
    }

    /// Records what a directory's list of names does not show of an entry.
    fn watch_entry(
        &mut self,
        DirEntry {
            path,
            is_link,
            is_dir,
        }: &DirEntry,
    ) -> Result<(), Uncacheable> {
        if path.as_os_str().as_bytes().ends_with(GCC_PCH.as_bytes()) {
            return Err(Uncacheable::Unresolved(path.clone()));
        }
        let was_read = self.read.contains(path.as_path());
        if *is_link {
            self.watch_real_path(path)?;
        }
        if *is_link && !was_read {
            self.recorder.watch(path, DependencyKind::Presence)?;
        }
        // Under `#pragma once`, gcc skips the twin of a file that it has read, and does not list it.
        if *is_dir == Some(false) && !was_read && self.is_twin(path) {
            self.require(path, true)?;
        }
        Ok(())
    }

    fn is_twin(&self, path: &Path) -> bool {
        let status = self.files.status(path);
        let candidate = status.filter(|status| self.once_sizes.contains(&status.stamp.size));
        let digest = candidate.and_then(|status| self.files.digest(path, status));
        digest.is_some_and(|digest| self.once.contains_key(&digest))
    }

    /// Says whether `dir` has been walked under another name, and if so records that both names lead
    /// to one directory. Includes with `..` give a directory many names, and it is walked only once.
    /// A relative name is never tied in this way, since it must be free to lead into another checkout.
    fn watch_alias(&mut self, dir: &Path) -> Result<bool, Uncacheable> {
        let Some(real) = self.files.real_path(dir).filter(|_| dir.is_absolute()) else {
            return Ok(false);
        };
        let first = self.listed.entry(real).or_insert_with(|| dir.to_owned());
        if first == dir {
            return Ok(false);
        }
        self.recorder.watch(first, DependencyKind::RealPath)?;
        self.recorder.watch(dir, DependencyKind::RealPath)?;
        Ok(true)
    }

    /// Records where `path` leads, if the compiler has listed a header under that real path. A link
    /// that is later pointed elsewhere is then a miss.
    pub fn watch_real_path(&mut self, path: &Path) -> Result<(), Uncacheable> {
        let real = self.files.real_path(path);
        if real.is_some_and(|real| real != path && self.read.contains(real.as_path())) {
            self.recorder.watch(path, DependencyKind::RealPath)?;
        }
        Ok(())
    }
}
