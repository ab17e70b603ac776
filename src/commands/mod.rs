//! The command line: one thin file for the compiler and for each subcommand.

mod cache;
mod check;
mod checked_toolchain;
mod compdb;
mod compile;
mod completions;
mod doctor;
mod env;
mod inspect;
mod install;
mod list;
#[cfg(test)]
mod manual;
mod probe_program;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::config::{Environment, Pin};
use crate::error::Result;
use crate::run::Jobserver;

/// A subcommand's exit status for a wrong call or unreadable input.
const WRONG_CALL: u8 = 2;
/// A compile's exit status for an error of the driver's own, as nvcc's.
const NVCC_ERROR: u8 = 1;

/// A drop-in nvcc and a CUDA toolchain checker
#[derive(Debug, Parser)]
#[command(name = "cudrive", disable_help_subcommand = true)]
struct Cli {
    #[command(subcommand)]
    command: CliCommand,
}

#[derive(Debug, Subcommand)]
enum CliCommand {
    List(list::Args),
    Doctor(doctor::Args),
    Check(check::Args),
    Install(install::Args),
    Inspect(inspect::Args),
    Env(env::Args),
    Compdb(compdb::Args),
    Cache(cache::Args),
    Completions(completions::Args),
}

impl CliCommand {
    fn run(self, env: &Environment) -> Result<ExitCode> {
        match self {
            Self::Inspect(args) => args.run(env),
            Self::Doctor(args) => args.run(env),
            Self::Check(args) => args.run(env),
            Self::Compdb(args) => args.run(env),
            Self::Env(args) => args.run(env),
            Self::List(args) => args.run(env),
            Self::Install(args) => args.run(env),
            Self::Cache(args) => args.run(env),
            Self::Completions(args) => args.run(),
        }
    }
}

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
    let outcome = Environment::of_process().and_then(|env| match is_subcommand {
        true => Cli::parse_from(["cudrive".into()].into_iter().chain(args))
            .command
            .run(&env),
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

/// Writes to standard output. A reader that has gone away is no error.
fn print(text: impl AsRef<[u8]>) -> Result<()> {
    crate::system::write_output(&mut io::stdout(), text.as_ref())
}

/// Writes to standard error, where a failure has nowhere left to be reported.
fn warn(text: impl AsRef<[u8]>) {
    let _ = io::stderr().write_all(text.as_ref());
}
