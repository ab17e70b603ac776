//! Paths that say which directory they count from.

use std::ffi::{OsStr, OsString};
use std::hash::{Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::ser::SerializeStruct;

use crate::text::OsText;

/// The directory that a path counts from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Root {
    /// The user's project. Its paths stay as the user spelt them, relative or absolute.
    Workspace,
    Toolkit,
    View,
    /// The machine's own programs, such as the host compiler.
    System,
    /// The compile's private directory, whose name is known only when the plan runs.
    Scratch,
}

impl std::fmt::Display for Root {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The directories of the roots that have one.
#[derive(Debug, Clone, Default)]
pub struct Roots {
    pub toolkit: PathBuf,
    pub view: PathBuf,
}

impl Roots {
    /// Both, in the order in which a path is tried. Where one lies within the other, the inner one has it.
    pub fn inner_first(&self) -> [(Root, &Path); 2] {
        let mut dirs = [(Root::Toolkit, &*self.toolkit), (Root::View, &*self.view)];
        dirs.sort_by_key(|(_, dir)| std::cmp::Reverse(dir.as_os_str().len()));
        dirs
    }
}

/// A path, divided into its root's directory and the rest.
///
/// Two are equal if they name the same file in the same way, whichever root it was put under.
#[derive(Debug, Clone)]
pub struct RootedPath {
    root: Root,
    whole: PathBuf,
    /// How many leading bytes of `whole` are the root's directory.
    root_length: usize,
}

impl RootedPath {
    /// A path whose root has no directory of its own in a plan.
    fn plain(root: Root, whole: PathBuf) -> Self {
        Self {
            root,
            whole,
            root_length: 0,
        }
    }

    pub fn workspace(path: impl Into<PathBuf>) -> Self {
        Self::plain(Root::Workspace, path.into())
    }

    /// An absolute path, or the name of a program that is looked up on `PATH`.
    pub fn system(path: impl Into<PathBuf>) -> Self {
        Self::plain(Root::System, path.into())
    }

    pub fn scratch(name: impl Into<OsString>) -> Self {
        Self::plain(Root::Scratch, name.into().into())
    }

    /// `path` under `root`, whose directory is `dir`. `None` if it is not spelt from there.
    pub fn under(root: Root, dir: &Path, path: &Path) -> Option<Self> {
        let dir = dir.as_os_str().as_bytes();
        let rest = path.as_os_str().as_bytes().strip_prefix(dir)?;
        matches!(rest, [] | [b'/', ..]).then(|| Self {
            root,
            whole: path.to_owned(),
            root_length: dir.len(),
        })
    }

    pub fn root(&self) -> Root {
        self.root
    }

    /// The root's directory and what follows it. The first is empty but for the toolkit and the view.
    pub fn split(&self) -> (&OsStr, &OsStr) {
        let (dir, rest) = self.whole.as_os_str().as_bytes().split_at(self.root_length);
        (OsStr::from_bytes(dir), OsStr::from_bytes(rest))
    }

    /// The path, unless it lies in the scratch directory.
    pub fn outside_scratch(&self) -> Option<&Path> {
        (self.root != Root::Scratch).then_some(&self.whole)
    }

    /// The name within the scratch directory, if it lies there.
    pub fn scratch_name(&self) -> Option<&OsStr> {
        (self.root == Root::Scratch).then(|| self.whole.as_os_str())
    }

    /// The path as a tool gets it, where the scratch directory is `scratch`.
    pub fn resolve(&self, scratch: &Path) -> PathBuf {
        match self.root {
            Root::Scratch => scratch.join(&self.whole),
            _ => self.whole.clone(),
        }
    }

    /// The path as the plan spells it, which for a scratch file is its bare name.
    pub fn spelling(&self) -> &Path {
        &self.whole
    }

    fn identity(&self) -> (bool, &Path) {
        (self.root == Root::Scratch, &self.whole)
    }
}

impl PartialEq for RootedPath {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for RootedPath {}

impl Hash for RootedPath {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl Serialize for RootedPath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (dir, rest) = self.split();
        let below = rest.as_bytes().strip_prefix(b"/");
        let rest = below
            .filter(|_| !dir.is_empty())
            .map_or(rest, OsStr::from_bytes);
        let mut fields = serializer.serialize_struct("RootedPath", 2)?;
        fields.serialize_field("root", &self.root)?;
        fields.serialize_field("path", &OsText(rest))?;
        fields.end()
    }
}
