//! The manual pages, the help and the completions.

use crate::support::{Sandbox, Toolkit, repository, tool};

#[test]
fn the_man_pages_are_clean() {
    let pages = fs_err::read_dir(repository("man"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    Sandbox::new()
        .command(tool("mandoc"), "-Tlint")
        .args(pages)
        .silent();
}

#[test]
fn each_shell_reads_its_completions() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox.cudrive(&format!("completions {shell}")).ok();
        script.says(&["doctor", "toolkit"]);
        sandbox.write("script", &script.stdout);
        sandbox.command(tool(shell), "-n script").silent();
    }
}

#[test]
fn the_help_has_every_option_that_any_nvcc_lists() {
    let ours = Sandbox::new().cudrive("--help").ok().stdout;
    let ours: Vec<_> = ours
        .split_whitespace()
        .map(|word| word.trim_end_matches(','))
        .collect();
    for &toolkit in Toolkit::WITH_NVCC.iter() {
        let help = Sandbox::on(toolkit).nvcc("--help").ok().stdout;
        let rows: Vec<_> = help.lines().filter(|line| line.starts_with("--")).collect();
        assert!(rows.len() > 120, "{toolkit:?} lists {} options", rows.len());
        for row in rows {
            let mut words = row.split_whitespace();
            for name in [words.next(), words.next_back()].into_iter().flatten() {
                assert!(
                    ours.contains(&name.trim_matches(['(', ')'])),
                    "{toolkit:?}: {row}"
                );
            }
        }
    }
}
