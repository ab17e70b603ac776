//! Runs of clang's preprocessor that show whether, and with which macros, headers can be precompiled.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use bstr::ByteSlice;

use super::build::prefix_text;
use super::macros::{Macro, MacroNames, Needs};
use super::pragmas::{Pragmas, pop_test, pushed_macros};
use super::{Job, Precompiled};
use crate::cache::observe::Executed;
use crate::cache::scan::words;
use crate::plan::{self, Arg};

/// State that headers leave behind, and that clang does not save.
pub enum Leftovers {
    /// This text brings all of it back. It is empty if there is none.
    Reopening(String),
    Lost,
}

impl<O: Executed> Job<'_, '_, O> {
    fn scratch_text(&self, text: &[u8]) -> Option<Arg> {
        let name = self.cache.new_file();
        fs::write(self.cache.scratch.path(&name), text).ok()?;
        Some(Arg::file(plan::File::Scratch(name)))
    }

    /// A preprocessor loads no precompiled header, so a trial reads the layers below as text.
    fn whole_text(below: &Precompiled, names: &[PathBuf]) -> Vec<u8> {
        let lower = below.0.iter().flat_map(|layer| prefix_text(&layer.names));
        lower.chain(prefix_text(names)).collect()
    }

    /// The errors of a failed trial quote the names to try next. Only a clean trial proves anything.
    pub(super) fn needs(&self, below: &Precompiled, names: &[PathBuf]) -> Option<Needs> {
        let all = &self.recipe.macros;
        let mut known = self.recipe.other_words();
        known.extend(below.used_macros().iter().map(|flag| flag.name().to_vec()));
        loop {
            let needs = Needs::guess(all, &known);
            if needs.unused.is_empty() {
                return Some(needs);
            }
            let flags = "-Xclang -Eonly -o /dev/null -w -ferror-limit=0 -fcaret-diagnostics \
                -fno-color-diagnostics -imacros";
            let files = [needs.poison(), Self::whole_text(below, names)];
            let files: Option<Vec<_>> = files.iter().map(|text| self.scratch_text(text)).collect();
            let rest = flags.split(' ').map(Arg::text).chain(files?);
            let outcome = (self.execute)(&self.recipe.step(&needs.used, rest));
            if outcome.succeeded() {
                return Some(needs);
            }
            let quoted = words(outcome.stderr()).filter(|word| needs.unused.contains(*word));
            let quoted: MacroNames = quoted.map(<[u8]>::to_vec).collect();
            known.extend(match quoted.is_empty() {
                true => needs.unused,
                false => quoted,
            });
        }
    }

    /// What reading `headers` leaves behind beyond a precompiled header. `None` if the trial came
    /// to no end.
    pub(super) fn leftovers(
        &self,
        below: &Precompiled,
        names: &[PathBuf],
        macros: &[Macro],
        headers: &[PathBuf],
    ) -> Option<Leftovers> {
        let mut pushed = BTreeSet::new();
        for path in below.headers().chain(headers.iter().map(PathBuf::as_path)) {
            let text = fs::read(self.cache.files.absolute(path)).ok()?;
            // __BASE_FILE__ would name the prefix header.
            match pushed_macros(&text).filter(|_| !text.contains_str("__BASE_FILE__")) {
                Some(names) => pushed.extend(names),
                None => return Some(Leftovers::Lost),
            }
        }
        let mut text = Self::whole_text(below, names);
        text.extend(pushed.iter().flat_map(|name| pop_test(name)));
        let name = self.cache.new_file();
        let output = self.cache.scratch.path(&name);
        let files = [
            Arg::file(plan::File::Scratch(name)),
            self.scratch_text(&text)?,
        ];
        let rest = ["-E", "-w", "-o"].map(Arg::text).into_iter().chain(files);
        if (self.execute)(&self.recipe.step(macros, rest)).exit_code()? != 0 {
            return Some(Leftovers::Lost);
        }
        let mut pragmas = Pragmas::default();
        for line in BufReader::new(File::open(&output).ok()?).split(b'\n') {
            pragmas.read(&line.ok()?);
        }
        fs::remove_file(output).ok()?;
        Some(
            pragmas
                .reopening()
                .map_or(Leftovers::Lost, Leftovers::Reopening),
        )
    }
}
