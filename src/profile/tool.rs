//! The tools among which a build's time is divided.

/// What does a step's work. Several kinds of step may share one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    Preprocessor,
    Cudafe,
    Cicc,
    ClangDevice,
    ClangHost,
    Ptxas,
    HostCompiler,
    PrecompiledHeaders,
    Fatbinary,
    Linkers,
    Cudrive,
    /// A tool that cudrive does not know, or a kind of step that a later release has added.
    Other,
}

impl Tool {
    /// The tool for an event's `cat`. A trace outlives a release, so this goes by the name.
    pub(super) fn of(kind: &str) -> Self {
        match kind {
            "preprocess" => Self::Preprocessor,
            "cudafe" => Self::Cudafe,
            "cicc" => Self::Cicc,
            "clang-device" => Self::ClangDevice,
            "clang-host" => Self::ClangHost,
            "ptxas" => Self::Ptxas,
            "host-compile" => Self::HostCompiler,
            "precompile" | "pch-trial" | "pch-build" => Self::PrecompiledHeaders,
            "fatbinary" => Self::Fatbinary,
            "nvlink" | "link" | "archive" => Self::Linkers,
            "stdin" | "module-id" | "base-dir" | "depfile" | "rewrite" | "publish" | "run"
            | "identify" | "probe" => Self::Cudrive,
            _ => Self::Other,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Preprocessor => "preprocessor",
            Self::Cudafe => "cudafe++",
            Self::Cicc => "cicc",
            Self::ClangDevice => "clang, device",
            Self::ClangHost => "clang, host",
            Self::Ptxas => "ptxas",
            Self::HostCompiler => "host compiler",
            Self::PrecompiledHeaders => "precompiling",
            Self::Fatbinary => "fatbinary",
            Self::Linkers => "linking",
            Self::Cudrive => "cudrive",
            Self::Other => "other tools",
        }
    }

    pub fn writes_ptx(self) -> bool {
        matches!(self, Self::Cicc | Self::ClangDevice)
    }
}
