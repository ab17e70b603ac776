//! The subcommands, as clap parses them.

use std::process::ExitCode;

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
