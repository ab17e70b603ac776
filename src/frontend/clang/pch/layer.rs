//! Layers, each of which is one precompiled header.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::macros::{Macro, MacroUse};
use crate::inputs::{DependencyGroup, Record};
use crate::store::{Digest, Slot};

/// What is stored about a layer.
#[derive(Serialize, Deserialize)]
pub struct StoredLayer {
    /// The digest of its file. `None` if it must not be used, which is worth remembering too.
    pub file: Option<Digest>,
    /// The macro flags that it and the layers below were built with, and those that they ignore.
    pub macros: MacroUse,
    /// The headers that it adds, in the order of their first inclusion.
    pub headers: Vec<OsString>,
    /// The pragmas that must follow it, for the diagnostic pushes that its headers leave open.
    pub reopening: String,
}

/// A layer that this compile has found or built.
pub struct Layer {
    pub record: Record<StoredLayer>,
    pub slot: Slot,
    /// The names that it includes.
    pub names: Vec<PathBuf>,
    /// Whether this compile has built it.
    pub is_new: bool,
}

/// A stack of layers, lowest first.
#[derive(Default)]
pub struct Layers(pub Vec<Layer>);

impl Layers {
    pub fn headers(&self) -> impl Iterator<Item = &Path> {
        self.0
            .iter()
            .flat_map(|layer| &layer.record.value.headers)
            .map(Path::new)
    }

    /// What the layers depend on, other than the compiler.
    pub fn dependencies(&self) -> impl Iterator<Item = &DependencyGroup> {
        self.0
            .iter()
            .filter_map(|layer| layer.record.manifest.0.first())
    }

    pub fn file(&self) -> Option<Digest> {
        self.0.last()?.record.value.file
    }

    pub fn used_macros(&self) -> &[Macro] {
        let top = self.0.last();
        top.map_or(&[], |layer| &layer.record.value.macros.used)
    }

    pub fn reopening(&self) -> &str {
        self.0.last().map_or("", |top| &top.record.value.reopening)
    }

    /// How many of the source's leading includes they hold.
    pub fn covered(&self) -> usize {
        self.0.iter().map(|layer| layer.names.len()).sum()
    }

    /// Puts a layer on top if it is fit for use, and says whether it is.
    pub fn stack(&mut self, layer: Option<Layer>) -> bool {
        let layer = layer.filter(|layer| layer.record.value.file.is_some());
        layer.map(|layer| self.0.push(layer)).is_some()
    }

    /// The files that a compile would have listed without these layers. With them, clang lists
    /// theirs before `main`, and in an order of its own.
    pub fn as_if_parsed(&self, mut listed: Vec<PathBuf>, main: &Path) -> Option<Vec<PathBuf>> {
        let is_main = |path: &PathBuf| path == main || Path::new(".").join(path) == main;
        let mut own = listed
            .split_off(listed.iter().position(is_main)?)
            .into_iter();
        let first = own.next();
        let mut seen = HashSet::new();
        let all = first
            .into_iter()
            .chain(self.headers().map(Path::to_owned))
            .chain(own);
        Some(
            all.filter(|path| seen.insert(path.as_os_str().to_owned()))
                .collect(),
        )
    }
}
