//! `cudrive [nvcc options] FILES`.

mod clang;
mod cure;
mod explain;
mod help;
mod nvidia;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use super::{NVCC_ERROR, print};
use crate::args::{CommandLine, Opt, PlanFormat, Request};
use crate::config::{Environment, Settings};
use crate::cuda::FrontEndKind;
use crate::diagnose::Finding;
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::provision::View;
use crate::report::text;
use crate::run::{self, Jobserver, Outcome, Scratch, Streams};
use crate::toolchain::{HostOptions, Machine, Toolchain};

/// How cudrive was called.
pub struct Caller<'a> {
    /// By the name `nvcc`, or through a view.
    pub as_nvcc: bool,
    pub view: Option<&'a Path>,
    pub jobserver: &'a Jobserver,
}

/// How a call ends.
pub enum Ending {
    Exit(u8),
    /// No step was run, for a reason that the caller is to show.
    Refused(Finding),
    /// This program takes cudrive's place: nvcc itself, or the one that `-run` built.
    Become(Command),
}

/// What a front end makes of a call.
enum Planned {
    Steps(Plan),
    /// There is nothing for cudrive to run.
    Over(Ending),
}

/// One call, with all that has been resolved for it.
struct Job<'a> {
    machine: &'a Machine<'a>,
    request: &'a Request,
    toolchain: Toolchain,
    view: View,
    scratch: Scratch,
}

pub fn main(args: Vec<OsString>, caller: &Caller, env: &Environment) -> Result<ExitCode> {
    let no_arguments = args.is_empty();
    let CommandLine { own, request } = CommandLine::parse(args, env)?;
    if own.cudrive_version {
        return print(concat!("cudrive ", env!("CARGO_PKG_VERSION"), "\n"))
            .map(|()| ExitCode::SUCCESS);
    }
    if !caller.as_nvcc && no_arguments {
        super::warn(help::usage());
        return Ok(ExitCode::FAILURE);
    }
    if !caller.as_nvcc && request.has(Opt::Help) {
        return print(help::full()).map(|()| ExitCode::SUCCESS);
    }
    let settings = Settings::resolve(&own.options, caller.view, env)?;
    let machine = Machine::new(env, &settings);
    super::install::on_demand(&machine)?;
    let mut streams = Streams {
        out: &mut io::stdout(),
        err: &mut io::stderr(),
        terminal: io::stderr().is_terminal(),
    };
    match compile(&machine, &request, own.plan, caller.jobserver, &mut streams)? {
        Ending::Exit(status) => Ok(status.into()),
        Ending::Refused(finding) => {
            streams.tell(text::cures(&[finding]));
            Ok(NVCC_ERROR.into())
        }
        Ending::Become(mut command) => {
            let error = command.exec();
            Err(Error::cannot_run(command.get_program(), &error))
        }
    }
}

/// Does what `call` asks. With `print_plan`, it shows the steps in place of running them.
pub fn compile(
    machine: &Machine,
    request: &Request,
    print_plan: Option<PlanFormat>,
    jobserver: &Jobserver,
    streams: &mut Streams,
) -> Result<Ending> {
    let toolkit = machine.unless_limited(machine.select())?;
    if let Some(output) = nvidia::answer(machine, &toolkit, request).transpose()? {
        return nvidia::relay(&output, &output.stderr, streams);
    }
    if let Some(text) = clang::answer(machine, &toolkit, request) {
        return print(text).map(|()| Ending::Exit(0));
    }
    let toolchain = machine.unless_limited(Toolchain::for_toolkit(
        machine,
        toolkit,
        &HostOptions::of(request),
    ))?;
    let request = &toolchain.resolve_native(machine, request)?;
    let job = Job {
        view: View::ensure(machine, &toolchain)?,
        scratch: Scratch::new(machine.env)?,
        machine,
        request,
        toolchain,
    };
    streams.tell(explain::choices(&job));
    let planned = match job.toolchain.front_end {
        FrontEndKind::Nvidia => nvidia::plan(&job, print_plan.is_some(), streams),
        FrontEndKind::Clang => clang::plan(&job, print_plan.is_some(), streams),
    };
    let mut planned = machine.unless_limited(planned)?;
    if let Planned::Steps(plan) = &mut planned {
        plan.keep_run_path(machine.env.var("LD_RUN_PATH"), &job.view.lib());
    }
    match (planned, print_plan) {
        (Planned::Over(ending), _) => Ok(ending),
        (Planned::Steps(plan), Some(PlanFormat::Text)) => streams
            .print(plan.to_text().as_bytes())
            .map(|()| Ending::Exit(0)),
        (Planned::Steps(plan), Some(PlanFormat::Json)) => streams
            .print(plan.to_json().as_bytes())
            .map(|()| Ending::Exit(0)),
        (Planned::Steps(plan), None) => job.run(&plan, jobserver, streams),
    }
}

impl Job<'_> {
    fn run(&self, plan: &Plan, jobserver: &Jobserver, streams: &mut Streams) -> Result<Ending> {
        self.protect_sources(plan)?;
        let context = run::Context {
            env: self.machine.env,
            settings: self.machine.settings,
            scratch: &self.scratch,
            jobserver,
            thread_cap: self.request.thread_cap(),
            verbose: self.request.has(Opt::Verbose),
        };
        Ok(match run::run(plan, &context, streams)? {
            Outcome::Finished => Ending::Exit(0),
            Outcome::Start(program) => Ending::Become(program),
            Outcome::Failed(failure) => {
                self.explain_failure(&failure, streams);
                Ending::Exit(failure.done.status.code())
            }
        })
    }

    /// nvcc would write the object over the source.
    fn protect_sources(&self, plan: &Plan) -> Result<()> {
        let identity = |path: &Path| {
            let meta = self
                .machine
                .env
                .cwd
                .join(path)
                .metadata()
                .ok()
                .filter(std::fs::Metadata::is_file)?;
            Some((meta.dev(), meta.ino()))
        };
        let sources: Vec<_> = self
            .request
            .inputs()
            .filter(|input| input.kind.is_source())
            .filter_map(|input| identity(input.path))
            .collect();
        for output in plan.steps.iter().flat_map(|step| &step.outputs) {
            if let Some(path) = output.outside_scratch()
                && identity(path).is_some_and(|output| sources.contains(&output))
            {
                return Err(
                    Error::new(format!("the output {} is also a source", path.display()))
                        .fix("give -o another name"),
                );
            }
        }
        Ok(())
    }
}
