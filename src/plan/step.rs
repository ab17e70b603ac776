//! One step: the same value is printed by `--plan`, hashed by the cache and spawned by the runner.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Arg, Builtin, File};
use crate::cuda::Target;
use crate::text::joined;

/// What a step does. Scheduling, caching and diagnosis each match on it exhaustively.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StepKind {
    /// Saves standard input, which several passes read.
    Stdin,
    /// The host compiler or clang with `-E`.
    Preprocess,
    ModuleId,
    Depfile,
    /// cudafe++, which splits off the host code.
    Cudafe,
    /// cicc: preprocessed source to PTX.
    Cicc,
    /// clang: source to PTX.
    ClangDevice,
    /// clang: the host side of a CUDA source.
    ClangHost,
    Ptxas,
    Fatbinary,
    /// The host compiler with `-c`.
    HostCompile,
    /// Puts the fatbin into a host object and settles its symbols.
    Rewrite,
    Nvlink,
    Link,
    Archive,
    /// Moves a finished file to where the user wants it.
    Publish,
    /// The program that `-run` starts.
    Run,
    /// A tool that cudrive has no table for. It runs alone, uncached, in its place in the order.
    Unknown,
}

impl StepKind {
    /// What does the work, as a message names it.
    pub fn tool(self) -> &'static str {
        match self {
            Self::Preprocess => "the preprocessor",
            Self::Cudafe => "cudafe++",
            Self::Cicc => "cicc",
            Self::ClangDevice | Self::ClangHost => "clang",
            Self::Ptxas => "ptxas",
            Self::Fatbinary => "fatbinary",
            Self::HostCompile => "the host compiler",
            Self::Nvlink => "nvlink",
            Self::Link => "the linker",
            Self::Archive => "ar",
            Self::Stdin | Self::ModuleId | Self::Depfile | Self::Rewrite | Self::Publish => {
                "cudrive"
            }
            Self::Run => "the program",
            Self::Unknown => "a tool",
        }
    }
}

impl fmt::Display for StepKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Variables set on top of the environment.
pub type Vars = Arc<Vec<(OsString, OsString)>>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    /// A path, or a name to look up on the step's `PATH`.
    pub program: PathBuf,
    pub args: Vec<Arg>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    Spawn(Command),
    /// A line for `sh -c`. Its text is script; its other pieces stand outside quotes, and reach the
    /// shell as data.
    Shell(Arg),
    Builtin(Builtin),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Step {
    pub kind: StepKind,
    pub action: Action,
    pub env: Vars,
    /// Every file read that the planner knows of, named by an argument or not (libdevice, a stub
    /// that is included). Headers are not among them.
    pub inputs: Vec<File>,
    /// Tools write scratch files, which a `Publish` step moves into place. A user's file is an
    /// output only where the tool must see its real name.
    pub outputs: Vec<File>,
    /// The source that this step works for, as the user spelt it.
    pub source: Option<PathBuf>,
    pub target: Option<Target>,
    /// The lines that `-v` prints for this step, without their `#$ `.
    pub echo: Vec<Arg>,
}

impl Step {
    pub fn new(kind: StepKind, action: Action) -> Self {
        Self {
            kind,
            action,
            env: Vars::default(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            source: None,
            target: None,
            echo: Vec::new(),
        }
    }

    /// Whether the user can see this step's effect. Such a step waits for all before it, so that a
    /// failed call leaves the files that nvcc would have left.
    pub fn is_ordered(&self) -> bool {
        matches!(self.kind, StepKind::Unknown | StepKind::Run)
            || self
                .outputs
                .iter()
                .any(|file| matches!(file, File::User(_)))
    }

    /// `ptxas k.cu sm_80`
    pub fn title(&self) -> String {
        let source = self.source.iter().map(|path| path.display().to_string());
        let target = self.target.iter().map(Target::to_string);
        joined(
            std::iter::once(self.kind.to_string())
                .chain(source)
                .chain(target),
            " ",
        )
    }
}
