//! Sends what a step writes for the user through the scratch directory, so that it appears whole or not at all.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::arg::{Arg, Piece};
use super::builtin::Builtin;
use super::file::File;
use super::kind::StepKind;
use super::side_files::{needs_real_output, speaks_to_the_linker};
use super::step::{Action, Step};

/// Stages the outputs of one plan's steps.
pub struct Staging {
    /// Whether `--keep` is given, under which tools write where nvcc would have them write.
    keeps: bool,
    /// Whether the host compiler is a script or a launcher, which may add any flag: `-flto`, `--coverage`.
    wrapped_host: bool,
    /// How many outputs go through the scratch directory so far.
    staged: usize,
}

impl Staging {
    pub fn new(keeps: bool, wrapped_host: bool) -> Self {
        Self {
            keeps,
            wrapped_host,
            staged: 0,
        }
    }

    /// The step, and after it a `Publish` step for each output that now goes to a scratch file.
    /// `words` are its command's, and `taken` are the files that earlier steps write.
    pub fn stage(&mut self, mut step: Step, words: &[Arg], taken: &HashSet<File>) -> Vec<Step> {
        let mut texts = words.iter().filter_map(Arg::as_text);
        // A thin archive names its members from where it lies.
        let in_place = self.keeps
            || matches!(step.kind, StepKind::Archive | StepKind::Unknown)
            || (self.wrapped_host && matches!(step.kind, StepKind::HostCompile | StepKind::Link))
            || texts.any(|word| {
                needs_real_output(word)
                    || (step.kind == StepKind::Link && speaks_to_the_linker(word))
            });
        let mut publishes = Vec::new();
        for at in (0..step.outputs.len()).filter(|_| !in_place) {
            let Some(destination) = step.outputs[at].outside_scratch().map(Path::to_owned) else {
                continue;
            };
            self.staged += 1;
            // A linker records its output's base name in version definitions.
            let own_name = destination
                .file_name()
                .filter(|_| step.kind == StepKind::Link)
                .map(File::scratch);
            let staged = own_name
                .filter(|file| !taken.contains(file))
                .unwrap_or_else(|| File::scratch(format!("output-{}", self.staged)));
            if destination != Path::new("-")
                && redirect(&mut step.action, &step.outputs[at], &staged)
            {
                step.outputs[at] = staged.clone();
                publishes.push(publish(&step, staged, destination));
            }
        }
        publishes.insert(0, step);
        publishes
    }
}

/// The step that moves `staged` into place. It treats an old file, and fails, as `writer` would.
pub fn publish(writer: &Step, staged: File, destination: PathBuf) -> Step {
    let builtin = Builtin::Publish {
        staged,
        destination: File::workspace(destination),
        overwrite: writer.policy.overwrite,
    };
    let mut step = Step::builtin(builtin, None);
    step.policy.failure_status = writer.policy.failure_status;
    step
}

/// Makes an action write `to` in place of `from`. False if no argument names `from` as a file.
fn redirect(action: &mut Action, from: &File, to: &File) -> bool {
    let files: Vec<&mut File> = match action {
        Action::Spawn(command) => files_in(&mut command.args),
        Action::Shell(line) => files_in(std::slice::from_mut(line)),
        Action::Builtin(builtin) => builtin.files_mut().into_iter().flatten().collect(),
    };
    let mention = files.into_iter().rfind(|file| *file == from);
    mention.map(|file| *file = to.clone()).is_some()
}

fn files_in(args: &mut [Arg]) -> Vec<&mut File> {
    let pieces = args.iter_mut().flat_map(|arg| &mut arg.0);
    pieces
        .filter_map(|piece| match piece {
            Piece::File(file) => Some(file),
            _ => None,
        })
        .collect()
}
