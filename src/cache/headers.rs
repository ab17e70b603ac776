//! The headers that a step read, and every place where it may have looked for one in vain.
//!
//! The search itself is not re-enacted. All components of all included names form one set, and a
//! directory is recorded by which of them it holds, starting from each directory where a search can
//! begin and going down through those that the set names. While those answers and the contents stay
//! the same, so does every search, whatever its order, `#include_next` and `__has_include` included.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::files::Files;
use super::manifest::{Aspect, Entry, GCC_PCH, Names, Part, Recorder, Role};
use super::scan::{Hazard, Scan};
use super::verdict::Uncacheable;
use crate::system::Moment;

/// Past this many directories, checking costs about as much as preprocessing.
const MOST_DIRECTORIES: usize = 20_000;

/// What is known about one run of a preprocessor.
pub struct Reading<'a> {
    /// The files that it read, apart from scratch files and those that another part vouches for.
    pub read: Vec<&'a Path>,
    /// The files that it read through a precompiled header.
    pub precompiled: Vec<&'a Path>,
    pub search_path: &'a [PathBuf],
    /// What the command line and the scratch inputs say. Their names are looked for in the working directory too.
    pub elsewhere: Vec<Scan>,
    /// The names given to `-include`.
    pub forced: &'a [PathBuf],
}

/// The refusal for a hazard in the text of `path`.
pub fn refuse(scan: &Scan, path: &Path) -> Result<(), Uncacheable> {
    match scan.hazard {
        None => Ok(()),
        Some(Hazard::Clock) => Err(Uncacheable::Clock(path.to_owned())),
        Some(Hazard::Embeds) => Err(Uncacheable::Embeds(path.to_owned())),
        Some(Hazard::HiddenProbe) => Err(Uncacheable::Unresolved(path.to_owned())),
    }
}

fn names_in(scan: &Scan) -> impl Iterator<Item = &Path> {
    scan.names
        .iter()
        .map(|name| Path::new(OsStr::from_bytes(name)))
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The part of a name that leaves the directory in which it is looked for: all up to its last
/// `..`, or the whole directory of an absolute name.
fn way_out(name: &Path) -> Option<&Path> {
    if name.is_absolute() {
        return name.parent();
    }
    name.ancestors()
        .find(|above| above.ends_with(Component::ParentDir))
}

impl Reading<'_> {
    pub fn record(&self, files: &Files, started: Moment) -> Result<Part, Uncacheable> {
        let scans = self.scan(files)?;
        let all_scans = || scans.iter().map(Arc::as_ref).chain(&self.elsewhere);
        let mut names: Vec<&Path> = all_scans().flat_map(names_in).collect();
        names.extend(self.forced.iter().map(PathBuf::as_path));
        let mut roots: BTreeSet<PathBuf> = self.search_path.iter().cloned().collect();
        if !self.forced.is_empty() {
            roots.insert(PathBuf::new());
        }
        if all_scans().any(|scan| scan.computed) {
            names.extend(self.possible_names(files, &scans));
        }
        roots.extend(self.ways_out(&names, &roots, &scans));
        roots.extend(self.read.iter().map(|file| parent(file).to_owned()));

        let components = names.iter().flat_map(|name| name.iter());
        let recorder = Recorder::new(files, started, Role::Source, Names::new(components));
        let mut walk = Walk::over(&self.read, recorder, files)?;
        roots
            .iter()
            .try_for_each(|root| walk.watch_real_path(root))?;
        let depth = names.iter().map(|name| name.iter().count()).max();
        walk.watch_below(roots, depth.unwrap_or(0))?;
        Ok(walk.recorder.finish())
    }

    fn scan(&self, files: &Files) -> Result<Vec<Arc<Scan>>, Uncacheable> {
        let scan = |&path: &&Path| {
            let status = files.status(path).filter(|status| status.kind.is_file());
            let status = status.ok_or_else(|| Uncacheable::SpecialInput(path.to_owned()))?;
            let scan = files.scan(path, status.stamp);
            let scan = scan.ok_or_else(|| Uncacheable::TooNew(path.to_owned()))?;
            refuse(&scan, path).map(|()| scan)
        };
        self.read.iter().map(scan).collect()
    }

    /// What `#include MACRO` may have stood for: any file that was read, as seen from any
    /// directory where its search can have begun. gcc reports system headers by their real path.
    fn possible_names(&self, files: &Files, scans: &[Arc<Scan>]) -> Vec<&Path> {
        let real = |dir: &PathBuf| files.real_path(dir);
        let includers = self
            .read
            .iter()
            .zip(scans)
            .filter(|(_, scan)| scan.computed);
        let starts: BTreeSet<PathBuf> = (self.search_path.iter().cloned())
            .chain(self.search_path.iter().filter_map(real))
            .chain(includers.map(|(file, _)| parent(file).to_owned()))
            .map(|dir| dir.strip_prefix(".").unwrap_or(&dir).to_owned())
            .collect();
        let mut names = Vec::new();
        for &file in self.read.iter().chain(&self.precompiled) {
            let file = file.strip_prefix(".").unwrap_or(file);
            let below = starts.iter().filter_map(|dir| file.strip_prefix(dir).ok());
            let known = names.len();
            names.extend(below.filter(|name| name.is_relative()));
            if names.len() == known {
                names.push(file);
            }
        }
        names
    }

    /// The directories that names with `..`, and absolute ones, lead to.
    fn ways_out(
        &self,
        names: &[&Path],
        roots: &BTreeSet<PathBuf>,
        scans: &[Arc<Scan>],
    ) -> Vec<PathBuf> {
        let ways: BTreeSet<&Path> = names.iter().copied().filter_map(way_out).collect();
        let from_roots = roots
            .iter()
            .flat_map(|root| ways.iter().map(|way| root.join(way)));
        let mut dirs: Vec<PathBuf> = from_roots.collect();
        for (file, scan) in self.read.iter().zip(scans) {
            let computed = ways.iter().copied().filter(|_| scan.computed);
            let own = names_in(scan).filter_map(way_out).chain(computed);
            dirs.extend(own.map(|way| parent(file).join(way)));
        }
        dirs
    }
}

