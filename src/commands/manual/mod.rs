//! Generates `man/` and the compatibility page from the tables, and tests that they are current.

mod compatibility;
mod coverage;
mod man;

use clap::CommandFactory;

use super::cli::Cli;
use crate::generated::assert_current;

#[test]
fn the_man_pages_are_current() {
    let cli = Cli::command();
    assert_current("man/cudrive.1", &man::compiler(&cli));
    for command in cli.get_subcommands() {
        assert_current(
            format!("man/cudrive-{}.1", command.get_name()),
            &man::subcommand(command),
        );
    }
}

#[test]
fn the_compatibility_page_is_current() {
    assert_current("docs/options.md", &compatibility::page());
}
