//! Sends what a step writes for the user through scratch space, so that it appears whole or not at all.

use std::path::Path;

use super::steps::Planner;
use crate::plan::side_files::{needs_real_output, speaks_to_the_linker};
use crate::plan::{Action, Arg, File, Overwrite, Piece, Step, StepKind, shared};

impl Planner<'_> {
    /// Adds a step, with what it writes for the user going through scratch space where it can.
    pub(super) fn push_staged(&mut self, mut step: Step, words: &[Arg]) {
        let overwrite = match step.kind {
            StepKind::HostCompile | StepKind::Link => Overwrite::Name,
            _ => Overwrite::Content,
        };
        let mut texts = words.iter().filter_map(Arg::as_text);
        // A thin archive names its members from where it lies.
        let in_place = self.plan.keep_dir.is_some()
            || matches!(step.kind, StepKind::Archive | StepKind::Unknown)
            || (self.setup.wrapped_host
                && matches!(step.kind, StepKind::HostCompile | StepKind::Link))
            || texts.any(|word| {
                needs_real_output(word)
                    || (step.kind == StepKind::Link && speaks_to_the_linker(word))
            });
        let mut publishes = Vec::new();
        for output in step.outputs.iter_mut().filter(|_| !in_place) {
            let File::User(destination) = output.clone() else {
                continue;
            };
            self.staged += 1;
            // A linker records its output's base name in version definitions.
            let own_name = destination
                .file_name()
                .filter(|_| step.kind == StepKind::Link)
                .map(|name| File::Scratch(name.into()));
            let staged = own_name
                .filter(|file| !self.files.written.contains(file))
                .unwrap_or_else(|| File::Scratch(format!("output-{}", self.staged).into()));
            if destination != Path::new("-") && redirect(&mut step.action, output, &staged) {
                *output = staged.clone();
                publishes.push(shared::publish(staged, destination, overwrite));
            }
        }
        self.push(step);
        publishes.into_iter().for_each(|publish| self.push(publish));
    }
}

/// Makes an action write `to` in place of `from`. False if no argument names `from` as a file.
fn redirect(action: &mut Action, from: &File, to: &File) -> bool {
    let args = match action {
        Action::Spawn(command) => command.args.as_mut_slice(),
        Action::Shell(line) => std::slice::from_mut(line),
        Action::Builtin(_) => return true,
    };
    let from = Piece::File(from.clone());
    let mention = args
        .iter_mut()
        .flat_map(|arg| &mut arg.0)
        .rfind(|piece| **piece == from);
    mention
        .map(|piece| *piece = Piece::File(to.clone()))
        .is_some()
}
