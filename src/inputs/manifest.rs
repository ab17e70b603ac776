//! Manifests: what a step turned out to depend on, beyond what its key could know beforehand.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::FileType;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::files::{FileStatus, Files};
use super::reason::Miss;
use super::relocation::Relocation;
use super::twins::Twins;
use crate::store::Digest;

use crate::system::{Moment, Stamp};

/// What matters about a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum DependencyKind {
    Content,
    /// The mtime and size, which line information records.
    Date,
    /// Only whether a file or a directory is there, as for a link's target.
    Presence,
    /// Where links lead. gcc reports system headers by their real path.
    RealPath,
    /// Which of the group's names a directory holds.
    NamedEntries,
    /// Which of clang's configuration files a directory holds.
    ConfigEntries,
    AllEntries,
}

impl DependencyKind {
    /// The stamp to store with a dependency, so that a later check can skip reading it. `None` if
    /// the file is too new for that, and for a real path, which can change while the stamp does not.
    pub(super) fn vouching_stamp(self, stamp: Stamp, moment: Moment) -> Option<Stamp> {
        stamp
            .if_settled_by(moment)
            .filter(|_| self != Self::RealPath)
    }
}

/// One fact about one path.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Dependency {
    #[serde(with = "path_bytes")]
    pub(super) path: PathBuf,
    pub(super) kind: DependencyKind,
    /// A short cut: while this stamp holds, so does the value.
    pub(super) stamp: Option<Stamp>,
    /// `None` where nothing was found.
    pub(super) value: Option<Digest>,
    /// The real path that the value was made from, for that kind. A relocation needs it.
    pub(super) leads_to: Option<OsString>,
}

/// The components of all included names. They are in lower case, so
/// that a file system which ignores case hides nothing. They are
/// kept as one text because most manifests are checked without a look at them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct IncludedNames {
    text: String,
    #[serde(skip)]
    set: OnceLock<HashSet<String>>,
}

impl IncludedNames {
    pub fn new<'a>(names: impl IntoIterator<Item = &'a OsStr>) -> Self {
        let mut folded: Vec<String> = names.into_iter().map(fold).collect();
        folded.sort_unstable();
        folded.dedup();
        Self {
            text: folded.join("/"),
            set: OnceLock::new(),
        }
    }

    pub(super) fn contains(&self, name: &OsStr) -> bool {
        let set = self
            .set
            .get_or_init(|| self.text.split('/').map(str::to_owned).collect());
        set.contains(fold(name).trim_end_matches(GCC_PCH))
    }
}

fn fold(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase()
}

/// The suffix of gcc's precompiled headers. It reads `x.h.gch` in place of `x.h`.
pub const GCC_PCH: &str = ".gch";

/// The entries of a directory that a kind of dependency is about, sorted.
fn entries(
    files: &Files,
    dir: &Path,
    stamp: Stamp,
    kind: DependencyKind,
    names: &IncludedNames,
) -> Option<Vec<(OsString, FileType)>> {
    let counts = |name: &OsStr| match kind {
        DependencyKind::NamedEntries => names.contains(name),
        DependencyKind::ConfigEntries => name.as_bytes().ends_with(b".cfg"),
        _ => true,
    };
    let listing = files.listing(dir, stamp)?;
    let mut entries: Vec<_> = listing
        .iter()
        .filter(|(name, _)| counts(name))
        .cloned()
        .collect();
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Some(entries)
}

/// A directory's entry, with links followed.
pub struct DirEntry {
    pub path: PathBuf,
    pub is_link: bool,
    /// `None` for a link to nowhere.
    pub is_dir: Option<bool>,
}

fn resolve(files: &Files, dir: &Path, entries: Vec<(OsString, FileType)>) -> Vec<DirEntry> {
    let resolve = |(name, kind): (OsString, FileType)| {
        let path = dir.join(name);
        let is_link = kind.is_symlink();
        let target = if is_link {
            files.status(&path).map(|status| status.kind)
        } else {
            Some(kind)
        };
        DirEntry {
            path,
            is_link,
            is_dir: target.map(|kind| kind.is_dir()),
        }
    };
    entries.into_iter().map(resolve).collect()
}

