//! From the dry run's lines to steps.

use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::dryrun::{self, Line, PREFIX};
use super::files::Files;
use super::{NotUnderstood, Question, module_id, overlap, tools};
use crate::args::{Mode, Opt, Request};
use crate::cuda::Release;
use crate::plan::make_repeatable;
use crate::plan::shell::{self, Quote};
use crate::plan::{
    Action, Arg, Builtin, Command, File, Piece, Plan, Staging, Step, StepKind, Vars, depfile_step,
};

/// Where cudafe++ and cicc are known to take a module id that they did not make, and the fatbin
/// can go in after the host compile. Elsewhere the steps are nvcc's own, and so is the module id.
const TESTED_RELEASES: RangeInclusive<Release> = Release::new(12, 0)..=Release::new(13, 5);

/// nvcc does these options' work itself, in no line of its dry run.
pub const DONE_INSIDE_NVCC: &[Opt] = &[
    Opt::Time,
    Opt::CleanTargets,
    Opt::DeviceTimeTrace,
    Opt::HostLinkerScript,
    Opt::AugmentHostLinkerScript,
    Opt::Verbose2,
];

/// The facts of the machine that the planner needs.
pub struct Setup<'a> {
    pub cwd: &'a Path,
    /// The `TMPDIR` of the dry run.
    pub temp_dir: &'a Path,
    pub release: Release,
    /// cicc reads it, though no argument names it.
    pub libdevice: Option<&'a Path>,
    /// Where nvlink finds libnvvm, if that is not in the toolkit's own `nvvm`.
    pub nvvm_dir: Option<PathBuf>,
    pub host_compiler: &'a Path,
    /// Whether the host compiler is gcc or clang.
    pub ordinary_host: bool,
    /// Whether it is a script or a launcher, which may add any flag: `-flto`, `--coverage`.
    pub wrapped_host: bool,
    /// A source's absolute path, with links resolved.
    pub locate: &'a dyn Fn(&Path) -> PathBuf,
}

/// Whether a dry run can show the call's work. This comes first, since even a dry run acts on `--time`.
pub fn check_askable(request: &Request, question: &Question) -> Result<(), NotUnderstood> {
    if let Some(opt) = DONE_INSIDE_NVCC.iter().find(|&&opt| request.has(opt)) {
        return Err(NotUnderstood(format!("only nvcc itself can do {opt}")));
    }
    if question
        .words
        .iter()
        .any(|word| word.as_bytes().contains(&b'\n'))
    {
        return Err(NotUnderstood(
            "a flag holds a line break, which nvcc's plan cannot show".into(),
        ));
    }
    Ok(())
}

/// `answer` is what `nvcc --dryrun` printed for `question`.
pub fn plan(
    request: &Request,
    question: &Question,
    answer: &[u8],
    setup: &Setup,
) -> Result<Plan, NotUnderstood> {
    super::completeness::check(request, answer)?;
    let answer = dryrun::with_stable_names(answer, setup.temp_dir);
    let mut planner = Planner {
        request,
        question,
        setup,
        plan: Plan {
            keep_dir: request.keep_dir().map(Path::to_owned),
            ..Plan::default()
        },
        vars: Vars::default(),
        files: Files::new(question, setup),
        passes: Vec::new(),
        staging: Staging::new(request.keep_dir().is_some(), setup.wrapped_host),
    };
    question.stdin().into_iter().for_each(|output| {
        planner.push(Step::builtin(Builtin::Stdin { output }, Some("-".as_ref())))
    });
    let mut lines = answer.lines().peekable();
    while let Some(text) = lines.next() {
        planner.line(text, lines.peek().is_none())?;
    }
    let mut plan = planner.plan;
    if plan.keep_dir.is_none()
        && setup.ordinary_host
        && !setup.wrapped_host
        && TESTED_RELEASES.contains(&setup.release)
    {
        plan.steps = overlap::host_beside_ptxas(plan.steps);
    }
    if TESTED_RELEASES.contains(&setup.release) {
        plan.steps = module_id::supply(plan.steps, request, setup.cwd);
    }
    if plan.keep_dir.is_none() && setup.ordinary_host && !setup.wrapped_host {
        for step in &mut plan.steps {
            make_repeatable(step, setup.cwd, request.path(Opt::Output));
        }
    }
    Ok(plan)
}

