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

/// The words that `shell` offers at the end of each of `lines`, with the script `completions` loaded.
fn offers(sandbox: &Sandbox, shell: &str, lines: &[&str]) -> Vec<String> {
    // bash and zsh complete only on a terminal, which zsh's zpty provides.
    let typing = r#"zmodload zsh/zpty
        zpty -e shell "TERM=dumb $1"
        zpty -w shell "$2; source ./completions; PS1=READ''Y"
        zpty -r shell text '*READY*'
        for line in "${@:3}"; do
            zpty -w shell "$line"$'\t\C-u'"echo DON''E"
            zpty -r shell text '*DONE*READY*'
            print -r -- "${text//[$'\a\r\n']}"
        done"#;
    let (start, setup) = match shell {
        "bash" => ("bash --norc -i", "bind 'set show-all-if-ambiguous on'"),
        "zsh" => (
            "zsh -f -i",
            "unsetopt list_ambiguous; autoload -U compinit; compinit -u -D",
        ),
        _ => {
            let script = "source completions; for line in $argv; echo (complete -C $line); end";
            let output = sandbox
                .command(tool("fish"), "--no-config -c")
                .arg(script)
                .args(lines)
                .ok();
            return output.stdout.lines().map(String::from).collect();
        }
    };
    let typist = sandbox
        .command(tool("zsh"), "-f -c")
        .args([typing, "zsh", start, setup]);
    typist
        .args(lines)
        .ok()
        .stdout
        .lines()
        .map(String::from)
        .collect()
}

#[test]
fn each_shell_completes_commands_options_values_and_files() {
    let sandbox = Sandbox::new();
    sandbox.write("saxpy.cu", "");
    let cases = [
        ("cudrive doc", "doctor"),
        ("cudrive sax", "saxpy.cu"),
        ("cudrive -O2 -c sax", "saxpy.cu"),
        ("cudrive -c -genc", "-gencode"),
        ("cudrive -c --toolk", "--toolkit"),
        ("cudrive --frontend=nv", "nvidia"),
        ("cudrive inspect sax", "saxpy.cu"),
        ("cudrive inspect --no-j", "--no-jit"),
        ("cudrive inspect --allow no-k", "no-kernel-image"),
    ];
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox.cudrive(&format!("completions {shell}")).ok();
        sandbox.write("completions", &script.stdout);
        let offered = offers(&sandbox, shell, &cases.map(|(line, _)| line));
        assert_eq!(offered.len(), cases.len(), "{shell}: {offered:?}");
        for ((line, word), offered) in cases.iter().zip(offered) {
            assert!(offered.contains(word), "{shell}, {line}: {offered:?}");
        }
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
