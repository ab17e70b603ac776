//! Manifests: what a step turned out to depend on, beyond what its key could know beforehand.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::FileType;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::digest::Digest;
use super::files::{Files, Status};
use super::twins::Twins;
use super::verdict::{Miss, Uncacheable};
use super::ways::Ways;
use crate::system::{Moment, Stamp};

/// What matters about a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Aspect {
    Content,
    /// The mtime and size, which line information records.
    Date,
    /// Only whether a file or a directory is there, as for a link's target.
    Presence,
    /// Where links lead. gcc reports system headers by their real path.
    RealPath,
    /// Which of the part's names a directory holds.
    NamedEntries,
    /// Which of clang's configuration files a directory holds.
    ConfigEntries,
    AllEntries,
}

impl Aspect {
    /// The stamp that can vouch for the value. A real path changes with the directories above.
    fn voucher(self, stamp: Stamp, moment: Moment) -> Option<Stamp> {
        stamp
            .if_settled_by(moment)
            .filter(|_| self != Self::RealPath)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Fact {
    #[serde(with = "path_bytes")]
    path: PathBuf,
    aspect: Aspect,
    /// A short cut: while this stamp holds, so does the value.
    stamp: Option<Stamp>,
    /// `None` where nothing was found.
    value: Option<Digest>,
}

/// File names in lower case, so that a file system which ignores case hides nothing. They are
/// kept as one text because most manifests are checked without a look at them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Names {
    text: String,
    #[serde(skip)]
    set: OnceLock<HashSet<String>>,
}

impl Names {
    pub fn new<'a>(names: impl IntoIterator<Item = &'a OsStr>) -> Self {
        let mut folded: Vec<String> = names.into_iter().map(fold).collect();
        folded.sort_unstable();
        folded.dedup();
        Self {
            text: folded.join("/"),
            set: OnceLock::new(),
        }
    }

    fn contains(&self, name: &OsStr) -> bool {
        let set = self
            .set
            .get_or_init(|| self.text.split('/').map(str::to_owned).collect());
        set.contains(fold(name).trim_end_matches(GCC_PCH))
    }
}

fn fold(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase()
}

/// gcc reads `x.h.gch` in place of `x.h`.
pub const GCC_PCH: &str = ".gch";

