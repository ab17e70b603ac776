//! The runner that gives a pass of clang its precompiled headers.

use std::cell::Cell;
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::choice::Choice;
use super::fallback::PchFallback;
use super::precompiler::Precompiler;
use super::recipe::Recipe;
use crate::error::Error;
use crate::inputs::{InputContext, ToolCall};
use crate::plan::Expansion;
use crate::run::{ExitStatus, Note, Outcome, Runner, Stopwatch, Task, identify};
use crate::system::Moment;

/// The clang front end's runner. It runs the `precompile` step of a pass, then the pass, and the pass
/// once more without the headers if they may have changed what it does.
pub struct PrecompilingRunner<'a> {
    next: &'a dyn Runner,
    inputs: &'a InputContext<'a>,
}

impl PrecompilingRunner<'_> {
    pub fn before<'a>(next: &'a dyn Runner, inputs: &'a InputContext<'a>) -> Box<dyn Runner + 'a> {
        Box::new(PrecompilingRunner { next, inputs })
    }

    /// Runs `pass` on top of precompiled headers. `None` means that it has yet to run without them.
    fn run_with_layers(&self, pass: &Task, task: &Task, flags_file: &Path) -> Option<Outcome> {
        let (inputs, step) = (self.inputs, &*pass.step);
        let (call, dir) = (
            ToolCall::of(step, inputs).ok()?,
            inputs.cache_dir.plain_dir(),
        );
        let precompiler = Precompiler {
            inputs,
            call: &call,
            recipe: Recipe::of(&call, &dir)?,
            identity: identify(pass, inputs, self.next, Moment::now()).ok()?,
            dir,
            task,
            runner: self.next,
            named: Cell::new(0),
        };
        let stopwatch = Stopwatch::start();
        let choice = precompiler.choose(step.source.as_deref()?);
        task.ran(stopwatch, ExitStatus::SUCCESS);
        let choice = choice
            .inspect_err(|why| task.note(Note::NotPrecompiled(why.to_string())))
            .ok()?;
        report(&precompiler, &choice);
        write_flags(flags_file, &flags(&precompiler, &choice)?).ok()?;

        let outcome = precompiler.as_if_plain(&choice, self.next.run(pass));
        let note = |&fallback: &PchFallback| {
            if fallback == PchFallback::Rejected {
                precompiler.give_up(&choice.layers);
            }
            pass.note(Note::CompiledAgain(fallback.text()));
        };
        outcome.inspect_err(note).ok()
    }
}

impl Runner for PrecompilingRunner<'_> {
    fn run(&self, pass: &Task) -> Outcome {
        if let Some(task) = pass.helper(Expansion::PrecompileHeaders)
            && let [flags_file] = task.step.outputs.as_slice()
        {
            let flags_file = flags_file.path(self.inputs.scratch);
            if let Some(outcome) = self.run_with_layers(pass, &task, &flags_file) {
                return outcome;
            }
            if let Err(error) = write_flags(&flags_file, &[]) {
                let failure = Outcome::failure(&Error::cannot_write(&flags_file, &error), 1);
                pass.ran(Stopwatch::start(), failure.status);
                return failure;
            }
        }
        self.next.run(pass)
    }
}

/// Notes what the layers hold, and where and why they end.
fn report(
    precompiler: &Precompiler,
    Choice {
        layers, run, stop, ..
    }: &Choice,
) {
    precompiler.task.note(Note::Precompiled {
        headers: precompiler.real_headers(layers).count(),
        layers: layers.0.len(),
        built: layers.0.iter().filter(|layer| layer.is_new).count(),
    });
    let (file, line) = run.place_after(layers.covered());
    precompiler.task.note(Note::PrecompiledUpTo {
        place: format!("{}:{line}", file.display()),
        why: stop.to_string(),
    });
}

/// The flags with which a pass loads its layers, and skips the statements that they hold.
fn flags(precompiler: &Precompiler, Choice { layers, run, .. }: &Choice) -> Option<Vec<OsString>> {
    let mut words = precompiler.loading(layers);
    words.extend(precompiler.restoring_names(layers));
    if !layers.reopening().is_empty() {
        let header = precompiler.own_header(layers.reopening().as_bytes()).ok()?;
        words.extend(["-include".into(), header.into()]);
    }
    if let Some(last) = run.statements[..layers.covered()].last() {
        words.extend(precompiler.skipping(last)?);
    }
    Some(words)
}

/// Writes a file for clang's `@`, in which blanks divide words and a backslash protects the next byte.
fn write_flags(file: &Path, words: &[OsString]) -> io::Result<()> {
    let mut text = Vec::new();
    for word in words {
        for &byte in word.as_bytes() {
            text.extend((byte.is_ascii_whitespace() || b"\\\"'".contains(&byte)).then_some(b'\\'));
            text.push(byte);
        }
        text.push(b'\n');
    }
    std::fs::write(file, text)
}
