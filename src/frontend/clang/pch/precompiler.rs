//! The state of a running `precompile` step. The other files here use it to name scratch files and
//! to run clang with the flags of the pass.

use std::cell::Cell;
use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::layer::Layers;
use super::macros::Macro;
use super::pragmas::closing_text;
use super::recipe::Recipe;
use crate::inputs::{Files, InputContext, ToolCall, ToolIdentity};
use crate::plan::{Arg, File, StepKind};
use crate::run::{Outcome, Runner, Task};
use crate::store::{CacheDir, Digest};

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

    /// Where the layer with this digest lies.
    pub fn path(&self, file: Digest) -> PathBuf {
        self.dir.join(format!("{file}.pch"))
    }

    /// The flags that load `layers`.
    pub fn loading(&self, layers: &Layers) -> Vec<OsString> {
        let words = |file| {
            [
                "-Xclang".into(),
                "-include-pch".into(),
                "-Xclang".into(),
                self.path(file).into(),
            ]
        };
        layers.file().into_iter().flat_map(words).collect()
    }

    /// The file that a layer is compiled from. clang wants to find it whenever the layer is used.
    pub fn prefix_header(&self, below: &Layers, names: &[PathBuf]) -> io::Result<PathBuf> {
        let closing = self.own_header(closing_text().as_bytes())?;
        let last_line = format!(
            "#include \"{}\"\n",
            closing.file_name().unwrap_or_default().display()
        );
        self.own_header(
            &[
                below.reopening().as_bytes(),
                &include_lines(names),
                last_line.as_bytes(),
            ]
            .concat(),
        )
    }

    /// A header of cudrive's own beside the layers, which is named after its text.
    pub fn own_header(&self, text: &[u8]) -> io::Result<PathBuf> {
        let path = self.dir.join(format!("{}.h", Digest::of(text)));
        if !(CacheDir::mark_used(&path) && std::fs::read(&path)? == text) {
            self.inputs
                .cache_dir
                .create(&path, |file| file.write_all(text))?;
        }
        Ok(path)
    }
}

/// The text that includes `names`.
pub fn include_lines(names: &[PathBuf]) -> Vec<u8> {
    let line = |name: &PathBuf| [b"#include <", name.as_os_str().as_bytes(), b">\n"].concat();
    names.iter().flat_map(line).collect()
}
