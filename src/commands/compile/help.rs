//! `cudrive --help`.

use std::fmt::Write;

use clap::CommandFactory;

use crate::args::{OwnOptions, SPECS};
use crate::commands::cli::Cli;

/// The summary, the forms of a call, and the commands.
fn head() -> String {
    let template = "{about}\n\nUsage: cudrive [nvcc options] FILES\n       cudrive COMMAND [options]\n\nCommands:\n{subcommands}";
    Cli::command()
        .help_template(template)
        .render_help()
        .to_string()
}

/// The short text for a call with no arguments.
pub fn usage() -> String {
    format!(
        "{}\nSee `cudrive --help` for every option, and `cudrive COMMAND --help`.\n",
        head()
    )
}

/// The text of `--help`, with every option.
pub fn full() -> String {
    let own = OwnOptions::command()
        .help_template("{options}")
        .render_help();
    let mut text = format!("{}\ncudrive's own options:\n{own}", head());
    for group in SPECS.chunk_by(|a, b| a.group == b.group) {
        let _ = writeln!(text, "\n{}:", group[0].group);
        for spec in group {
            let _ = writeln!(text, "  {}\n          {}", spec.synopsis(), spec.help);
        }
    }
    text
}
