//! Turns the lines of a dry run into steps.

use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use super::dry_run_text::{self, DryRunLine, LINE_PREFIX};
use super::facts::NvidiaFacts;
use super::file_tracker::FileTracker;
use super::not_understood::NotUnderstood;
use super::tools::DryRunCommand;
use super::{completeness, module_id, overlap};
use crate::args::{Mode, Opt, Request};
use crate::cuda::Release;
use crate::flags::FlagEffect;
use crate::frontend::native;
use crate::plan::make_repeatable;
use crate::plan::{
    Action, Arg, Builtin, Command, File, Piece, Plan, Staging, Step, StepKind, Vars, depfile_step,
};
use crate::text::shell::{self, Quote};

/// The releases whose steps cudrive rearranges. Their cudafe++ and cicc are known to take a module
/// id that they did not make, and their fatbin can go in after the host compile. Any other release
/// gets nvcc's own steps and module id.
const TESTED_RELEASES: RangeInclusive<Release> = Release::new(12, 0)..=Release::new(13, 5);

/// Plans the steps that nvcc's dry run lists, and then rearranges them where that is known to be safe.
pub fn plan(request: &Request, facts: &NvidiaFacts) -> Result<Plan, NotUnderstood> {
    let (asked, dry_run) = (&facts.asked, &facts.dry_run);
    completeness::check_dry_run(request, &dry_run.text)?;
    let text = dry_run_text::with_stable_names(&dry_run.text, dry_run.temp_dir.as_ref());
    let mut planner = DryRunPlanner {
        request,
        facts,
        plan: Plan {
            keep_dir: request.keep_dir().map(Path::to_owned),
            ..Plan::default()
        },
        vars: Vars::default(),
        files: FileTracker::new(facts),
        passes: Vec::new(),
        staging: Staging::new(request.keep_dir().is_some(), facts.host_is_wrapper),
    };
    asked.stdin().into_iter().for_each(|output| {
        planner.push(Step::builtin(Builtin::Stdin { output }, Some("-".as_ref())))
    });
    let mut lines = text.lines().peekable();
    while let Some(text) = lines.next() {
        planner.line(text, lines.peek().is_none())?;
    }
    let mut plan = planner.plan;
    if plan.keep_dir.is_none()
        && facts.host_family.is_some()
        && !facts.host_is_wrapper
        && TESTED_RELEASES.contains(&facts.release)
    {
        plan.steps = overlap::host_beside_ptxas(plan.steps);
    }
    if TESTED_RELEASES.contains(&facts.release) {
        plan.steps = module_id::supply(plan.steps, request, facts);
    }
    if plan.keep_dir.is_none() && facts.host_family.is_some() && !facts.host_is_wrapper {
        for step in &mut plan.steps {
            make_repeatable(step, facts.cwd, request.path(Opt::Output));
        }
    }
    Ok(plan)
}

/// The plan so far, while a dry run is read from its first line to its last.
struct DryRunPlanner<'a> {
    request: &'a Request,
    facts: &'a NvidiaFacts<'a>,
    plan: Plan,
    /// The variables that the lines so far have set.
    vars: Vars,
    files: FileTracker<'a>,
    /// The steps that preprocessed a source since the last depfile.
    passes: Vec<usize>,
    staging: Staging,
}

