//! Keeps the dry runs in `fixtures/dry-runs`, which the planner's unit tests read, true to the real nvcc.

use crate::support::{Sandbox, Toolkit, assert_current, repository};

/// nvcc's variables, and then its answer to each of `commands` under a heading.
fn record(sandbox: &mut Sandbox, commands: &[&str]) -> String {
    let answer = sandbox.root().join("answer");
    sandbox.filter_dry_runs(&format!("tee '{}'", answer.display()));
    for input in ["other.cu", "k.ptx", "k.o", "other.o"] {
        sandbox.write(input, "");
    }
    let mut recording = String::new();
    for command in commands {
        sandbox.cudrive(command).arg("--plan").ok();
        let text = sandbox.text(&answer);
        fs_err::remove_file(&answer).unwrap();
        let (variables, rest): (Vec<_>, Vec<_>) = text.split_inclusive('\n').partition(|line| {
            line.split(' ')
                .nth(1)
                .is_some_and(|word| word.contains('='))
        });
        if recording.is_empty() {
            recording = variables.concat();
        }
        recording += &format!("## {command}\n{}", rest.concat());
    }
    without_the_machine(sandbox, &recording)
}

/// Fixes or drops all that differs between machines, runs and the updates of a release.
fn without_the_machine(sandbox: &Sandbox, recording: &str) -> String {
    let nvcc = sandbox.toolkit().program("nvcc");
    let script = format!(
        r#"s|{root}/tmp/[^" ]*/tmpxft_|/tmp/tmpxft_|g
           s|{root}/data/cudrive/views/[^/]*|/view|g
           s|{root}/work|/project|g
           s|{toolkit}|/cuda|g
           s|tmpxft_[0-9a-f]*_|tmpxft_00001234_|g
           s|--gnu_version=[0-9]*|--gnu_version=120200|g
           s| -D__CUDA[A-Z_]*_VER_[A-Z]*__=[0-9]*||g"#,
        root = sandbox.root().display(),
        toolkit = nvcc.ancestors().nth(2).unwrap().display(),
    );
    let sed = sandbox.command("sed", "").arg(script);
    let text = sed.stdin(recording).ok().stdout;
    assert_eq!(
        sandbox.filter(&text),
        text,
        "a path of this machine is left"
    );
    text
}

#[test]
fn the_recorded_dry_runs_are_what_nvcc_answers() {
    let table = fs_err::read_to_string(repository("fixtures/dry-runs/commands.txt")).unwrap();
    let commands: Vec<_> = (table.lines())
        .map(|row| row.split_once(" =>").unwrap().0)
        .collect();
    for toolkit in Toolkit::matrix(&[Toolkit::Wheels13_0], Toolkit::WITH_NVCC) {
        let mut sandbox = Sandbox::on(toolkit);
        let banner = sandbox.nvcc("--version").ok().stdout;
        let (_, rest) = banner.split_once("release ").unwrap();
        let (release, _) = rest.split_once(',').unwrap();
        let file = format!("fixtures/dry-runs/cuda-{release}.txt");
        assert_current(file, &record(&mut sandbox, &commands));
    }
}
