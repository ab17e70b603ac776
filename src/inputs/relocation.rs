//! Relocations: how the places of a stored result become those of the compile that finds it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::files::Files;
use super::names::Names;
use super::places::{Places, RootNames, below};
use crate::system::files::without_dots;

/// Where a result was made.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Site {
    pub places: Places,
    /// Where each of the directories led, with links resolved.
    real_dirs: Vec<Option<OsString>>,
    /// The places that the result holds in a way that no relocation could follow. `None` is all of them.
    pub pinned: Option<Names>,
}

impl Site {
    /// A site from which nothing is pinned.
    pub fn new(places: Places, files: &Files) -> Self {
        let real = |dir| files.real_path(dir).map(OsString::from);
        Self {
            real_dirs: places.all_dirs().map(real).collect(),
            places,
            pinned: Some(Names::default()),
        }
    }

    /// Each directory, with the other name that its links give it.
    pub fn linked_dirs(&self) -> impl Iterator<Item = (&Path, &Path)> {
        let pairs = self.places.all_dirs().zip(&self.real_dirs);
        let pairs = pairs.filter_map(|(dir, real)| Some((dir, Path::new(real.as_ref()?))));
        pairs.filter(|(dir, real)| dir != real)
    }
}

/// An old directory and the new one.
type DirPair = (PathBuf, PathBuf);

/// The way from one site's paths to another's.
#[derive(Debug, Default)]
pub struct Relocation {
    base: Option<DirPair>,
    /// The directories that names in a text are spelt from, the innermost first.
    renamed_dirs: Vec<DirPair>,
    /// The new places of the roots that have moved, if a link in them could change a header's name.
    unlinked_roots: Vec<PathBuf>,
    dirs: Vec<DirPair>,
    real_dirs: Vec<DirPair>,
    names: HashMap<Vec<u8>, Vec<u8>>,
}

impl Relocation {
    /// The relocation from `old` to `new`, unless that would move a pinned place.
    pub fn between(old: &Site, new: &Places, files: &Files) -> Option<Self> {
        let pair = |(old, new): (&Path, &Path)| (old.to_owned(), new.to_owned());
        let bases = (old.places.base.as_ref()).zip(new.base.as_ref());
        let base = bases.map(|(old, new)| pair((old.as_ref(), new.as_ref())));
        let roots = || old.places.roots().zip(new.roots());
        let mut renamed_dirs = Vec::from_iter(roots().map(pair).chain(base.clone()));
        renamed_dirs.sort_by_key(|(old, _)| std::cmp::Reverse(bytes(old).len()));
        let follows_links = new.root_names == Some(RootNames::Preprocessed);
        let moved_roots = roots().filter(|(old, new)| follows_links && old != new);
        let mut relocation = Self {
            base,
            renamed_dirs,
            unlinked_roots: moved_roots.map(|(_, new)| new.to_owned()).collect(),
            dirs: old
                .places
                .all_dirs()
                .zip(new.all_dirs())
                .map(pair)
                .collect(),
            ..Self::default()
        };
        if old.places.names.iter().count() != new.names.iter().count() {
            return None;
        }
        for (old, new) in old.places.names.iter().zip(new.names.iter()) {
            let earlier = relocation.names.insert(old.to_vec(), new.to_vec());
            if earlier.is_some_and(|earlier| earlier != new) {
                return None;
            }
        }
        if old
            .pinned
            .as_ref()?
            .iter()
            .any(|place| relocation.moves(place))
        {
            return None;
        }
        for (dirs, old_real) in relocation.dirs.iter().zip(&old.real_dirs) {
            let reals = old_real
                .clone()
                .map(PathBuf::from)
                .zip(files.real_path(&dirs.1));
            // gcc names a system header by its real path, which no prefix map of the base covers.
            if let Some(reals) = reals
                .as_ref()
                .filter(|_| relocation.base.as_ref() == Some(dirs))
                && (reals.0 == dirs.0) != (reals.1 == dirs.1)
            {
                return None;
            }
            relocation.real_dirs.extend(reals);
        }
        Some(relocation)
    }

    fn moves(&self, place: &[u8]) -> bool {
        let is_moved = |(old, new): &DirPair| bytes(old) == place && bytes(old) != bytes(new);
        self.dirs.iter().any(is_moved) || self.names.get(place).is_some_and(|new| new != place)
    }

    /// The old and the new base directory.
    fn base(&self) -> Option<(&Path, &Path)> {
        (self.base.as_ref()).map(|(old, new)| (old.as_path(), new.as_path()))
    }

    /// Whether a path that stays where it is lies below the new base directory, toolkit or view, whose
    /// prefix map gives it another name.
    pub fn captures(&self, path: &[u8]) -> bool {
        let is_below = |dir: &Path| below(path, dir.as_os_str()).is_some();
        (self.renamed_dirs()).any(|(old, new)| is_below(new) && !is_below(old))
    }

    /// Whether the preprocessor may have another name for the header that is now at `path`.
    pub fn may_be_misnamed(&self, path: &Path, files: &Files) -> bool {
        let has_moved = self.unlinked_roots.iter().any(|dir| is_within(path, dir));
        has_moved && is_linked(path, files)
    }

    /// The old and the new name of each directory that names in a text are spelt from, the innermost first.
    pub fn renamed_dirs(&self) -> impl Iterator<Item = (&Path, &Path)> {
        (self.renamed_dirs.iter()).map(|(old, new)| (old.as_path(), new.as_path()))
    }

