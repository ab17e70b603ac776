//! Turning the outcome of a pass on top of layers into that of a plain one.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::choice::Choice;
use super::fallback::PchFallback;
use super::messages::Replay;
use super::precompiler::Precompiler;
use super::run::Holder;
use super::spelling::{HERE, as_listed};
use crate::inputs::{PrecompiledHeaders, listed_files};
use crate::plan::{Arg, FileType, escape_for_make};
use crate::run::Outcome;

impl Precompiler<'_> {
    /// The outcome with the layers' messages, and with their headers in the pass's list. Or why the pass must run again.
    pub(super) fn as_if_plain(
        &self,
        choice: &Choice,
        mut outcome: Outcome,
    ) -> Result<Outcome, PchFallback> {
        let Choice { layers, run, .. } = choice;
        let held = &run.statements[..layers.covered()];
        let is_unchanged = |holder: &Holder| {
            self.files()
                .status(&holder.path)
                .is_some_and(|now| now.stamp == holder.stamp)
        };
        let descent = held.last().map_or(Vec::new(), |last| last.holder.descent());
        let mut holders = std::iter::successors(held.last(), |statement| {
            statement.holder.included_by.as_ref()
        });
        if !holders.all(|statement| is_unchanged(&statement.holder)) {
            return Err(PchFallback::SourceChanged);
        }
        PchFallback::after(outcome.exit_code(), &outcome.messages.stderr).map_or(Ok(()), Err)?;
        let replay = Replay::new(layers, run, self.recipe.wraps_messages());
        outcome.messages.stderr = replay
            .before(&outcome.messages.stderr)
            .ok_or(PchFallback::Messages)?;
        if outcome.is_success() {
            self.check_outputs(choice)?;
            self.complete_list(choice, &descent)
                .ok_or(PchFallback::Names)?;
        }
        outcome.precompiled = PrecompiledHeaders {
            headers: self.real_headers(layers).map(Path::to_owned).collect(),
            dependencies: layers.dependencies().cloned().collect(),
        };
        Ok(outcome)
    }

    fn check_outputs(&self, Choice { layers, .. }: &Choice) -> Result<(), PchFallback> {
        if layers.covered() == 0 && layers.renamed().next().is_none() {
            return Ok(());
        }
        let is_linked = self.call.command.args.contains(&Arg::text("-fgpu-rdc"));
        let mut outputs = self
            .call
            .step
            .outputs
            .iter()
            .filter(|file| file.file_type != FileType::MakeRule);
        let fallback = outputs.find_map(|file| {
            let is_whole_ptx = file.file_type == FileType::Ptx && !is_linked;
            PchFallback::in_output(&file.path(self.inputs.scratch), is_whole_ptx)
        });
        fallback.map_or(Ok(()), Err)
    }

    /// Rewrites the pass's list of headers as a plain compile would have written it.
    fn complete_list(&self, Choice { layers, .. }: &Choice, descent: &[&Holder]) -> Option<()> {
        let (step, scratch) = (self.call.step, self.inputs.scratch);
        let (source, list) = (step.source.as_deref()?, step.on_miss.header_list.as_ref()?);
        let mut own = layers.beyond(listed_files(list, scratch)?, source)?;
        own.retain(|path| !path.starts_with(&self.dir));
        // The headers of the descent must be the very ones that the pass went on to read.
        let opened = Vec::from_iter(descent.iter().map(|holder| as_listed(&holder.path)));
        if !own.starts_with(&opened) || own.iter().any(|path| path.starts_with(HERE)) {
            return None;
        }
        let mut opened = opened.iter().map(PathBuf::as_path);
        let held = layers
            .headers()
            .filter_map(|path| match path.starts_with(&self.dir) {
                true => opened.next(),
                false => Some(path),
            });
        let (source, mut seen) = (as_listed(source), HashSet::new());
        let all = [&*source]
            .into_iter()
            .chain(held)
            .chain(own.iter().map(PathBuf::as_path));
        let names = all
            .map(Path::as_os_str)
            .filter(|name| seen.insert(*name))
            .map(escape_for_make);
        let names = Vec::from_iter(names).join(OsStr::new(" "));
        std::fs::write(
            list.path(scratch),
            [b"headers: ", names.as_bytes(), b"\n"].concat(),
        )
        .ok()
    }
}
