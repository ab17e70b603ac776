//! Runs of clang that show whether, and with which macros, headers can be precompiled.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use super::layer::Layers;
use super::macros::{IdentifierSet, Macro, MacroUse};
use super::pragmas::{POISON, Pragmas, annotates_macros, pop_test, pushed_macros};
use super::precompiler::{Precompiler, include_lines};
use crate::inputs::scan::words;
use crate::plan::{Arg, StepKind};
use crate::run::Outcome;

/// State that headers leave behind, and that clang does not save.
pub enum Leftovers {
    /// This text brings all of it back. It is empty if there is none.
    Reopening(String),
    Lost,
}

impl Precompiler<'_> {
    fn scratch_text(&self, text: &[u8]) -> Option<Arg> {
        let (file, path) = self.new_file();
        fs::write(path, text).ok()?;
        Some(Arg::file(file))
    }

    /// The includes of the layers below and of `names`. A preprocessor loads no precompiled header.
    fn whole_text(below: &Layers, names: &[PathBuf]) -> Vec<u8> {
        let lower = below.0.iter().flat_map(|layer| include_lines(&layer.names));
        lower.chain(include_lines(names)).collect()
    }

    /// Runs clang over `text`. `poison` comes first, even before the prelude.
    fn trial(
        &self,
        text: &[u8],
        macros: &[Macro],
        poison: &[u8],
        action: impl IntoIterator<Item = Arg>,
    ) -> Option<Outcome> {
        let flags = "-w -ferror-limit=0 -Wno-fatal-errors -fcaret-diagnostics -fmessage-length=0 \
            -fmacro-backtrace-limit=0 -fno-color-diagnostics -imacros";
        let files = [self.scratch_text(poison)?, self.scratch_text(text)?];
        let rest = action
            .into_iter()
            .chain(flags.split(' ').map(Arg::text))
            .chain(files);
        Some(self.run_clang(StepKind::PchTrial, macros, rest))
    }

    /// A trial that only preprocesses, and the pragmas that it met if it succeeded.
    fn preprocess(
        &self,
        text: &[u8],
        macros: &[Macro],
        poison: &[u8],
    ) -> Option<(Outcome, Pragmas)> {
        let (file, output) = self.new_file();
        let action = [Arg::text("-E"), Arg::text("-o"), Arg::file(file)];
        let outcome = self.trial(text, macros, poison, action)?;
        let mut pragmas = Pragmas::default();
        if outcome.is_success() {
            for line in BufReader::new(File::open(&output).ok()?).split(b'\n') {
                pragmas.read(&line.ok()?);
            }
            fs::remove_file(output).ok()?;
        }
        Some((outcome, pragmas))
    }

    /// Finds out which macro flags the headers use. The errors of a failed trial quote
    /// the names to try next. Only a clean trial proves anything.
    pub(super) fn try_macros(&self, below: &Layers, names: &[PathBuf]) -> Option<MacroUse> {
        let (all, text) = (&self.recipe.macros, Self::whole_text(below, names));
        let mut known = self.recipe.other_words();
        known.extend(below.used_macros().iter().map(|flag| flag.name().to_vec()));
        loop {
            let usage = MacroUse::guess(all, &known);
            if usage.unused.is_empty() {
                return Some(usage);
            }
            let (mut outcome, pragmas) = self.preprocess(&text, &usage.used, &usage.poison())?;
            if pragmas.has_macro_operand {
                outcome = self.trial(
                    &text,
                    &usage.used,
                    &usage.poison(),
                    silently("-fsyntax-only"),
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

    /// What reading `headers` leaves behind beyond a precompiled header. `None` if a trial came
    /// to no end.
    pub(super) fn leftovers(
        &self,
        below: &Layers,
        names: &[PathBuf],
        macros: &[Macro],
        headers: &[PathBuf],
    ) -> Option<Leftovers> {
        for path in headers {
            if annotates_macros(&fs::read(self.files().absolute(path)).ok()?) {
                return Some(Leftovers::Lost);
            }
        }
        let mut text = Self::whole_text(below, names);
        let reported = self.trial(&text, macros, POISON.as_bytes(), silently("-Eonly"))?;
        reported.exit_code().filter(|code| *code <= 1)?;
        let Some(pushed) = pushed_macros(&reported.messages.stderr) else {
            return Some(Leftovers::Lost);
        };
        text.extend(pushed.iter().flat_map(|name| pop_test(name)));
        let (outcome, pragmas) = self.preprocess(&text, macros, b"")?;
        let is_closed = outcome.exit_code()? == 0;
        let reopening = pragmas.reopening().filter(|_| is_closed);
        Some(reopening.map_or(Leftovers::Lost, Leftovers::Reopening))
    }
}

/// The flags for an action of clang's that writes nothing.
fn silently(action: &str) -> [Arg; 4] {
    ["-Xclang", action, "-o", "/dev/null"].map(Arg::text)
}
