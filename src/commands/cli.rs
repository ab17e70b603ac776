//! The subcommands, as clap parses them.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser, Subcommand};

use super::{cache, check, compdb, completions, doctor, env, inspect, install, list, profile};
use crate::config::Environment;
use crate::error::Result;

/// A drop-in nvcc and a CUDA toolchain checker
#[derive(Debug, Parser)]
#[command(name = "cudrive", disable_help_subcommand = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: CliCommand,
}

/// A subcommand, with its arguments.
#[derive(Debug, Subcommand)]
pub enum CliCommand {
    List(list::Args),
    Doctor(doctor::Args),
    Check(check::Args),
    Install(install::Args),
    Inspect(inspect::Args),
    Profile(profile::Args),
    Env(env::Args),
    Compdb(compdb::Args),
    Cache(cache::Args),
    Completions(completions::Args),
}

impl CliCommand {
    /// Parses `words`, which begin with a subcommand's name. It exits after an error or the help.
    pub fn of(words: Vec<OsString>) -> Self {
        let all = ["cudrive".into()].into_iter().chain(words.iter().cloned());
        let cli = Cli::try_parse_from(all).unwrap_or_else(|mut error| {
            let runs_a_build = words[0] == "env" || words[0] == "profile";
            // clap would have `--` put before the one word, which is in the middle of a build's command.
            if runs_a_build && error.kind() == ErrorKind::UnknownArgument {
                let name = words[0].display();
                let tip =
                    format!("a build's whole command goes after '--': cudrive {name} -- make -j8");
                error.insert(
                    ContextKind::Suggested,
                    ContextValue::StyledStrs(vec![tip.into()]),
                );
            }
            error.exit()
        });
        cli.command
    }

    pub fn run(self, env: &Environment) -> Result<ExitCode> {
        match self {
            Self::Inspect(args) => args.run(env),
            Self::Profile(args) => args.run(env),
            Self::Doctor(args) => args.run(env),
            Self::Check(args) => args.run(env),
            Self::Compdb(args) => args.run(env),
            Self::Env(args) => args.run(env),
            Self::List(args) => args.run(env),
            Self::Install(args) => args.run(env),
            Self::Cache(args) => args.run(env),
            Self::Completions(args) => args.run(Cli::command()),
        }
    }
}
