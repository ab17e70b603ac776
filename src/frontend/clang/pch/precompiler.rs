//! The state of a running `precompile` step. The other files here use it to name scratch files and
//! to run clang with the flags of the pass.

use std::cell::Cell;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::layer::Layers;
use super::macros::Macro;
use super::pragmas::closing_text;
use super::recipe::Recipe;
use super::run::{Statement, include_own, own_name, stand_in, text_of};
use super::search::HeaderPlaces;
use crate::frontend::pch_files::PchFiles;
use crate::inputs::{Files, InputContext, ToolCall, ToolIdentity};
use crate::plan::{Arg, File, StepKind};
use crate::run::{Outcome, Runner, Task};
use crate::store::CacheDir;

/// The `precompile` step of one pass of clang, while it runs.
pub struct Precompiler<'a> {
    pub inputs: &'a InputContext<'a>,
    /// The pass that the headers are for.
    pub call: &'a ToolCall<'a>,
    pub recipe: Recipe<'a>,
    pub identity: ToolIdentity,
    /// Where the layers lie.
    pub dir: PathBuf,
    pub task: &'a Task,
    pub runner: &'a dyn Runner,
    /// How many scratch files it has named.
    pub named: Cell<usize>,
}

impl Precompiler<'_> {
    pub fn files(&self) -> &Files {
        &self.inputs.files
    }

    /// Runs clang as a step of its own, with the flags that the pass shares, `macros` and `rest`.
    pub fn run_clang(
        &self,
        kind: StepKind,
        macros: &[Macro],
        rest: impl IntoIterator<Item = Arg>,
    ) -> Outcome {
        self.runner
            .run(&self.task.child(self.recipe.step(kind, macros, rest)))
    }

    /// A scratch file that no other step uses, and its path.
    pub fn new_file(&self) -> (File, PathBuf) {
        let number = self.named.replace(self.named.get() + 1);
        let file = File::internal(format!("pch-{}-{number}", self.task.id).as_ref());
        let path = file.path(self.inputs.scratch);
        (file, path)
    }

    pub fn places(&self, layers: &Layers) -> HeaderPlaces<'_> {
        HeaderPlaces {
            files: self.files(),
            call: self.call,
            search_path: &self.identity.search_path,
            own_dir: &self.dir,
            clang: layers.clang(),
        }
    }

    /// The headers that `layers` hold, without the stand-ins.
    pub fn real_headers<'l>(&self, layers: &'l Layers) -> impl Iterator<Item = &'l Path> {
        layers.headers().filter(|path| !path.starts_with(&self.dir))
    }

    /// Whether clang may break long messages into lines.
    pub fn wraps_messages(&self) -> bool {
        self.inputs.limits_columns || self.recipe.limits_columns()
    }

    /// The flags that load `layers`.
    pub fn loading(&self, layers: &Layers) -> Vec<OsString> {
        let words = |file| {
            [
                "-Xclang".into(),
                "-include-pch".into(),
                "-Xclang".into(),
                PchFiles(self.inputs).path(file).into(),
            ]
        };
        layers.file().into_iter().flat_map(words).collect()
    }

    /// The flags with which the headers of `layers` keep their names.
    pub fn restoring_names(&self, layers: &Layers) -> Vec<OsString> {
        self.recipe.name_flags().restoring(layers.renamed())
    }

    /// The file that a layer is built from. clang wants to find it whenever the layer is used.
    pub fn layer_text(&self, below: &Layers, statements: &[Statement]) -> io::Result<PathBuf> {
        let closing = closing_text().into_bytes();
        self.own_header(&closing)?;
        let text = [
            below.reopening().as_bytes(),
            &text_of(statements),
            &include_own(&closing),
        ]
        .concat();
        self.text_for(statements, &text)
    }

    /// A header of cudrive's own with a `text` that holds `statements`, and the stand-ins that those include.
    pub fn text_for(&self, statements: &[Statement], text: &[u8]) -> io::Result<PathBuf> {
        let deepest = statements
            .last()
            .map_or(0, |last| last.holder.descent().len());
        for depth in 1..=deepest {
            self.own_header(&stand_in(depth))?;
        }
        self.own_header(text)
    }

    /// A header of cudrive's own beside the layers, which is named after its text.
    pub fn own_header(&self, text: &[u8]) -> io::Result<PathBuf> {
        let path = self.dir.join(own_name(text));
        if !(CacheDir::mark_used(&path) && std::fs::read(&path)? == text) {
            self.inputs
                .cache_dir
                .create(&path, |file| file.write_all(text))?;
        }
        Ok(path)
    }
}
