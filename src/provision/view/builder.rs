//! Collects the entries of a view.

use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::tree::{Tree, TreeEntry};
use crate::system::files;
use crate::toolchain::Machine;

/// The entries of a view so far. The first entry of a name wins, as on a search path.
pub struct ViewBuilder<'a> {
    machine: &'a Machine<'a>,
    tree: Tree,
}

impl<'a> ViewBuilder<'a> {
    pub fn new(machine: &'a Machine<'a>) -> Self {
        Self {
            machine,
            tree: Tree::new(),
        }
    }

    /// Whether `path` is an entry, a directory of entries, or below a link.
    pub fn has(&self, path: &Path) -> bool {
        let mut from_here = (self.tree).range::<Path, _>((Bound::Included(path), Bound::Unbounded));
        from_here
            .next()
            .is_some_and(|(next, _)| next.starts_with(path))
            || path
                .ancestors()
                .skip(1)
                .any(|dir| self.tree.contains_key(dir))
    }

    /// Adds an entry, unless its place is taken. One below a link would be written into the toolkit.
    pub fn add(&mut self, path: impl Into<PathBuf>, entry: TreeEntry) {
        let path = path.into();
        if !self.has(&path) {
            self.tree.insert(path, entry);
        }
    }

    /// Links to `target` if it exists.
    pub fn link(&mut self, path: impl Into<PathBuf>, target: &Path) {
        let root = &self.machine.root;
        if let Some(target) = root.file(target).or_else(|| root.dir(target)) {
            self.add(path, TreeEntry::Link(target));
        }
    }

    /// Links to each `wanted` entry of the directory `source`, under its own name in `dir`.
    pub fn link_children(
        &mut self,
        dir: impl AsRef<Path>,
        source: &Path,
        wanted: impl Fn(&str) -> bool,
    ) {
        if let Some(source) = self.machine.root.dir(source) {
            for child in files::children_where(&source, wanted) {
                self.link(dir.as_ref().join(files::name(&child)), &child);
            }
        }
    }

    /// What the link at `path` leads to.
    pub fn target(&self, path: &Path) -> Option<PathBuf> {
        match self.tree.get(path)? {
            TreeEntry::Link(target) => Some(target.clone()),
            _ => None,
        }
    }

    pub fn into_tree(self) -> Tree {
        self.tree
    }
}
