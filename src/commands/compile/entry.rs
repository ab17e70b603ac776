//! A compile that this process was started for: its arguments, its streams and its exit status.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::ExitCode;

use super::{Ending, compile, help};
use crate::args::{CommandLine, Opt};
use crate::commands::install;
use crate::commands::output::{NVCC_ERROR, print, warn};
use crate::config::{Environment, Settings};
use crate::error::{Error, Result};
use crate::report::text;
use crate::run::{Jobserver, Streams};
use crate::toolchain::Machine;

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
        warn(help::usage());
        return Ok(ExitCode::FAILURE);
    }
    if !caller.as_nvcc && request.has(Opt::Help) {
        return print(help::full()).map(|()| ExitCode::SUCCESS);
    }
    let settings = Settings::resolve(&own.options, caller.view, env)?;
    let machine = Machine::new(env, &settings);
    install::on_demand(&machine)?;
    let mut streams = Streams {
        out: &mut io::stdout(),
        err: &mut io::stderr(),
        terminal: io::stderr().is_terminal(),
    };
    match compile(&machine, &request, own.plan, caller.jobserver, &mut streams)? {
        Ending::Exit(status) => Ok(status.into()),
        Ending::ShowHelp => print(help::full()).map(|()| ExitCode::SUCCESS),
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
