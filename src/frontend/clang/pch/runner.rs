//! The runner that gives a pass of clang its precompiled headers.

use std::cell::Cell;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::fallback::PchFallback;
use super::includes::LeadingIncludes;
use super::layer::Layers;
use super::precompiler::Precompiler;
use super::recipe::Recipe;
use crate::error::Error;
use crate::inputs::{InputContext, PrecompiledHeaders, ToolCall, listed_files};
use crate::plan::{Expansion, escape_for_make};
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
        let (source, header_list) = (step.source.as_deref()?, step.on_miss.header_list.as_ref()?);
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
        let read_includes = || LeadingIncludes::read(&inputs.files.absolute(source));
        let includes = read_includes()?;
        let stopwatch = Stopwatch::start();
        let layers = precompiler.layers(&includes);
        task.ran(stopwatch, ExitStatus::SUCCESS);
        let layers = layers?;
        task.note(Note::Precompiled {
            headers: layers.headers().count(),
            layers: layers.0.len(),
            built: layers.0.iter().filter(|layer| layer.is_new).count(),
        });
        write_flags(flags_file, &flags(&precompiler, &layers, &includes).ok()?).ok()?;

        let mut outcome = self.next.run(pass);
        let fallback = match read_includes() == Some(includes) {
            true => PchFallback::after(
                outcome.exit_code(),
                &outcome.messages.stderr,
                &precompiler.dir,
            ),
            false => Some(PchFallback::SourceChanged),
        };
        if let Some(fallback) = fallback {
            if fallback == PchFallback::Rejected {
                precompiler.give_up(&layers);
            }
            pass.note(Note::CompiledAgain(fallback.text()));
            return None;
        }
        if outcome.is_success() {
            let listed = layers.as_if_parsed(listed_files(header_list, inputs.scratch)?, source)?;
            let read = listed
                .iter()
                .filter(|path| !path.starts_with(&precompiler.dir));
            let names: Vec<_> = read.map(|path| escape_for_make(path.as_os_str())).collect();
            let rule = [b"headers: ", names.join(OsStr::new(" ")).as_bytes(), b"\n"].concat();
            std::fs::write(header_list.path(inputs.scratch), rule).ok()?;
        }
        outcome.precompiled = PrecompiledHeaders {
            headers: layers.headers().map(Path::to_owned).collect(),
            dependencies: layers.dependencies().cloned().collect(),
        };
        Some(outcome)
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

/// The flags with which a pass loads `layers`, and skips the includes that they hold.
fn flags(
    precompiler: &Precompiler,
    layers: &Layers,
    includes: &LeadingIncludes,
) -> io::Result<Vec<OsString>> {
    let mut words = precompiler.loading(layers);
    if !layers.reopening().is_empty() {
        let header = precompiler.own_header(layers.reopening().as_bytes())?;
        words.extend(["-include".into(), header.into()]);
    }
    let skipped = includes.length_of(layers.covered());
    if skipped > 0 {
        words.extend([
            "-Xclang".into(),
            format!("-preamble-bytes={skipped},1").into(),
        ]);
    }
    Ok(words)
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