impl DryRunPlanner<'_> {
    /// Adds what one line of the dry run stands for.
    fn line(&mut self, text: &[u8], is_last: bool) -> Result<(), NotUnderstood> {
        let echo = || self.facts.asked.restore(&text[LINE_PREFIX.len()..]);
        match DryRunLine::of(text) {
            DryRunLine::Message => {
                let warnings = &mut self.plan.warnings;
                warnings.extend([self.facts.asked.restore_message(text), b"\n".into()].concat());
                if text.contains_str(native::NO_GPU) {
                    warnings.extend(native::HINT.as_bytes());
                }
            }
            DryRunLine::Variable(name, value) => {
                self.plan.preamble.extend([text, b"\n"].concat());
                Vars::make_mut(&mut self.vars).push((name.to_owned(), value.to_owned()));
            }
            DryRunLine::Remove => self
                .plan
                .steps
                .last_mut()
                .into_iter()
                .for_each(|step| step.echo.push(echo())),
            DryRunLine::FilterDependencies(output) => self.depfile(output, echo())?,
            DryRunLine::Internal => return Err(unreadable(text)),
            DryRunLine::Command(line) => {
                self.command(line, is_last && self.request.mode() == Mode::Run)?
            }
        }
        Ok(())
    }

    fn push(&mut self, step: Step) {
        self.files.written.extend(step.outputs.iter().cloned());
        self.plan.steps.push(step);
    }

    /// Adds a step, with what it writes for the user going through the scratch directory where it can.
    fn push_staged(&mut self, step: Step, words: &[Arg]) {
        let steps = self.staging.stage(step, words, &self.files.written);
        steps.into_iter().for_each(|step| self.push(step));
    }

    /// Adds the step that merges the header lists of the last source's passes.
    fn depfile(&mut self, output: Option<&[u8]>, echo: Arg) -> Result<(), NotUnderstood> {
        let passes: Vec<_> = self
            .passes
            .drain(..)
            .map(|index| &self.plan.steps[index])
            .collect();
        let Some(source) = passes.last().and_then(|pass| pass.source.clone()) else {
            return Err(NotUnderstood(
                "nvcc lists dependencies of a file that it did not preprocess".into(),
            ));
        };
        let inputs = passes
            .iter()
            .filter(|pass| pass.source.as_ref() == Some(&source))
            .flat_map(|pass| pass.outputs.clone())
            .collect();
        let output = output
            .filter(|name| *name != b"-")
            .map(|name| File::workspace(self.facts.asked.restore(name).show(Path::new(""))));
        let mut step = depfile_step(self.request, &source, inputs, Vec::new(), output);
        step.echo.push(echo);
        self.push_staged(step, &[]);
        Ok(())
    }

    /// Adds the step for a line that nvcc would give to the shell.
    fn command(&mut self, line: &[u8], runs_the_program: bool) -> Result<(), NotUnderstood> {
        if shell::open_quote(line) != Quote::None {
            return Err(unreadable(line));
        }
        let split = shell::split(line, &self.vars);
        let mut words: Vec<_> = split
            .words
            .iter()
            .map(|word| self.facts.asked.restore(word.as_bytes()))
            .collect();
        let host = self.facts.host_compiler.file_name().unwrap_or_default();
        let (program, args) = words.split_first_mut().ok_or_else(|| unreadable(line))?;
        let call = match runs_the_program {
            true => DryRunCommand::users_program(),
            false => DryRunCommand::recognise(program, args, host),
        };
        let kind = call.kind;
        let mut step = Step {
            env: self.vars.clone(),
            source: self
                .facts
                .asked
                .source_of(line)
                .filter(|_| !matches!(kind, StepKind::Nvlink | StepKind::Link | StepKind::Archive))
                .map(Path::to_owned),
            target: call.target(),
            echo: vec![self.facts.asked.restore(line)],
            ..Step::new(kind, Action::Shell(Arg::default()))
        };
        self.files
            .connect(&mut step, &call, args)
            .ok_or_else(|| unreadable(line))?;
        if kind == StepKind::Preprocess
            && !step
                .inputs
                .iter()
                .any(|file| self.files.includes.contains_key(file))
        {
            self.passes.push(self.plan.steps.len());
        }
        if split.needs_shell {
            step.action = Action::Shell(self.script(line));
        } else {
            let mut args = args.to_vec();
            self.supply_nvvm_dir(&call, &mut args);
            args.extend(self.hide_scratch_dir(&step, &call));
            step.action = Action::Spawn(Command::new(program.show(Path::new("")), args));
        }
        self.push_staged(step, &words);
        Ok(())
    }

    /// The line for the shell, with each file lifted out of the quotes that nvcc put around it.
    fn script(&self, line: &[u8]) -> Arg {
        let mut script = Vec::new();
        let mut so_far = Vec::new();
        for piece in self.facts.asked.restore(line).0 {
            if let Piece::Text(text) = &piece {
                so_far.extend(text.as_bytes());
                script.push(piece);
            } else if shell::open_quote(&so_far) == Quote::Double {
                script.extend([Piece::Text("\"".into()), piece, Piece::Text("\"".into())]);
            } else {
                script.push(piece);
            }
        }
        Arg(script)
    }

    /// Points nvlink at the view's libnvvm, where the toolkit's own is not in the usual place.
    fn supply_nvvm_dir(&self, call: &DryRunCommand, args: &mut [Arg]) {
        let flag = call.flags.with(FlagEffect::NvvmDirectory).next_back();
        if let (Some(dir), Some(flag)) = (&self.facts.nvvm_dir, flag) {
            let name = format!("{}=", flag.name());
            args[flag.span().start] = Arg::glued(name, Piece::Text(dir.into()));
        }
    }

    /// The flag that keeps the scratch directory's random name out of debug information.
    fn hide_scratch_dir(&self, step: &Step, call: &DryRunCommand) -> Option<Arg> {
        let reads_scratch =
            self.plan.keep_dir.is_none() && step.inputs.iter().any(|file| file.is_scratch());
        (step.kind == StepKind::HostCompile
            && self.facts.host_family.is_some()
            && call.flags.has(FlagEffect::Debug)
            && reads_scratch)
            .then(|| {
                Arg(vec![
                    Piece::Text("-fdebug-prefix-map=".into()),
                    Piece::ScratchDir,
                    Piece::Text("=.".into()),
                ])
            })
    }
}

fn unreadable(line: &[u8]) -> NotUnderstood {
    NotUnderstood(format!(
        "this line of nvcc's plan is not understood: {}",
        line.as_bstr()
    ))
}
