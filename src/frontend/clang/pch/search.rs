//! The files that included names can lead to, found without running the preprocessor.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::leading::Include;
use super::spelling::{FIRST_TO_KEEP_SPELLINGS, beside};
use crate::inputs::scan::Scan;
use crate::inputs::{Files, ToolCall};
use crate::system::Stamp;

/// Where a pass looks for headers. The order of the search is not known, so every file of a name counts.
pub struct HeaderPlaces<'a> {
    pub files: &'a Files,
    pub call: &'a ToolCall<'a>,
    pub search_path: &'a [PathBuf],
    /// Where the layers' own text lies.
    pub own_dir: &'a Path,
    /// clang's major version.
    pub clang: u64,
}

/// Where the search for an included name ends.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Found {
    /// At this file, which lies beside the one that includes it.
    Beside(PathBuf),
    /// Somewhere on the search path, or nowhere. That is the same for every includer.
    OnPath(Include),
}

impl HeaderPlaces<'_> {
    /// The stamp of the file at `path`, if a header could be read from there.
    pub fn stamp(&self, path: &Path) -> Option<Stamp> {
        let status = self.files.first_status(path.as_os_str())?;
        (!status.kind.is_dir()).then_some(status.stamp)
    }

    /// Where an include in `includer` leads. `None` if a layer's text could not say the same.
    pub fn find(&self, includer: &Path, include: &Include) -> Option<Found> {
        if !include.is_quoted || include.name.is_absolute() {
            return Some(Found::OnPath(include.clone()));
        }
        // Asked anew, since the cache has looked before the pass's record began.
        let is_there = |path: &Path| self.files.status(path).is_some_and(|it| !it.kind.is_dir());
        let path = beside(includer, &include.name);
        if !is_there(&path) {
            return (!is_there(&self.own_dir.join(&include.name)))
                .then(|| Found::OnPath(include.clone()));
        }
        let can_be_quoted = !path
            .as_os_str()
            .as_bytes()
            .iter()
            .any(|byte| b"\"\\\n\r?".contains(byte));
        (can_be_quoted && self.clang >= FIRST_TO_KEEP_SPELLINGS).then_some(Found::Beside(path))
    }

    /// The one file that `found` can stand for, if that is certainly no system header.
    pub fn project_header(&self, found: &Found) -> Option<PathBuf> {
        let include = match found {
            Found::Beside(path) => return Some(path.clone()),
            Found::OnPath(include) => include,
        };
        let holders = self
            .search_path
            .iter()
            .filter(|dir| self.stamp(&dir.join(&include.name)).is_some());
        let [holder] = Vec::from_iter(holders)[..] else {
            return None;
        };
        let flags = ["-I", "--include-directory", "--include-directory="]
            .into_iter()
            .chain(include.is_quoted.then_some("-iquote"));
        let mut named = flags.flat_map(|flag| self.call.flags.values(flag));
        named
            .any(|dir| Path::new(dir) == holder)
            .then(|| holder.join(&include.name))
    }

    fn on_path<'s>(&'s self, name: &'s Path) -> impl Iterator<Item = PathBuf> + 's {
        self.search_path.iter().map(move |dir| dir.join(name))
    }

    /// Each file that `includes` may bring in, whatever the conditions. The inodes in `seen` are
    /// left out, and those that are met are added to it.
    pub fn reach<'s>(
        &'s self,
        includes: &[Found],
        seen: &'s mut HashSet<u64>,
    ) -> impl Iterator<Item = (PathBuf, Stamp)> + use<'s> {
        let mut waiting = Vec::new();
        for found in includes {
            match found {
                Found::Beside(path) => waiting.push(path.clone()),
                Found::OnPath(include) => waiting.extend(self.on_path(&include.name)),
            }
        }
        // Nothing here is remembered in `files`, since far more is met than is ever read.
        let stamp = |path: &Path| {
            self.files
                .status(path)
                .filter(|it| it.kind.is_file())
                .map(|it| it.stamp)
        };
        let mut searched = HashSet::new();
        std::iter::from_fn(move || {
            let (path, stamp) = std::iter::from_fn(|| waiting.pop()).find_map(|path| {
                let stamp = stamp(&path).filter(|stamp| seen.insert(stamp.inode))?;
                Some((path, stamp))
            })?;
            let scan = File::open(self.files.absolute(&path)).and_then(Scan::of_reader);
            for name in scan.unwrap_or_default().names {
                let relative = Path::new(OsStr::from_bytes(&name));
                waiting.push(beside(&path, relative));
                if searched.insert(name.clone()) {
                    waiting.extend(self.on_path(relative));
                }
            }
            Some((path, stamp))
        })
    }
}
