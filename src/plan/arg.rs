//! Arguments that tell text from files, so that no key or snapshot holds a random name.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::file::File;
use super::path::RootedPath;
use crate::flags::{FlagList, Tool};
use crate::text::os_text;

/// A name for the scratch directory that is the same in every run. The tool gets the directory as
/// its standard input.
pub const STEADY_DIR: &str = "/proc/self/fd/0";

/// A part of a word.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Piece {
    Text(#[serde(serialize_with = "os_text")] OsString),
    /// The file's path.
    File(File),
    /// A directory, or a path that is none of the step's files, such as the value of `-I`.
    Path(RootedPath),
    /// The scratch directory's path.
    ScratchDir,
    /// A scratch file's name below [`STEADY_DIR`], for a tool that records the path.
    SteadyPath(#[serde(serialize_with = "os_text")] PathBuf),
    /// A source's absolute path, with links resolved.
    Location(#[serde(serialize_with = "os_text")] PathBuf),
}

/// One word of a command line.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Arg(pub Vec<Piece>);

impl Arg {
    pub fn text(text: impl Into<OsString>) -> Self {
        Self(vec![Piece::Text(text.into())])
    }

    pub fn file(file: File) -> Self {
        Self(vec![Piece::File(file)])
    }

    /// `--flag=` glued to a piece.
    pub fn glued(prefix: impl Into<OsString>, piece: Piece) -> Self {
        Self(vec![Piece::Text(prefix.into()), piece])
    }

    /// The word, if it is nothing but text.
    pub fn as_text(&self) -> Option<&OsStr> {
        match self.0.as_slice() {
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// The word, unless it differs from run to run or from checkout to checkout.
    pub fn fixed_text(&self) -> Option<OsString> {
        let is_fixed = |piece: &Piece| match piece {
            Piece::Text(_) => true,
            Piece::File(File { path, .. }) | Piece::Path(path) => path.outside_scratch().is_some(),
            Piece::ScratchDir | Piece::SteadyPath(_) | Piece::Location(_) => false,
        };
        (self.0.iter().all(is_fixed)).then(|| self.show(Path::new("")))
    }

    /// The text that the word starts with, such as the flag that a file is glued to.
    pub fn leading_text(&self) -> &[u8] {
        match self.0.first() {
            Some(Piece::Text(text)) => text.as_bytes(),
            _ => b"",
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::File(file) => Some(file),
            _ => None,
        })
    }

    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut File> {
        self.0.iter_mut().filter_map(|piece| match piece {
            Piece::File(file) => Some(file),
            _ => None,
        })
    }

    /// The word for a reader: the scratch directory is `scratch`.
    pub fn show(&self, scratch: &Path) -> OsString {
        let mut word = OsString::new();
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => word.push(text),
                Piece::File(file) => word.push(file.path(scratch)),
                Piece::Path(path) => word.push(path.resolve(scratch)),
                Piece::ScratchDir => word.push(scratch),
                Piece::SteadyPath(name) => {
                    word.push(Path::new(STEADY_DIR).join(name).components().as_path())
                }
                Piece::Location(path) => word.push(path),
            }
        }
        word
    }
}

/// The flags among a tool's arguments. Each flag's span is its place in `args`.
pub fn parse_flags(tool: Tool, args: &[Arg]) -> FlagList {
    FlagList::parse(tool, args.iter().map(|arg| arg.show(Path::new("/scratch"))))
}
