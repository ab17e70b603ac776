//! The files that a call takes in.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// What an input holds, by its suffix or by `-x`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputKind {
    /// `.cu`, `.cup`.
    Cuda,
    /// `.c`, `.i`.
    C,
    /// `.cc`, `.cpp`, `.cxx`, `.ii`.
    Cxx,
    Assembly,
    /// Objects and libraries.
    Linkable,
    Ptx,
    /// `.cubin`, `.fatbin`, `.ltoir`.
    DeviceImage,
    /// nvcc refuses these.
    Unknown,
}

/// One input of a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Input<'a> {
    /// `-` is standard input.
    pub path: &'a Path,
    pub kind: InputKind,
}

impl Input<'_> {
    /// Whether it has its language's suffix for text that is not preprocessed again.
    pub fn is_preprocessed(self) -> bool {
        let suffix = self.path.extension().unwrap_or_default();
        matches!(
            (self.kind, suffix.as_bytes()),
            (InputKind::Assembly, b"s") | (InputKind::C, b"i") | (InputKind::Cxx, b"ii")
        )
    }
}

impl InputKind {
    pub fn is_source(self) -> bool {
        matches!(self, Self::Cuda | Self::C | Self::Cxx | Self::Assembly)
    }

    /// `language` is the value of `-x`, which covers every input, earlier ones and objects too.
    pub(super) fn of(path: &Path, language: Option<&OsStr>) -> Self {
        match language.or(path.extension()).unwrap_or_default().as_bytes() {
            b"cu" | b"cup" => Self::Cuda,
            b"c" | b"i" => Self::C,
            b"c++" if language.is_some() => Self::Cxx,
            b"cc" | b"cpp" | b"cxx" | b"ii" => Self::Cxx,
            b"s" | b"S" => Self::Assembly,
            b"o" | b"obj" | b"a" | b"lib" | b"so" | b"res" => Self::Linkable,
            b"ptx" => Self::Ptx,
            b"cubin" | b"fatbin" | b"ltoir" => Self::DeviceImage,
            _ => Self::Unknown,
        }
    }
}
