//! The runner that gives a host compile its precompiled prefix, and the pass that plans for it.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::cuts::Cuts;
use super::demand::Demand;
use super::prefix::{Prefix, Prefixes, within};
use crate::cache::Messages;
use crate::flags::FlagEffect::{ForcesInclude, HidesNames, NoPrecompiledHeader};
use crate::frontend::pch_files::PchFiles;
use crate::inputs::{InputContext, PrecompiledHeaders, ToolCall};
use crate::plan::{
    Action, Arg, Expansion, File, FileType, PathUse, Plan, Step, StepKind, escape_for_make,
};
use crate::run::{ExitStatus, Note, Outcome, Runner, Stopwatch, Task, identify};
use crate::store::Slot;
use crate::system::Moment;

/// The name under which the rest includes its prefix. gcc adds `.gch` to it.
const PREFIX_NAME: &str = "prefix.h";

/// Gives each of gcc's compiles of a host text a `precompile` step, if its result can be stored.
pub fn add_steps(plan: &mut Plan) {
    for step in &mut plan.steps {
        let is_gcc = step.kind == StepKind::HostCompile && step.policy.paths == PathUse::Reports;
        if is_gcc && step.on_miss.header_list.is_some() {
            let action = Action::Expand(Expansion::PrecompileHeaders);
            step.on_miss.helpers.push(Step {
                source: step.source.clone(),
                ..Step::new(StepKind::Precompile, action)
            });
        }
    }
}

/// The nvidia front end's runner.
pub struct PrefixRunner<'a> {
    next: &'a dyn Runner,
    inputs: &'a InputContext<'a>,
}

impl Runner for PrefixRunner<'_> {
    fn run(&self, compile: &Task) -> Outcome {
        (self.run_long_text(compile)).unwrap_or_else(|| self.next.run(compile))
    }
}

