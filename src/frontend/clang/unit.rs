//! One source, and the names of the files that are made from it.

use std::ffi::OsString;
use std::path::Path;

use super::words::suffixed;
use crate::args::{Input, InputKind};
use crate::plan::{Builtin, File, ScratchNames, Step};

/// An input that is compiled or assembled.
pub struct TranslationUnit<'a> {
    /// As the user spelt it.
    pub path: &'a Path,
    pub kind: InputKind,
    /// What tools read: the same file, or the copy of standard input.
    pub file: File,
    pub is_preprocessed: bool,
    /// The Make rules that its passes write, for those planned so far.
    pub make_rules: Vec<File>,
    /// What the names of its scratch files begin with.
    stem: OsString,
}

impl<'a> TranslationUnit<'a> {
    pub fn new(input: Input<'a>, names: &mut ScratchNames) -> Self {
        let mut unit = Self {
            path: input.path,
            kind: input.kind,
            file: File::workspace(input.path),
            is_preprocessed: input.is_preprocessed(),
            make_rules: Vec::new(),
            stem: names.stem(input.path),
        };
        if unit.is_stdin() {
            unit.file = unit.scratch(".source");
        }
        unit
    }

    pub fn is_stdin(&self) -> bool {
        self.path == "-"
    }

    /// The unit's scratch file that ends in `suffix`.
    pub fn scratch(&self, suffix: &str) -> File {
        File::scratch(suffixed(&self.stem, suffix))
    }

    pub fn module_id(&self) -> File {
        self.scratch(".module_id")
    }

    /// The fatbin that the host pass embeds, so that it need not wait for the real one.
    pub fn empty_fatbin(&self) -> File {
        self.scratch(".empty.fatbin")
    }

    /// A step of cudrive's own that works for this unit.
    pub fn builtin_step(&self, builtin: Builtin) -> Step {
        Step::builtin(builtin, Some(self.path))
    }
}
