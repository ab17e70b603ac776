//! Sends what a step writes for the user through the scratch directory, so that it appears whole or not at all.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::arg::Arg;
use super::builtin::Builtin;
use super::file::File;
use super::policy::{InPlace, Policy};
use super::step::{Action, Step};
use crate::flags::{FlagEffect, FlagList, Tool};

/// Decides, for the steps of one plan, whether each writes the user's file or a scratch file.
pub struct Staging {
    /// Whether every tool writes in place, as nvcc's own tools must under `--keep`.
    all_in_place: bool,
    /// Whether the host compiler is a script or a launcher, which may add any flag: `-flto`, `--coverage`.
    wrapped_host: bool,
    /// How many outputs go through the scratch directory so far.
    staged: usize,
}

impl Staging {
    pub fn new(all_in_place: bool, wrapped_host: bool) -> Self {
        Self {
            all_in_place,
            wrapped_host,
            staged: 0,
        }
    }

    /// Whether a tool with this policy must write the user's file itself, when it is given `flags`.
    pub fn writes_in_place(&self, policy: &Policy, flags: &FlagList) -> bool {
        let by_policy = match policy.in_place {
            InPlace::ForFlags => false,
            InPlace::AsHostCompiler => self.wrapped_host,
            InPlace::AsLinker => self.wrapped_host || flags.has(FlagEffect::ForLinker),
            InPlace::Always => true,
        };
        self.all_in_place || by_policy || flags.needs_real_output()
    }

    /// Redirects a step that names the user's files to scratch files, unless it writes in place.
    /// Gives the step, and after it a `Publish` step for each such file. `words` are its
    /// command's, and `taken` are the files that earlier steps write.
    pub fn stage(&mut self, mut step: Step, words: &[Arg], taken: &HashSet<File>) -> Vec<Step> {
        if step.outputs.iter().all(File::is_scratch) {
            return vec![step];
        }
        let args = words.iter().skip(1).map(|word| word.show(Path::new("")));
        let flags = FlagList::parse(step.policy.tool.unwrap_or(Tool::Compiler), args);
        if self.writes_in_place(&step.policy, &flags) {
            return vec![step];
        }
        let is_rule = matches!(step.action, Action::Builtin(Builtin::Depfile { .. }));
        let ending = if is_rule { ".d" } else { "" };
        let mut publishes = Vec::new();
        for at in 0..step.outputs.len() {
            let Some(destination) = step.outputs[at].outside_scratch().map(Path::to_owned) else {
                continue;
            };
            self.staged += 1;
            // A linker records its output's base name in version definitions.
            let own_name = destination
                .file_name()
                .filter(|_| step.policy.in_place == InPlace::AsLinker)
                .map(File::scratch);
            let staged = own_name
                .filter(|file| !taken.contains(file))
                .unwrap_or_else(|| File::scratch(format!("output-{}{ending}", self.staged)));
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
    let mention = action.files_mut().into_iter().rfind(|file| *file == from);
    mention.map(|file| *file = to.clone()).is_some()
}