impl PrefixRunner<'_> {
    pub fn before<'a>(next: &'a dyn Runner, inputs: &'a InputContext<'a>) -> Box<dyn Runner + 'a> {
        Box::new(PrefixRunner { next, inputs })
    }

    /// Runs a compile whose text has a prefix worth precompiling. `None` means that it has yet to run.
    fn run_long_text(&self, compile: &Task) -> Option<Outcome> {
        let helper = compile.helper(Expansion::PrecompileHeaders)?;
        let (inputs, step, stopwatch) = (self.inputs, &*compile.step, Stopwatch::start());
        let call = ToolCall::of(step, inputs).ok()?;
        // Debug information would differ, and a forced include would come before the prefix.
        let rules_out = [HidesNames, ForcesInclude, NoPrecompiledHeader];
        if rules_out
            .into_iter()
            .any(|effect| call.flags.has_effect(effect))
            || call.undeclared_files().next().is_some()
        {
            return None;
        }
        let text = step
            .inputs
            .iter()
            .find(|it| it.file_type == FileType::HostText)?;
        let cuts = Cuts::of(fs::File::open(text.path(inputs.scratch)).ok()?).ok()?;
        cuts.all.first()?;
        let source = inputs.files.absolute(step.source.as_deref()?);
        let prefixes = Prefixes::new(inputs, &call, text, &cuts);
        let dir = File::internal(format!("pch-{}", helper.id).as_ref());
        fs::create_dir(dir.path(inputs.scratch)).ok()?;
        let prefix = self.choose(&prefixes, &source, &dir, compile, &helper);
        helper.ran(stopwatch, ExitStatus::SUCCESS);

        let outcome =
            (prefix.as_ref()).and_then(|it| self.run_rest(&prefixes, it, &dir, compile, &helper));
        let is_rerun = prefix.is_some() && outcome.is_none();
        let outcome = outcome.unwrap_or_else(|| self.next.run(compile));
        let is_silent = outcome.messages == Messages::default();
        let unfit = prefix.map(|it| it.cut).filter(|_| is_rerun && is_silent);
        if outcome.is_success() {
            self.update_demand(&prefixes, |demand| {
                demand.note_compile(&source, &cuts.all, !is_silent, unfit.as_ref())
            });
        }
        Some(outcome)
    }

    fn demand(&self, prefixes: &Prefixes) -> Demand {
        let slot = Slot::only(prefixes.key.digest());
        self.inputs.store().read(slot).unwrap_or_default()
    }

    /// Two compiles may do this at once. One's change is then lost, which only puts off a build.
    fn update_demand(&self, prefixes: &Prefixes, change: impl FnOnce(&mut Demand)) {
        let mut demand = self.demand(prefixes);
        change(&mut demand);
        (self.inputs.store()).write(Slot::only(prefixes.key.digest()), &demand);
    }

    /// The longest prefix that is there, or a new one if that is in demand and a quarter longer.
    fn choose(
        &self,
        prefixes: &Prefixes,
        source: &Path,
        dir: &File,
        compile: &Task,
        helper: &Task,
    ) -> Option<Prefix> {
        let (demand, cuts) = (self.demand(prefixes), &prefixes.cuts.all);
        if demand.had_messages(source) {
            return None;
        }
        let is_fit = |prefix: &Prefix| prefix.record.value.file.is_some();
        let found = demand
            .built(cuts)
            .find_map(|cut| prefixes.find(cut).filter(is_fit));
        let length = found.as_ref().map_or(0, |prefix| prefix.cut.offset);
        let build = || {
            let cut = demand
                .wanted(source, cuts)
                .filter(|cut| cut.offset > length + length / 4)?;
            PchFiles(self.inputs).has_room().then_some(())?;
            let identity = identify(compile, self.inputs, self.next, Moment::now()).ok()?;
            let prefix = prefixes
                .build(cut, dir, &identity, helper, self.next)
                .filter(is_fit)?;
            self.update_demand(prefixes, |demand| demand.note_built(cut));
            Some(prefix)
        };
        (build().or(found)).filter(|prefix| !demand.is_unfit(source, &prefix.cut))
    }

    /// Compiles the text after the prefix. `None` unless that succeeds in silence.
    fn run_rest(
        &self,
        prefixes: &Prefixes,
        prefix: &Prefix,
        dir: &File,
        compile: &Task,
        helper: &Task,
    ) -> Option<Outcome> {
        helper.note(Note::PrecompiledText {
            bytes: prefix.cut.offset,
            is_new: prefix.is_new,
        });
        let mut rest = compile.clone();
        self.lay_out(prefixes, prefix, dir, Arc::make_mut(&mut rest.step))
            .ok()?;
        let mut outcome = self.next.run(&rest);
        if !outcome.is_success() || outcome.messages != Messages::default() {
            compile.note(Note::CompiledAgain("the host compiler printed messages"));
            return None;
        }
        // Some versions of gcc list the prefix among the headers.
        let list = compile
            .step
            .on_miss
            .header_list
            .as_ref()?
            .path(self.inputs.scratch);
        let name = escape_for_make(
            within(dir, PREFIX_NAME.as_ref())
                .path(self.inputs.scratch)
                .as_ref(),
        );
        let (name, rule) = (name.as_encoded_bytes(), fs::read(&list).ok()?);
        fs::write(
            list,
            rule.replace([name, b".gch"].concat(), "").replace(name, ""),
        )
        .ok()?;
        outcome.precompiled = PrecompiledHeaders {
            headers: prefix
                .record
                .value
                .headers
                .iter()
                .map(PathBuf::from)
                .collect(),
            dependencies: prefix.record.manifest.0.iter().take(1).cloned().collect(),
        };
        Some(outcome)
    }

    /// Puts the rest into `dir`, with links to what it includes, and makes `step` compile it. It has the
    /// text's own name, since gcc records that.
    fn lay_out(
        &self,
        prefixes: &Prefixes,
        prefix: &Prefix,
        dir: &File,
        step: &mut Step,
    ) -> io::Result<()> {
        let path = |file: &File| file.path(self.inputs.scratch);
        let (text, rest) = (prefixes.text, within(dir, prefixes.text.path.spelling()));
        let reopening = prefixes.cuts.reopening(&prefix.cut);
        prefixes.copy(&reopening, prefix.cut.offset, u64::MAX, &path(&rest))?;
        for file in step
            .inputs
            .iter()
            .filter(|file| file.is_scratch() && *file != text)
        {
            symlink(path(file), path(&within(dir, file.path.spelling())))?;
        }
        let header = within(dir, PREFIX_NAME.as_ref());
        let file = prefix.record.value.file.ok_or(io::ErrorKind::NotFound)?;
        symlink(
            PchFiles(self.inputs).path(file),
            path(&header).with_added_extension("gch"),
        )?;
        step.rename(text, &rest);
        (step.on_miss.args).extend([Arg::text("-include"), Arg::file(header)]);
        Ok(())
    }
}