/// The entries of a directory that an aspect is about, sorted.
fn entries(
    files: &Files,
    dir: &Path,
    stamp: Stamp,
    aspect: Aspect,
    names: &Names,
) -> Option<Vec<(OsString, FileType)>> {
    let counts = |name: &OsStr| match aspect {
        Aspect::NamedEntries => names.contains(name),
        Aspect::ConfigEntries => name.as_bytes().ends_with(b".cfg"),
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
pub struct Entry {
    pub path: PathBuf,
    pub is_link: bool,
    /// `None` for a link to nowhere.
    pub is_dir: Option<bool>,
}

fn resolve(files: &Files, dir: &Path, entries: Vec<(OsString, FileType)>) -> Vec<Entry> {
    let resolve = |(name, kind): (OsString, FileType)| {
        let path = dir.join(name);
        let is_link = kind.is_symlink();
        let target = if is_link {
            files.status(&path).map(|status| status.kind)
        } else {
            Some(kind)
        };
        Entry {
            path,
            is_link,
            is_dir: target.map(|kind| kind.is_dir()),
        }
    };
    entries.into_iter().map(resolve).collect()
}

fn digest_of_entries(entries: &[Entry]) -> Digest {
    let mut hasher = blake3::Hasher::new();
    for entry in entries {
        hasher.update(entry.path.as_os_str().as_bytes());
        hasher.update(&[0, entry.is_dir.map_or(2, u8::from)]);
    }
    hasher.finalize().into()
}

/// A value, with the entries that it was made from.
fn observe(
    files: &Files,
    path: &Path,
    status: Status,
    aspect: Aspect,
    names: &Names,
) -> Option<(Digest, Vec<Entry>)> {
    let value = match aspect {
        Aspect::Content => files.digest(path, status)?,
        Aspect::Presence => Digest::of(&[status.kind.is_dir().into()]),
        Aspect::RealPath => Digest::of(files.real_path(path)?.as_os_str().as_bytes()),
        Aspect::Date => {
            Digest::of(&postcard::to_stdvec(&(status.stamp.modified, status.stamp.size)).ok()?)
        }
        Aspect::NamedEntries | Aspect::ConfigEntries | Aspect::AllEntries => {
            let entries = resolve(
                files,
                path,
                entries(files, path, status.stamp, aspect, names)?,
            );
            return Some((digest_of_entries(&entries), entries));
        }
    };
    Some((value, Vec::new()))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Tool,
    Source,
}

/// Facts that were gathered together.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Part {
    role: Role,
    names: Names,
    facts: Vec<Fact>,
    twins: Vec<Twins>,
}

impl Part {
    /// The same facts, if they have held since `started`.
    pub fn confirm(&self, files: &Files, started: Moment) -> Result<Self, Uncacheable> {
        let mut recorder = Recorder::new(files, started, self.role, self.names.clone());
        for fact in &self.facts {
            let stamp = files.status(&fact.path).map(|status| status.stamp);
            if stamp == fact.stamp && stamp.is_some_and(|stamp| stamp.settled_by(started)) {
                recorder.check_way(&fact.path)?;
                recorder.part.facts.push(fact.clone());
                continue;
            }
            recorder.watch(&fact.path, fact.aspect)?;
            if recorder
                .part
                .facts
                .last()
                .is_none_or(|now| now.value != fact.value)
            {
                return Err(Uncacheable::TooNew(fact.path.clone()));
            }
        }
        if let Some(path) = self.parted_twin(files) {
            return Err(Uncacheable::TooNew(path));
        }
        recorder.part.twins.clone_from(&self.twins);
        Ok(recorder.finish())
    }

    fn parted_twin(&self, files: &Files) -> Option<PathBuf> {
        let twins = self
            .twins
            .iter()
            .find(|twins| !twins.are_as_they_were(files))?;
        twins.paths.last().map(PathBuf::from)
    }

    /// Returns how many files had to be read, and renews their stamps.
    fn check(&mut self, files: &Files) -> Result<usize, Miss> {
        let now = Moment::now();
        let mut reread = 0;
        for fact in &mut self.facts {
            let status = files.first_status(fact.path.as_os_str());
            if fact.stamp.is_some() && fact.stamp == status.map(|status| status.stamp) {
                continue;
            }
            let seen = status
                .and_then(|status| observe(files, &fact.path, status, fact.aspect, &self.names));
            if fact.value != seen.as_ref().map(|(value, _)| *value) {
                let path = fact.path.clone();
                return Err(match (self.role, fact.aspect) {
                    (Role::Tool, _) => Miss::ToolChanged(path),
                    (Role::Source, Aspect::Content | Aspect::Date) => Miss::FileChanged(path),
                    (Role::Source, _) => Miss::SearchChanged(path),
                });
            }
            if let Some(status) = status.filter(|_| seen.is_some()) {
                fact.stamp = fact.aspect.voucher(status.stamp, now);
                reread += usize::from(fact.aspect == Aspect::Content && fact.stamp.is_some());
            }
        }
        self.parted_twin(files)
            .map_or(Ok(reread), |path| Err(Miss::FileChanged(path)))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Manifest(pub Vec<Part>);

impl Manifest {
    /// Whether every fact still holds. If so, how many files had a new stamp on the same content.
    pub fn check(&mut self, files: &Files) -> Result<usize, Miss> {
        self.0.iter_mut().map(|part| part.check(files)).sum()
    }
}

/// Gathers facts after a step, and refuses any that may not have held while it ran.
pub struct Recorder<'a> {
    files: &'a Files,
    started: Moment,
    part: Part,
    ways: Ways<'a>,
}

impl<'a> Recorder<'a> {
    pub fn new(files: &'a Files, started: Moment, role: Role, names: Names) -> Self {
        let part = Part {
            role,
            names,
            facts: Vec::new(),
            twins: Vec::new(),
        };
        Self {
            files,
            started,
            part,
            ways: Ways::new(&files.before, started),
        }
    }

    fn check_way(&mut self, path: &Path) -> Result<(), Uncacheable> {
        let held = self.ways.held(&self.files.absolute(path));
        held.then_some(())
            .ok_or_else(|| Uncacheable::TooNew(path.to_owned()))
    }

    /// Records how these equal files, which are recorded already, are related.
    pub fn watch_twins(&mut self, paths: &[PathBuf]) {
        let paths = paths.iter().map(OsString::from).collect();
        self.part.twins.push(Twins::new(paths, self.files));
    }

    /// Refuses a directory that may have lost an entry since the step started. A header that is
    /// gone would be missed in any case, but one that `__has_include` found leaves no other trace.
    pub fn check_for_losses(&self, dir: &Path, is_probed: bool) -> Result<(), Uncacheable> {
        let stamp = self.files.status(dir).map(|status| status.stamp);
        if stamp.is_some_and(|stamp| stamp.untouched_since(self.started)) {
            return Ok(());
        }
        let is_gone = |name: &OsString| {
            self.files
                .absolute(&dir.join(name))
                .symlink_metadata()
                .is_err()
        };
        let may_have_lost = match self.files.before.listing(&self.files.absolute(dir)) {
            Some(before) => before
                .iter()
                .any(|(name, _)| self.part.names.contains(name) && is_gone(name)),
            None => is_probed && stamp.is_some(),
        };
        (!may_have_lost)
            .then_some(())
            .ok_or_else(|| Uncacheable::TooNew(dir.to_owned()))
    }

    /// Records a file that the step has read.
    pub fn require(&mut self, path: &Path) -> Result<(), Uncacheable> {
        let status = self
            .files
            .status(path)
            .ok_or_else(|| Uncacheable::TooNew(path.to_owned()))?;
        self.record(path, status, Aspect::Content).map(drop)
    }

    /// Records a path, or that nothing is there. Returns a directory's entries that count.
    pub fn watch(&mut self, path: &Path, aspect: Aspect) -> Result<Vec<Entry>, Uncacheable> {
        let is_listed = matches!(
            aspect,
            Aspect::NamedEntries | Aspect::ConfigEntries | Aspect::AllEntries
        );
        match self
            .files
            .status(path)
            .filter(|status| status.kind.is_dir() || !is_listed)
        {
            Some(status) => self.record(path, status, aspect),
            None => {
                self.check_way(path)?;
                self.part.facts.push(Fact {
                    path: path.to_owned(),
                    aspect,
                    stamp: None,
                    value: None,
                });
                Ok(Vec::new())
            }
        }
    }

    fn record(
        &mut self,
        path: &Path,
        status: Status,
        aspect: Aspect,
    ) -> Result<Vec<Entry>, Uncacheable> {
        let seen = observe(self.files, path, status, aspect, &self.part.names);
        self.check_way(path)?;
        let entries = seen.as_ref().map_or(&[][..], |(_, entries)| entries);
        if !self.held_throughout(status, entries) {
            return Err(Uncacheable::TooNew(path.to_owned()));
        }
        let (value, entries) = seen.ok_or_else(|| Uncacheable::SpecialInput(path.to_owned()))?;
        let stamp = aspect.voucher(status.stamp, self.started);
        self.part.facts.push(Fact {
            path: path.to_owned(),
            aspect,
            stamp,
            value: Some(value),
        });
        Ok(entries)
    }

    /// Builds write into the directories that they search, so a directory may change as long as
    /// the entries that count were there before. Its subdirectories answer for themselves.
    fn held_throughout(&self, Status { stamp, kind }: Status, entries: &[Entry]) -> bool {
        let was_there = |entry: &Entry| {
            let meta = self.files.absolute(&entry.path).symlink_metadata();
            (entry.is_dir == Some(true) && !entry.is_link)
                || meta.is_ok_and(|meta| Stamp::of(&meta).settled_by(self.started))
        };
        stamp.settled_by(self.started)
            || (kind.is_dir() && !stamp.moved_since(self.started) && entries.iter().all(was_there))
    }

    pub fn finish(self) -> Part {
        self.part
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
