//! Tests that the man pages and the completions leave nothing out.

use std::collections::BTreeSet;

use clap::{Command, CommandFactory, ValueEnum};
use clap_complete::Shell;
use walkdir::WalkDir;

use super::man;
use crate::commands::cli::Cli;
use crate::commands::completions;
use crate::generated::repository;

/// The variables that cudrive sets for itself, and that are no settings.
const INTERNAL_VARIABLES: &[&str] = &["CUDRIVE_ENV_DEFAULTS", "CUDRIVE_PROBING"];

/// The names of `command`, of the commands below it, and of all their long options.
fn names(command: &Command) -> Vec<&str> {
    let shown = command.get_arguments().filter(|arg| !arg.is_hide_set());
    let options = shown.filter_map(|arg| arg.get_long());
    let below = command.get_subcommands().flat_map(names);
    options.chain(below).chain([command.get_name()]).collect()
}

/// The words of a page or a script, without the dashes before an option.
fn words(text: &str) -> BTreeSet<String> {
    let text = text.replace("\\-", "-");
    let words = text.split(|it: char| !it.is_ascii_alphanumeric() && !"-_".contains(it));
    words.map(|word| word.trim_matches('-').into()).collect()
}

#[test]
fn the_man_pages_have_every_subcommand_with_its_options() {
    let cli = Cli::command();
    let main_page = words(&man::compiler(&cli));
    let mut pages = BTreeSet::from(["cudrive.1".to_owned()]);
    for command in cli.get_subcommands() {
        let title = format!("cudrive-{}", command.get_name());
        assert!(main_page.contains(&title), "cudrive.1 lacks {title}");
        let page = words(&man::subcommand(command).to_lowercase());
        for name in names(command) {
            assert!(page.contains(name), "{title}.1 lacks {name}");
        }
        pages.insert(format!("{title}.1"));
    }
    let files = fs_err::read_dir(repository("man")).unwrap();
    let files = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    assert_eq!(BTreeSet::from_iter(files), pages);
}

#[test]
fn every_shell_completes_every_subcommand_with_its_options() {
    let cli = Cli::command();
    for &shell in Shell::value_variants() {
        let script = completions::script(shell, cli.clone());
        let script = words(&String::from_utf8(script).unwrap());
        for name in names(&cli) {
            assert!(script.contains(name), "{shell} lacks {name}");
        }
    }
}

/// A variable is known by its name in quotes, anywhere in the source.
#[test]
fn the_man_page_has_every_variable() {
    let page = words(&man::compiler(&Cli::command()));
    let mut variables = BTreeSet::new();
    for file in WalkDir::new(repository("src")) {
        let path = file.unwrap().into_path();
        if path.extension().is_some_and(|suffix| suffix == "rs") {
            let text = fs_err::read_to_string(path).unwrap();
            let is_name = |text: &&str| {
                let is_part =
                    |it: char| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_';
                text.starts_with("CUDRIVE_") && !text.ends_with('_') && text.chars().all(is_part)
            };
            variables.extend(text.split('"').filter(is_name).map(String::from));
        }
    }
    assert!(variables.contains("CUDRIVE_TOOLKIT"));
    variables.retain(|name| !page.contains(name) && !INTERNAL_VARIABLES.contains(&name.as_str()));
    assert!(variables.is_empty(), "add {variables:?} to man.rs");
}
