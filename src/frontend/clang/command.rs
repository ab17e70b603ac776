//! Builds a step that runs a tool.

use std::ffi::OsString;
use std::path::Path;

use crate::cuda::Target;
use crate::plan::{Action, Arg, Command, File, Piece, Step, StepKind};
use crate::text::shell::quoted;

/// A command under construction, which notes each file that it names as an input or an output.
pub struct CommandBuilder {
    kind: StepKind,
    pub target: Option<Target>,
    /// The files that the tool reads. A caller adds those that no word names as a path.
    pub inputs: Vec<File>,
    outputs: Vec<File>,
    command: Command,
}

impl CommandBuilder {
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

    /// Adds a word that is `prefix` and then a file that the tool reads.
    pub fn reads(&mut self, prefix: &str, file: &File) -> &mut Self {
        self.inputs.push(file.clone());
        self.arg(Self::naming(prefix, file))
    }

    /// Adds a word that is `prefix` and then a file that the tool writes.
    pub fn writes(&mut self, prefix: &str, file: &File) -> &mut Self {
        self.outputs.push(file.clone());
        self.arg(Self::naming(prefix, file))
    }

    /// Adds `-o` and the file.
    pub fn output(&mut self, file: &File) -> &mut Self {
        self.words(["-o"]).writes("", file)
    }

    fn naming(prefix: &str, file: &File) -> Arg {
        match prefix {
            "" => Arg::file(file.clone()),
            _ => Arg::glued(prefix, Piece::File(file.clone())),
        }
    }

    /// The step that runs the command. `source` is the one that it works for, if there is just one.
    pub fn into_step(self, source: Option<&Path>) -> Step {
        Step {
            echo: vec![shell_line(&self.command)],
            inputs: self.inputs,
            outputs: self.outputs,
            target: self.target,
            source: source.map(Path::to_owned),
            ..Step::new(self.kind, Action::Spawn(self.command))
        }
    }
}

/// A command as a line for the shell, which is how `-v` shows it.
fn shell_line(command: &Command) -> Arg {
    let mut line = vec![Piece::Text(quoted(command.program.spelling()))];
    for arg in &command.args {
        line.push(Piece::Text(" ".into()));
        line.extend(arg.0.iter().map(|piece| match piece {
            Piece::Text(text) => Piece::Text(quoted(text)),
            Piece::File(file) if let Some(path) = file.outside_scratch() => {
                Piece::Text(quoted(path))
            }
            other => other.clone(),
        }));
    }
    Arg(line)
}