fn digest_of_path(path: &Path) -> Digest {
    Digest::of(path.as_os_str().as_bytes())
}

fn digest_of_entries(entries: &[DirEntry]) -> Digest {
    let mut hasher = blake3::Hasher::new();
    for entry in entries {
        hasher.update(entry.path.file_name().unwrap_or_default().as_bytes());
        hasher.update(&[0, entry.is_dir.map_or(2, u8::from)]);
    }
    hasher.finalize().into()
}

/// A dependency's value as it is now, with the entries that it was made from.
pub(super) fn observe(
    files: &Files,
    path: &Path,
    status: FileStatus,
    kind: DependencyKind,
    names: &IncludedNames,
) -> Option<(Digest, Vec<DirEntry>)> {
    let value = match kind {
        DependencyKind::Content => files.digest(path, status)?,
        DependencyKind::Presence => Digest::of(&[status.kind.is_dir().into()]),
        DependencyKind::RealPath => digest_of_path(&files.real_path(path)?),
        DependencyKind::Date => {
            Digest::of(&postcard::to_stdvec(&(status.stamp.modified, status.stamp.size)).ok()?)
        }
        DependencyKind::NamedEntries
        | DependencyKind::ConfigEntries
        | DependencyKind::AllEntries => {
            let entries = resolve(
                files,
                path,
                entries(files, path, status.stamp, kind, names)?,
            );
            return Some((digest_of_entries(&entries), entries));
        }
    };
    Some((value, Vec::new()))
}

/// Whether a group is about the tool or about what it compiles. It decides the reason for a miss.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DependencyRole {
    Tool,
    Source,
}

/// Dependencies that were recorded together, such as all of one step's headers.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DependencyGroup {
    pub(super) role: DependencyRole,
    pub(super) names: IncludedNames,
    pub(super) facts: Vec<Dependency>,
    pub(super) twins: Vec<Twins>,
}

impl DependencyGroup {
    pub(super) fn changed_twin(&self, files: &Files) -> Option<PathBuf> {
        let twins = self
            .twins
            .iter()
            .find(|twins| !twins.are_as_they_were(files))?;
        twins.paths.last().map(PathBuf::from)
    }

    /// Whether a search that this group is about can have gone down `way`.
    fn may_have_searched(&self, way: &Path) -> bool {
        way.iter().all(|name| self.names.contains(name))
    }

    /// Makes the facts speak of the new places.
    fn relocate(&mut self, relocation: &Relocation) {
        let paths = |path: &Path| relocation.paths(path, |way| self.may_have_searched(way));
        let facts = self.facts.iter().flat_map(|fact| {
            let real = fact
                .leads_to
                .as_ref()
                .map(|it| relocation.real_path(it.as_ref()));
            let value = real.as_deref().map(digest_of_path);
            paths(&fact.path).into_iter().map(move |path| Dependency {
                path,
                value: value.or(fact.value),
                leads_to: None,
                ..*fact
            })
        });
        let twins = self.twins.iter().map(|twins| twins.renamed(paths));
        (self.facts, self.twins) = (facts.collect(), twins.collect());
    }

    fn contents(&self) -> impl Iterator<Item = &Path> {
        let facts = self
            .facts
            .iter()
            .filter(|_| self.role == DependencyRole::Source);
        let contents = facts.filter(|fact| fact.kind == DependencyKind::Content);
        contents.map(|fact| fact.path.as_path())
    }

