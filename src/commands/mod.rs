//! The command line: one thin file for the compiler and for each subcommand.

mod completions;
mod inspect;
mod install;
mod list;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::config::Environment;
use crate::error::Result;

/// A subcommand's exit status for a wrong call or unreadable input.
const WRONG_CALL: u8 = 2;

/// A drop-in nvcc and a CUDA toolchain checker
#[derive(Debug, Parser)]
#[command(name = "cudrive", disable_help_subcommand = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    List(list::Args),
    Install(install::Args),
    Inspect(inspect::Args),
    Completions(completions::Args),
}

impl Command {
    fn run(self, env: &Environment) -> Result<ExitCode> {
        match self {
            Self::Inspect(args) => args.run(env),
            Self::List(args) => args.run(env),
            Self::Install(args) => args.run(env),
            Self::Completions(args) => args.run(),
        }
    }
}

/// Runs cudrive on the process's arguments and environment.
pub fn main() -> ExitCode {
    let argv: Vec<OsString> = std::env::args_os().collect();
    let outcome = Environment::of_process().and_then(|env| Cli::parse_from(argv).command.run(&env));
    outcome.unwrap_or_else(|error| {
        warn(error.render());
        ExitCode::from(WRONG_CALL)
    })
}

/// Writes to standard output. A reader that has gone away is no error.
fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(crate::error::Error::new(
            format!("cannot write to standard output: {error}"),
        )),
        _ => Ok(()),
    }
}

/// Writes to standard error, where a failure has nowhere left to be reported.
fn warn(text: impl AsRef<[u8]>) {
    let _ = io::stderr().write_all(text.as_ref());
}