    /// The new name of a file in a line marker or a Make rule, if it is among the places.
    pub fn name(&self, old: &[u8]) -> Option<Vec<u8>> {
        let moved = |(from, to): (&Path, &Path)| {
            let rest = below(old, from.as_os_str()).filter(|rest| !rest.is_empty())?;
            Some([bytes(to), rest].concat())
        };
        (self.names.get(old).cloned()).or_else(|| self.renamed_dirs().find_map(moved))
    }

    /// A tool's messages, with the new names.
    pub fn messages(&self, text: &[u8]) -> Vec<u8> {
        let base = self.base().map(|(old, _)| [bytes(old), b"/"].concat());
        let places = self.names.keys().chain(&base).map(Vec::as_slice);
        let (mut relocated, mut copied) = (Vec::with_capacity(text.len()), 0);
        for span in occurrences(text, places) {
            relocated.extend(&text[copied..span.start]);
            relocated.extend(self.name(&text[span.clone()]).unwrap_or_default());
            copied = span.end;
        }
        relocated.extend(&text[copied..]);
        relocated
    }

    /// All the paths that a fact about `path` must now hold for. One directory may lie within
    /// another, and `is_searched` says whether a search can have gone down such a way.
    pub(super) fn paths(&self, path: &Path, is_searched: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let holders = Vec::from_iter(self.dirs.iter().filter(|(old, _)| is_within(path, old)));
        let innermost = holders.iter().map(|(old, _)| old);
        let innermost = innermost.max_by_key(|dir| dir.components().count());
        let leads_there = |outer: &Path| {
            let way = innermost.and_then(|inner| inner.strip_prefix(outer).ok());
            way.is_some_and(&is_searched)
        };
        let by_dirs = holders.iter().filter(|(old, _)| leads_there(old));
        let by_name = self.names.get(bytes(path)).map(|new| super::to_path(new));
        let mut paths = Vec::from_iter(by_dirs.map(|dirs| moved(path, dirs)).chain(by_name));
        paths.sort();
        paths.dedup();
        if paths.is_empty() {
            paths.push(path.to_owned());
        }
        paths
    }

    /// Where a link that led to `real` must lead now.
    pub(super) fn real_path(&self, real: &Path) -> PathBuf {
        let holders = self
            .real_dirs
            .iter()
            .filter(|(old, _)| real.starts_with(old));
        let innermost = holders.max_by_key(|(old, _)| old.components().count());
        innermost.map_or_else(|| real.to_owned(), |dirs| moved(real, dirs))
    }
}

/// Whether `path` is spelt from `dir`.
pub fn is_within(path: &Path, dir: &Path) -> bool {
    dir != "" && path.starts_with(dir)
}

/// Whether a link is on the way to an absolute path.
pub fn is_linked(path: &Path, files: &Files) -> bool {
    files.real_path(path) != Some(without_dots(path))
}

fn moved(path: &Path, (old, new): &DirPair) -> PathBuf {
    match path.strip_prefix(old) {
        Ok(rest) if rest != "" => new.join(rest),
        _ => new.clone(),
    }
}

pub fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

/// Where a text holds any of `places`, in order. Of those that overlap, the first and longest counts.
pub fn occurrences<'a>(text: &[u8], places: impl Iterator<Item = &'a [u8]>) -> Vec<Range<usize>> {
    let places = places
        .take_while(|_| !text.is_empty())
        .filter(|place| !place.is_empty());
    let spans = places.flat_map(|place| text.find_iter(place).map(|at| at..at + place.len()));
    let mut spans = Vec::from_iter(spans);
    spans.sort_unstable_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
    spans.dedup_by(|next, kept| next.start < kept.end);
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_name_in_a_message_is_replaced() {
        let names = [
            ("/a/k.cu", "/b/k.cu"),
            ("/a/k.cuh", "/c/k.cuh"),
            ("/x/a/k.cu", "/x/a/k.cu"),
        ];
        let relocation = Relocation {
            base: Some(("/a".into(), "/d".into())),
            renamed_dirs: vec![("/a".into(), "/d".into())],
            names: names.map(|(old, new)| (old.into(), new.into())).into(),
            ..Relocation::default()
        };
        assert_eq!(
            relocation
                .messages(b"/a/k.cu(1) /a/k.cuh:2 /x/a/k.cu /a/j.h /ab")
                .as_bstr(),
            "/b/k.cu(1) /c/k.cuh:2 /x/a/k.cu /d/j.h /ab"
        );
    }

    #[test]
    fn a_fact_follows_each_directory_through_which_it_can_be_reached() {
        let dirs = [("/a", "/b"), ("/a/gen", "/c")];
        let relocation = Relocation {
            dirs: dirs.map(|(old, new)| (old.into(), new.into())).into(),
            ..Relocation::default()
        };
        let paths = |path: &str, names: &[&str]| {
            let is_searched =
                |way: &Path| way.iter().all(|it| names.iter().any(|name| it == *name));
            relocation.paths(path.as_ref(), is_searched)
        };
        assert_eq!(paths("/a/gen/x.h", &[]), ["/c/x.h"].map(PathBuf::from));
        assert_eq!(
            paths("/a/gen/x.h", &["gen"]),
            ["/b/gen/x.h", "/c/x.h"].map(PathBuf::from)
        );
        assert_eq!(paths("/ab/x.h", &[]), ["/ab/x.h"].map(PathBuf::from));
    }
}
