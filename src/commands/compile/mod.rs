//! `cudrive [nvcc options] FILES`.

mod cure;
mod ending;
mod explain;
mod help;
mod no_plan;
mod steps;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::ExitCode;

pub use self::ending::Ending;
use super::{NVCC_ERROR, print};
use crate::args::{CommandLine, Opt, PlanFormat, Request};
use crate::config::{Environment, Settings};
use crate::cuda::FrontEndKind;
use crate::error::{Error, Result};
use crate::frontend::clang::ClangFrontEnd;
use crate::frontend::nvidia::NvidiaFrontEnd;
use crate::frontend::{Answer, Compilation, FrontEnd};
use crate::provision::View;
use crate::report::text;
use crate::run::{Jobserver, Scratch, Streams};
use crate::toolchain::{HostOptions, Machine, Toolchain};

/// How cudrive was called.
pub struct Caller<'a> {
    /// Whether it was by the name `nvcc`, or through a view.
    pub as_nvcc: bool,
    pub view: Option<&'a Path>,
    pub jobserver: &'a Jobserver,
}

/// Runs a compile command of this process.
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
        Ending::Exec(mut command) => {
            let error = command.exec();
            Err(Error::cannot_run(command.get_program(), &error))
        }
    }
}

/// Does what `request` asks. With `print_plan`, it shows the steps in place of running them.
pub fn compile(
    machine: &Machine,
    request: &Request,
    print_plan: Option<PlanFormat>,
    jobserver: &Jobserver,
    streams: &mut Streams,
) -> Result<Ending> {
    let toolkit = machine.unless_limited(machine.select())?;
    // An nvcc that is there answers for itself, whichever front end would compile.
    let answer = match toolkit.own_front_end() {
        FrontEndKind::Nvidia => NvidiaFrontEnd::answer,
        FrontEndKind::Clang => ClangFrontEnd::answer,
    };
    match answer(machine, &toolkit, request)? {
        Some(Answer::Reply(reply)) => return no_plan::show(&reply, streams),
        Some(Answer::OwnHelp) => return print_and_exit(&help::full(), streams),
        None => {}
    }
    let toolchain = machine.unless_limited(Toolchain::for_toolkit(
        machine,
        toolkit,
        &HostOptions::of(request),
    ))?;
    let request = &toolchain.resolve_native(machine, request)?;
    let view = View::ensure(machine, &toolchain)?;
    let scratch = Scratch::new(machine.env)?;
    let compilation = Compilation {
        machine,
        request,
        toolchain: &toolchain,
        view: &view,
        scratch_dir: scratch.path(),
        prints_plan: print_plan.is_some(),
    };
    streams.tell(explain::choices(&compilation));
    let compile_with = match toolchain.front_end() {
        FrontEndKind::Nvidia => compile_with::<NvidiaFrontEnd>,
        FrontEndKind::Clang => compile_with::<ClangFrontEnd>,
    };
    compile_with(&compilation, print_plan, &scratch, jobserver, streams)
}

/// Has the front end `F` probe and plan, and then prints or runs the steps.
fn compile_with<F: FrontEnd>(
    compilation: &Compilation,
    print_plan: Option<PlanFormat>,
    scratch: &Scratch,
    jobserver: &Jobserver,
    streams: &mut Streams,
) -> Result<Ending> {
    let machine = compilation.machine;
    let planned = F::probe(compilation).and_then(|facts| F::plan(compilation.request, &facts));
    let mut plan = match planned {
        Ok(plan) => machine.unless_limited(Ok(plan))?,
        Err(instead) => return machine.unless_limited(no_plan::end(compilation, instead, streams)),
    };
    plan.keep_run_path(machine.env.var("LD_RUN_PATH"), &compilation.view.lib());
    match print_plan {
        Some(PlanFormat::Text) => print_and_exit(&plan.to_text(), streams),
        Some(PlanFormat::Json) => print_and_exit(&plan.to_json(), streams),
        None => steps::run(compilation, &plan, scratch, jobserver, streams),
    }
}

fn print_and_exit(text: &str, streams: &mut Streams) -> Result<Ending> {
    streams.print(text.as_bytes()).map(|()| Ending::Exit(0))
}