/// Goes through the directories that a search may have touched.
struct Walk<'a> {
    recorder: Recorder<'a>,
    files: &'a Files,
    /// The files that were read, and the directories above them.
    read: HashSet<&'a Path>,
    by_size: HashMap<u64, Vec<&'a Path>>,
    /// The absolute name under which each directory was recorded, by its real path.
    listed: HashMap<PathBuf, PathBuf>,
}

impl<'a> Walk<'a> {
    /// Begins by recording the files that were `read`.
    fn over(
        read: &[&'a Path],
        mut recorder: Recorder<'a>,
        files: &'a Files,
    ) -> Result<Self, Uncacheable> {
        let mut by_size: HashMap<u64, Vec<&Path>> = HashMap::new();
        for file in read {
            by_size
                .entry(recorder.require(file)?)
                .or_default()
                .push(file);
        }
        let read = read.iter().flat_map(|file| file.ancestors()).collect();
        Ok(Self {
            recorder,
            files,
            read,
            by_size,
            listed: HashMap::new(),
        })
    }

    /// Records `roots`, and what the names lead to below them, as deep as the longest name goes.
    fn watch_below(&mut self, roots: BTreeSet<PathBuf>, depth: usize) -> Result<(), Uncacheable> {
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
                for entry in self.recorder.watch(&dir, Aspect::NamedEntries)? {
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
        Entry {
            path,
            is_link,
            is_dir,
        }: &Entry,
    ) -> Result<(), Uncacheable> {
        if path.as_os_str().as_bytes().ends_with(GCC_PCH.as_bytes()) {
            return Err(Uncacheable::Unresolved(path.clone()));
        }
        let was_read = self.read.contains(path.as_path());
        if *is_link {
            self.watch_real_path(path)?;
        }
        if *is_link && !was_read {
            self.recorder.watch(path, Aspect::Presence)?;
        }
        // Under `#pragma once`, gcc skips the twin of a file that it has read, and does not list it.
        if *is_dir == Some(false) && !was_read && self.is_twin(path) {
            self.recorder.require(path)?;
        }
        Ok(())
    }

    fn is_twin(&self, path: &Path) -> bool {
        let digest = |path: &Path| self.files.digest(path, self.files.status(path)?);
        let same_size = self
            .files
            .status(path)
            .and_then(|status| self.by_size.get(&status.stamp.size));
        same_size.is_some_and(|read| read.iter().any(|file| digest(file) == digest(path)))
    }

    /// Names with `..` lead to one tree in many ways. It is walked once, and the rest is
    /// to record that they meet. A relative name must stay free to lead into another checkout.
    fn watch_alias(&mut self, dir: &Path) -> Result<bool, Uncacheable> {
        let Some(real) = self.files.real_path(dir).filter(|_| dir.is_absolute()) else {
            return Ok(false);
        };
        let first = self.listed.entry(real).or_insert_with(|| dir.to_owned());
        if first == dir {
            return Ok(false);
        }
        self.recorder.watch(first, Aspect::RealPath)?;
        self.recorder.watch(dir, Aspect::RealPath)?;
        Ok(true)
    }

    /// Ties `path` to the files that are listed under its real path instead.
    fn watch_real_path(&mut self, path: &Path) -> Result<(), Uncacheable> {
        let real = self.files.real_path(path);
        if real.is_some_and(|real| real != path && self.read.contains(real.as_path())) {
            self.recorder.watch(path, Aspect::RealPath)?;
        }
        Ok(())
    }
}
