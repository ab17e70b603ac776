//! The command line: one thin file for the compiler and for each subcommand.

mod cache;
mod check;
mod checked_toolchain;
mod cli;
mod compdb;
mod compile;
mod completions;
mod doctor;
mod env;
mod inspect;
mod install;
mod list;
mod log;
#[cfg(test)]
mod manual;
mod output;
mod probe_program;
mod profile;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Subcommand;

use self::cli::CliCommand;
use self::output::{NVCC_ERROR, WRONG_CALL, warn};
use crate::config::{Environment, Pin};
use crate::run::Jobserver;

/// Runs cudrive on the process's arguments and environment.
///
/// Call it first, before any file is opened: it takes over the descriptors of make's jobserver.
pub fn main() -> ExitCode {
    // SAFETY: nothing has been opened yet.
    let jobserver = unsafe { Jobserver::inherit() };
    let mut args = std::env::args_os().peekable();
    let program = PathBuf::from(args.next().unwrap_or_default());
    let view = args
        .peek()
        .and_then(|word| word.as_bytes().strip_prefix(Pin::OPTION.as_bytes()))
        .map(|path| PathBuf::from(OsStr::from_bytes(path)));
    let args: Vec<OsString> = args.skip(view.iter().count()).collect();
    let caller = compile::Caller {
        as_nvcc: view.is_some() || program.ends_with("nvcc"),
        view: view.as_deref(),
        jobserver: &jobserver,
    };
    let is_subcommand = !caller.as_nvcc
        && args
            .first()
            .and_then(|word| word.to_str())
            .is_some_and(CliCommand::has_subcommand);
    let outcome = Environment::of_process()
        .and_then(|env| log::start(&env).map(|()| env))
        .and_then(|env| match is_subcommand {
            true => CliCommand::of(args).run(&env),
            false => compile::main(args, &caller, &env),
        });
    outcome.unwrap_or_else(|error| {
        warn(error.render());
        ExitCode::from(if is_subcommand {
            WRONG_CALL
        } else {
            NVCC_ERROR
        })
    })
}
