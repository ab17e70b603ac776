//! The headers that a step read, and every place where it may have looked for one in vain.
//!
//! The search itself is not re-enacted. All components of all included names form one set, and a
//! directory is recorded by which of them it holds, starting from each directory where a search can
//! begin and going down through those that the set names. While those answers and the contents stay
//! the same, so does every search, whatever its order, `#include_next` and `__has_include` included.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::files::{Files, to_path};
use super::manifest::{DependencyGroup, IncludedNames};
use super::reason::Uncacheable;
use super::recorder::Recorder;
use super::scan::{Hazard, Scan};
use super::walk::SearchWalk;
use crate::system::Moment;

/// What is known about one run of a preprocessor.
pub struct HeaderSearch<'a> {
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

fn paths(names: &[Vec<u8>]) -> impl Iterator<Item = &Path> {
    names.iter().map(|name| Path::new(OsStr::from_bytes(name)))
}

fn scan_all(paths: &[&Path], files: &Files) -> Result<Vec<Arc<Scan>>, Uncacheable> {
    let scan = |&path: &&Path| {
        let status = files.status(path).filter(|status| status.kind.is_file());
        let status = status.ok_or_else(|| Uncacheable::SpecialInput(path.to_owned()))?;
        let scan = files.scan(path, status.stamp);
        let scan = scan.ok_or_else(|| Uncacheable::TooNew(path.to_owned()))?;
        refuse(&scan, path).map(|()| scan)
    };
    paths.iter().map(scan).collect()
}

/// Refuses a probe such as `MY_HAS_INCLUDE(<DIR/a.h>)` if any of the texts defines `DIR`.
fn refuse_replaced_probes<'a, I: Iterator<Item = &'a Scan>>(
    scans: impl Fn() -> I,
) -> Result<(), Uncacheable> {
    let replaceable: HashSet<&[u8]> = scans()
        .flat_map(|scan| &scan.replaceable)
        .map(Vec::as_slice)
        .collect();
    let mut macros = scans()
        .take_while(|_| !replaceable.is_empty())
        .flat_map(|scan| scan.macros.lines());
    macros
        .find(|name| replaceable.contains(name))
        .map_or(Ok(()), |name| Err(Uncacheable::Unresolved(to_path(name))))
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The part of a name that leaves the directory in which it is looked for: all up to its last
/// `..`, or the whole directory of an absolute name.
fn escaping_prefix(name: &Path) -> Option<&Path> {
    if name.is_absolute() {
        return name.parent();
    }
    name.ancestors()
        .find(|above| above.ends_with(Component::ParentDir))
}

impl HeaderSearch<'_> {
    pub fn record(&self, files: &Files, started: Moment) -> Result<DependencyGroup, Uncacheable> {
        let scans = scan_all(&self.read, files)?;
        let precompiled = scan_all(&self.precompiled, files)?;
        let own_scans = || scans.iter().map(Arc::as_ref).chain(&self.elsewhere);
        let all_scans = || own_scans().chain(precompiled.iter().map(Arc::as_ref));
        refuse_replaced_probes(all_scans)?;
        let mut names: Vec<&Path> = own_scans().flat_map(|scan| paths(&scan.names)).collect();
        names.extend(self.forced.iter().map(PathBuf::as_path));
        let mut roots: BTreeSet<PathBuf> = self.search_path.iter().cloned().collect();
        if !self.forced.is_empty() {
            roots.insert(PathBuf::new());
        }
        // A macro may hold a probe that takes effect in another file.
        let probes: Vec<&Path> = all_scans().flat_map(|scan| paths(&scan.probes)).collect();
        names.extend(&probes);
        if own_scans().any(|scan| scan.computed) {
            // An absolute one has no search, and is listed if it was read.
            let spelt = all_scans().flat_map(|scan| paths(&scan.macro_names));
            names.extend(spelt.filter(|name| name.is_relative()));
            names.extend(self.possible_names(files, &scans));
        }
        roots.extend(self.escaped_dirs(&names, &roots, &scans));
        roots.extend(self.read.iter().map(|file| parent(file).to_owned()));

        let components = names.iter().flat_map(|name| name.iter());
        let recorder = Recorder::of_headers(files, started, IncludedNames::new(components));
        let mut walk = SearchWalk::new(
            recorder,
            files,
            &self.read,
            self.probed_places(&probes, &scans),
        );
        for (&file, scan) in self.read.iter().zip(&scans) {
            walk.require(file, scan.once)?;
        }
        for (&file, _) in self
            .precompiled
            .iter()
            .zip(&precompiled)
            .filter(|(_, scan)| scan.once)
        {
            walk.note_once(file);
        }
        roots
            .iter()
            .try_for_each(|root| walk.watch_real_path(root))?;
        let depth = names.iter().map(|name| name.iter().count()).max();
        walk.watch_below(roots, depth.unwrap_or(0))?;
        Ok(walk.finish())
    }

    /// The directories in which a probe may have looked.
    fn probed_places(&self, probes: &[&Path], scans: &[Arc<Scan>]) -> HashSet<PathBuf> {
        let subdirs: HashSet<&Path> = probes
            .iter()
            .flat_map(|name| name.ancestors().skip(1))
            .collect();
        let from_roots = self
            .search_path
            .iter()
            .flat_map(|root| subdirs.iter().map(|dir| root.join(dir)));
        let from_files = self.read.iter().zip(scans).flat_map(|(file, scan)| {
            let subdirs = paths(&scan.probes).flat_map(|name| name.ancestors().skip(1));
            subdirs.map(|dir| parent(file).join(dir))
        });
        from_roots.chain(from_files).collect()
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
        let starts: HashSet<PathBuf> = (self.search_path.iter().cloned())
            .chain(self.search_path.iter().filter_map(real))
            .chain(includers.map(|(file, _)| parent(file).to_owned()))
            .map(|dir| dir.strip_prefix(".").unwrap_or(&dir).to_owned())
            .collect();
        let mut names = Vec::new();
        for &file in self.read.iter().chain(&self.precompiled) {
            let file = file.strip_prefix(".").unwrap_or(file);
            let holders = file.ancestors().filter(|dir| starts.contains(*dir));
            let below = holders.filter_map(|dir| file.strip_prefix(dir).ok());
            let known = names.len();
            names.extend(below.filter(|name| name.is_relative()));
            if names.len() == known {
                names.push(file);
            }
        }
        names
    }

    /// The directories that names with `..`, and absolute ones, lead to.
    fn escaped_dirs(
        &self,
        names: &[&Path],
        roots: &BTreeSet<PathBuf>,
        scans: &[Arc<Scan>],
    ) -> Vec<PathBuf> {
        let prefixes: BTreeSet<&Path> = names.iter().copied().filter_map(escaping_prefix).collect();
        let (absolute, relative): (Vec<&Path>, Vec<&Path>) =
            prefixes.iter().partition(|prefix| prefix.is_absolute());
        let mut dirs: Vec<PathBuf> = absolute.into_iter().map(Path::to_owned).collect();
        let mut starts: BTreeSet<&Path> = roots.iter().map(PathBuf::as_path).collect();
        for (file, scan) in self.read.iter().zip(scans) {
            starts.extend(scan.computed.then(|| parent(file)));
            let own = paths(&scan.names).filter_map(escaping_prefix);
            dirs.extend(own.map(|prefix| parent(file).join(prefix)));
        }
        dirs.extend(
            starts
                .iter()
                .flat_map(|start| relative.iter().map(|prefix| start.join(prefix))),
        );
        dirs
    }
}
