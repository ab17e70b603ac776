//! `cudrive completions`.

use std::process::ExitCode;

use clap::CommandFactory;

use super::{Cli, print};
use crate::error::Result;

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "cudrive", &mut script);
        print(script)?;
        Ok(ExitCode::SUCCESS)
    }
}
