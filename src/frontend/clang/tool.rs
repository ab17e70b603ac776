//! Builds a step that runs a tool.

use std::ffi::OsString;
use std::path::Path;

use super::echo;
use crate::cuda::Target;
use crate::plan::{Action, Arg, Command, File, Piece, Step, StepKind};

/// A command under construction, which notes each file as it is named.
pub struct Tool {
    kind: StepKind,
    pub target: Option<Target>,
    /// Public for the files that no word names as a path.
    pub inputs: Vec<File>,
    outputs: Vec<File>,
    command: Command,
}

impl Tool {
    pub fn new(kind: StepKind, program: &Path) -> Self {
        Self {
            kind,
            target: None,
            inputs: Vec::new(),
            outputs: Vec::new(),
            command: Command::new(program, Vec::new()),
        }
    }

    pub fn words(&mut self, words: impl IntoIterator<Item = impl Into<OsString>>) -> &mut Self {
        self.command.args.extend(words.into_iter().map(Arg::text));
        self
    }

    pub fn arg(&mut self, arg: Arg) -> &mut Self {
        self.command.args.push(arg);
        self
    }

    /// A word that is `prefix` and then a file that the tool reads.
    pub fn reads(&mut self, prefix: &str, file: &File) -> &mut Self {
        self.inputs.push(file.clone());
        self.arg(Self::naming(prefix, file))
    }

    /// A word that is `prefix` and then a file that the tool writes.
    pub fn writes(&mut self, prefix: &str, file: &File) -> &mut Self {
        self.outputs.push(file.clone());
        self.arg(Self::naming(prefix, file))
    }

    pub fn output(&mut self, file: &File) -> &mut Self {
        self.words(["-o"]).writes("", file)
    }

    fn naming(prefix: &str, file: &File) -> Arg {
        match prefix {
            "" => Arg::file(file.clone()),
            _ => Arg::glued(prefix, Piece::File(file.clone())),
        }
    }

    pub fn finish(self, source: Option<&Path>) -> Step {
        Step {
            echo: vec![echo::line(&self.command)],
            inputs: self.inputs,
            outputs: self.outputs,
            target: self.target,
            source: source.map(Path::to_owned),
            ..Step::new(self.kind, Action::Spawn(self.command))
        }
    }
}
