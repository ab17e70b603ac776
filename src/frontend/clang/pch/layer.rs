//! Layers, each of which is one precompiled header.

use std::collections::HashSet;
use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::macros::{Macro, MacroUse};
use super::reasons::Unfit;
use super::spelling::{Renamed, as_listed, as_spelt};
use crate::inputs::{DependencyGroup, Manifest, Record};
use crate::store::{Digest, Slot};

/// What is stored about the layer of some statements.
#[derive(Serialize, Deserialize)]
pub struct StoredLayer {
    /// The macro flags that it and the layers below were built with, and those that they ignore.
    pub macros: MacroUse,
    pub content: Result<Content, Refusal>,
}

/// A layer that can be used.
#[derive(Clone, Serialize, Deserialize)]
pub struct Content {
    /// The digest of its file.
    pub file: Digest,
    /// The major version of the clang that built it, or 0.
    pub clang: u64,
    /// The headers that it adds, as a Make rule would list them.
    pub headers: Vec<OsString>,
    pub renamed: Vec<Renamed>,
    /// The headers that have been read more than once up to its end.
    pub reread: Vec<OsString>,
    /// The pragmas that must follow it, for the diagnostic pushes that its headers leave open.
    pub reopening: String,
    /// What clang printed as it built the layer, and for which kind of terminal.
    pub messages: Vec<u8>,
    pub terminal: Digest,
    /// Whether it or a layer below has definitions, whose code a further layer could change.
    pub has_definitions: bool,
}

/// The finding that some statements get no layer, which is worth remembering too.
#[derive(Clone, Serialize, Deserialize)]
pub struct Refusal {
    pub why: Unfit,
    /// How many of the statements may be tried in their place.
    pub fewer: usize,
}

/// A layer that this compile has found or built.
pub struct Layer {
    pub content: Content,
    pub macros: MacroUse,
    pub manifest: Manifest,
    /// Where its record is. `None` while it is being checked.
    pub slot: Option<Slot>,
    /// The statements of the run that it holds.
    pub statements: Range<usize>,
    /// The file that it is built from.
    pub text: PathBuf,
    /// Whether this compile has built it.
    pub is_new: bool,
}

impl Layer {
    pub fn record(&self) -> Record<StoredLayer> {
        let value = StoredLayer {
            macros: self.macros.clone(),
            content: Ok(self.content.clone()),
        };
        Record {
            manifest: self.manifest.clone(),
            value,
        }
    }
}

/// A stack of layers, lowest first.
#[derive(Clone, Default)]
pub struct Layers(pub Vec<Arc<Layer>>);

impl Layers {
    pub fn with(&self, layer: Arc<Layer>) -> Self {
        Self(self.0.iter().cloned().chain([layer]).collect())
    }

    pub fn top(&self) -> Option<&Content> {
        self.0.last().map(|layer| &layer.content)
    }

    pub fn headers(&self) -> impl Iterator<Item = &Path> {
        self.0
            .iter()
            .flat_map(|layer| &layer.content.headers)
            .map(Path::new)
    }

    pub fn renamed(&self) -> impl Iterator<Item = &Renamed> {
        self.0.iter().flat_map(|layer| &layer.content.renamed)
    }

    /// What the layers depend on, other than the compiler.
    pub fn dependencies(&self) -> impl Iterator<Item = &DependencyGroup> {
        self.0.iter().filter_map(|layer| layer.manifest.0.first())
    }

    pub fn file(&self) -> Option<Digest> {
        self.top().map(|top| top.file)
    }

    pub fn clang(&self) -> u64 {
        self.top().map_or(0, |top| top.clang)
    }

    pub fn used_macros(&self) -> &[Macro] {
        self.0.last().map_or(&[], |layer| &layer.macros.used)
    }

    pub fn reopening(&self) -> &str {
        self.top().map_or("", |top| &top.reopening)
    }

    /// How many statements of the run they hold.
    pub fn covered(&self) -> usize {
        self.0.last().map_or(0, |top| top.statements.end)
    }

    /// The files that clang has listed for a compile of `main` and that these layers do not hold.
    /// It lists those of the layers before `main`, and in an order of its own.
    pub fn beyond(&self, mut listed: Vec<PathBuf>, main: &Path) -> Option<Vec<PathBuf>> {
        let main = as_listed(main);
        let own = listed.split_off(1 + listed.iter().position(|path| *path == main)?);
        let mut seen: HashSet<OsString> = self.headers().map(OsString::from).collect();
        let spelt = own
            .iter()
            .map(|path| as_listed(&as_spelt(path.as_os_str().as_bytes())));
        Some(spelt.filter(|path| seen.insert(path.into())).collect())
    }
}