struct Planner<'a> {
    request: &'a Request,
    question: &'a Question,
    setup: &'a Setup<'a>,
    plan: Plan,
    vars: Vars,
    files: Files<'a>,
    /// The steps that preprocessed a source since the last depfile.
    passes: Vec<usize>,
    staging: Staging,
}

impl Planner<'_> {
    fn line(&mut self, text: &[u8], is_last: bool) -> Result<(), NotUnderstood> {
        let echo = || self.question.restore(&text[PREFIX.len()..]);
        match Line::of(text) {
            Line::Message => self
                .plan
                .warnings
                .extend([self.question.restore_message(text), b"\n".into()].concat()),
            Line::Variable(name, value) => {
                self.plan.preamble.extend([text, b"\n"].concat());
                Vars::make_mut(&mut self.vars).push((name.to_owned(), value.to_owned()));
            }
            Line::Remove => self
                .plan
                .steps
                .last_mut()
                .into_iter()
                .for_each(|step| step.echo.push(echo())),
            Line::FilterDependencies(output) => self.depfile(output, echo())?,
            Line::Internal => return Err(unreadable(text)),
            Line::Command(line) => {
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
            .map(|name| File::workspace(self.question.restore(name).show(Path::new(""))));
        let mut step = depfile_step(self.request, &source, inputs, Vec::new(), output);
        step.echo.push(echo);
        self.push_staged(step, &[]);
        Ok(())
    }

    fn command(&mut self, line: &[u8], runs_the_program: bool) -> Result<(), NotUnderstood> {
        if shell::open_quote(line) != Quote::None {
            return Err(unreadable(line));
        }
        let split = shell::split(line, &self.vars);
        let mut words: Vec<_> = split
            .words
            .iter()
            .map(|word| self.question.restore(word.as_bytes()))
            .collect();
        let host = self.setup.host_compiler.file_name().unwrap_or_default();
        let kind = if runs_the_program {
            StepKind::Run
        } else {
            tools::kind(&words, host)
        };
        let mut step = Step {
            env: self.vars.clone(),
            source: self
                .question
                .source_of(line)
                .filter(|_| !matches!(kind, StepKind::Nvlink | StepKind::Link | StepKind::Archive))
                .map(Path::to_owned),
            target: tools::target(kind, &words),
            echo: vec![self.question.restore(line)],
            ..Step::new(kind, Action::Shell(Arg::default()))
        };
        self.files
            .connect(&mut step, &mut words)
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
            self.supply_nvvm_dir(&mut words);
            words.extend(self.hide_scratch_dir(&step, &words));
            if tools::writes_ir(kind, &words) {
                words.iter_mut().for_each(Arg::spell_out_location);
            }
            let (program, args) = words.split_first().ok_or_else(|| unreadable(line))?;
            step.action = Action::Spawn(Command::new(program.show(Path::new("")), args.to_vec()));
        }
        self.push_staged(step, &words);
        Ok(())
    }

    /// The line for the shell, with each file lifted out of the quotes that nvcc put around it.
    fn script(&self, line: &[u8]) -> Arg {
        let mut script = Vec::new();
        let mut so_far = Vec::new();
        for piece in self.question.restore(line).0 {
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

    fn supply_nvvm_dir(&self, words: &mut [Arg]) {
        const FLAG: &str = "-nvvmpath=";
        let is_flag = |word: &&mut Arg| word.leading_text().starts_with(FLAG.as_bytes());
        if let (Some(dir), Some(word)) = (&self.setup.nvvm_dir, words.iter_mut().rfind(is_flag)) {
            *word = Arg::glued(FLAG, Piece::Text(dir.into()));
        }
    }

    /// The flag that keeps the scratch directory's random name out of debug information.
    fn hide_scratch_dir(&self, step: &Step, words: &[Arg]) -> Option<Arg> {
        let debugs = words
            .iter()
            .any(|word| word.leading_text().starts_with(b"-g"));
        let reads_scratch =
            self.plan.keep_dir.is_none() && step.inputs.iter().any(|file| file.is_scratch());
        (step.kind == StepKind::HostCompile && self.setup.ordinary_host && debugs && reads_scratch)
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
