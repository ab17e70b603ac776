//! Runs of clang that only show something about headers, and the one among them that shows which macros they use.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use super::layer::Layers;
use super::macros::{IdentifierSet, Macro, MacroUse};
use super::pragmas::Pragmas;
use super::precompiler::Precompiler;
use super::run::{Statement, text_of};
use crate::inputs::scan::words;
use crate::plan::{Arg, StepKind};
use crate::run::Outcome;

/// A text to try, which holds all statements from the source's first on. A preprocessor loads no precompiled header.
pub struct Trial<'a> {
    pub statements: &'a [Statement],
    pub text: &'a [u8],
    pub macros: &'a [Macro],
    /// What is read first, even before the prelude.
    pub poison: &'a [u8],
}

impl Precompiler<'_> {
    fn run_trial(&self, trial: &Trial, action: impl IntoIterator<Item = Arg>) -> Option<Outcome> {
        let flags = "-w -ferror-limit=0 -Wno-fatal-errors -fcaret-diagnostics -fmessage-length=0 \
            -fmacro-backtrace-limit=0 -fno-color-diagnostics -imacros";
        let (poison, path) = self.new_file();
        fs::write(path, trial.poison).ok()?;
        let text = self.text_for(trial.statements, trial.text).ok()?;
        let rest = (action.into_iter())
            .chain(flags.split(' ').map(Arg::text))
            .chain([Arg::file(poison), Arg::text(text)]);
        Some(self.run_clang(StepKind::PchTrial, trial.macros, rest))
    }

    /// Preprocesses, and gives each line of the output to `read`.
    pub(super) fn preprocess(&self, trial: &Trial, mut read: impl FnMut(&[u8])) -> Option<Outcome> {
        let (file, path) = self.new_file();
        // After an error clang removes its output, which stays readable through a file that is open.
        let output = File::create_new(&path).ok()?;
        let action = ["-E", "-fno-temp-file", "-o"].map(Arg::text);
        let outcome = self.run_trial(trial, action.into_iter().chain([Arg::file(file)]))?;
        let _ = fs::remove_file(path);
        let (mut reader, mut line) = (BufReader::new(output), Vec::new());
        while reader.read_until(b'\n', &mut line).ok()? > 0 {
            read(line.trim_ascii_end());
            line.clear();
        }
        Some(outcome)
    }

    /// Finds out which macro flags the headers of `statements` use. Those in `known` are taken to be
    /// used, so there is no run if that leaves none. The errors of a failed trial quote the names to
    /// try next. Only a clean trial proves anything.
    pub(super) fn try_macros(
        &self,
        below: &Layers,
        statements: &[Statement],
        mut known: IdentifierSet,
    ) -> Option<MacroUse> {
        let text = text_of(statements);
        known.extend(self.recipe.other_words());
        known.extend(MacroUse::names(below.used_macros()));
        loop {
            let usage = MacroUse::guess(&self.recipe.macros, &known);
            if usage.unused.is_empty() {
                return Some(usage);
            }
            let trial = Trial {
                statements,
                text: &text,
                macros: &usage.used,
                poison: &usage.poison(),
            };
            let mut pragmas = Pragmas::default();
            let mut outcome = self.preprocess(&trial, |line| pragmas.read(line))?;
            if outcome.is_success() && pragmas.has_macro_operand {
                outcome = self.run_trial(
                    &trial,
                    ["-Xclang", "-fsyntax-only", "-o", "/dev/null"].map(Arg::text),
                )?;
            }
            if outcome.is_success() {
                return Some(usage);
            }
            let quoted =
                words(&outcome.messages.stderr).filter(|word| usage.unused.contains(*word));
            let quoted: IdentifierSet = quoted.map(<[u8]>::to_vec).collect();
            known.extend(match quoted.is_empty() {
                true => usage.unused,
                false => quoted,
            });
        }
    }
}