    /// Checks that every fact still holds, and renews stamps. Returns how many files had to be read.
    fn check(&mut self, files: &Files) -> Result<usize, Miss> {
        let now = Moment::now();
        let mut reread = 0;
        for fact in &mut self.facts {
            let status = files.first_status(fact.path.as_os_str());
            if fact.stamp.is_some() && fact.stamp == status.map(|status| status.stamp) {
                continue;
            }
            let seen = status.and_then(|status| match fact.kind {
                DependencyKind::RealPath => {
                    Some(digest_of_path(&files.first_real_path(&fact.path)?))
                }
                _ => Some(observe(files, &fact.path, status, fact.kind, &self.names)?.0),
            });
            if fact.value != seen {
                let path = fact.path.clone();
                return Err(match (self.role, fact.kind) {
                    (DependencyRole::Tool, _) => Miss::ToolChanged(path),
                    (DependencyRole::Source, DependencyKind::Content | DependencyKind::Date) => {
                        Miss::FileChanged(path)
                    }
                    (DependencyRole::Source, _) => Miss::SearchChanged(path),
                });
            }
            if let Some(status) = status.filter(|_| seen.is_some()) {
                fact.stamp = fact.kind.vouching_stamp(status.stamp, now);
                reread += usize::from(fact.kind == DependencyKind::Content && fact.stamp.is_some());
            }
        }
        self.changed_twin(files)
            .map_or(Ok(reread), |path| Err(Miss::FileChanged(path)))
    }
}

/// All the facts that a stored value rests on.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Manifest(pub Vec<DependencyGroup>);

impl Manifest {
    /// Whether every fact still holds. If so, how many files had a new stamp on the same content.
    pub fn check(&mut self, files: &Files) -> Result<usize, Miss> {
        self.0.iter_mut().map(|group| group.check(files)).sum()
    }

    /// The same facts about the new places. The result is only for checking.
    pub fn relocated(mut self, relocation: &Relocation) -> Self {
        self.0
            .iter_mut()
            .for_each(|group| group.relocate(relocation));
        self
    }

    /// The same facts for another machine, on which this one's stamps mean nothing.
    pub fn without_stamps(mut self) -> Self {
        let facts = self.0.iter_mut().flat_map(|group| &mut group.facts);
        facts.for_each(|fact| fact.stamp = None);
        self
    }

    /// Takes the stamps of a checked copy, which may speak of other places. A stamp vouches for its
    /// value under any path.
    pub(super) fn take_stamps(&mut self, checked: &Self) {
        let identity = |fact: &Dependency| {
            let name = fact.path.file_name().map(OsString::from);
            (name, fact.kind, fact.value)
        };
        for (group, checked) in self.0.iter_mut().zip(&checked.0) {
            let stamps = checked.facts.iter().map(|it| (identity(it), it.stamp));
            let stamps: HashMap<_, _> = stamps.collect();
            for fact in &mut group.facts {
                fact.stamp = stamps.get(&identity(fact)).copied().flatten();
            }
        }
    }

    /// The paths whose real path counts, each with where it led.
    pub fn links(&self) -> impl Iterator<Item = (&Path, &Path)> {
        let facts = self.0.iter().flat_map(|group| &group.facts);
        facts.filter_map(|fact| Some((fact.path.as_path(), Path::new(fact.leads_to.as_ref()?))))
    }

    pub fn without_dates(mut self) -> Self {
        for group in &mut self.0 {
            group.facts.retain(|fact| fact.kind != DependencyKind::Date);
        }
        self
    }

    /// Whether a search for headers can have gone down `way`.
    pub fn may_have_searched(&self, way: &Path) -> bool {
        self.0.iter().any(|group| group.may_have_searched(way))
    }

    /// The sources and headers whose content counts.
    pub fn sources(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().flat_map(DependencyGroup::contents)
    }

    /// The sources whose lines a message may quote. Theirs is the first group.
    pub fn quoted_sources(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().take(1).flat_map(DependencyGroup::contents)
    }
}

/// Paths as bytes: serde's own form refuses those that are not UTF-8.
mod path_bytes {
    use super::{OsStr, OsStrExt, Path, PathBuf};
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(path.as_os_str().as_bytes())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        <&[u8]>::deserialize(deserializer).map(|bytes| OsStr::from_bytes(bytes).into())
    }
}
