//! `cudrive completions`. clap writes the script for the subcommands. It cannot describe nvcc's
//! options, so for bash, zsh and fish a part of ours follows, which completes a compile line.

use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;

use super::output::print;
use crate::args::{OwnOptions, SPECS};
use crate::diagnose::Code;
use crate::error::Result;
use crate::text::joined;

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
pub struct Args {
    shell: Shell,
}

impl Args {
    /// Prints the script for `cli`, which describes every subcommand.
    pub fn run(self, cli: Command) -> Result<ExitCode> {
        print(script(self.shell, cli))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// The completions of `cli` for `shell`.
pub fn script(shell: Shell, cli: Command) -> Vec<u8> {
    // zsh calls the function that is named after the program, which must be ours.
    let (name, before, after) = match shell {
        Shell::Bash => ("cudrive", "", include_str!("compile.bash")),
        Shell::Fish => ("cudrive", "", include_str!("compile.fish")),
        Shell::Zsh => (
            "cudrive_command",
            "#compdef cudrive\n",
            include_str!("compile.zsh"),
        ),
        _ => ("cudrive", "", ""),
    };
    let mut cli = with_codes(cli);
    let commands = joined(cli.get_subcommands().map(Command::get_name), " ");
    let after = after
        .replace("@COMMANDS@", &commands)
        .replace("@OPTIONS@", &joined(compile_words(), " "));
    let mut script = before.as_bytes().to_vec();
    clap_complete::generate(shell, &mut cli, name, &mut script);
    script.extend(after.as_bytes());
    script
}

/// Offers the finding codes as the values of `--allow`. The help leaves them out, as there are
/// dozens.
fn with_codes(command: Command) -> Command {
    let codes = || PossibleValuesParser::new(Code::ALL.iter().map(|code| code.name()));
    let offer = |arg: Arg| {
        if arg.get_id() == "allow" {
            arg.value_parser(codes())
        } else {
            arg
        }
    };
    command.mut_args(offer).mut_subcommands(with_codes)
}

/// Every option of a compile line, and `OPTION=VALUE` for those with few values. None needs quotes.
fn compile_words() -> Vec<String> {
    let mut words = Vec::new();
    let mut add = |name: String, values: &[&str]| {
        words.extend(values.iter().map(|value| format!("{name}={value}")));
        words.push(name);
    };
    for spec in SPECS {
        let values = spec.takes.choices().unwrap_or_default();
        add(format!("--{}", spec.long), values);
        if !spec.short.is_empty() {
            add(format!("-{}", spec.short), values);
        }
    }
    for arg in OwnOptions::command().get_arguments() {
        let values = arg.get_possible_values();
        let names = values.iter().map(|value| value.get_name());
        let names: Vec<&str> = names.filter(|_| arg.get_action().takes_values()).collect();
        add(format!("--{}", arg.get_long().unwrap_or_default()), &names);
    }
    words
}
