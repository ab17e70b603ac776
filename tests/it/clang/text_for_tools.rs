//! The text that build tools read as nvcc's, on a toolkit that has no nvcc.

use super::{NEWEST, with_clang};
use crate::support::Toolkit::*;

#[test]
fn the_banner_and_the_target_lists_are_nvccs() {
    let (ours, theirs) = (
        with_clang(NEWEST, Wheels12_9),
        with_clang(NEWEST, Conda12_9),
    );
    let but_the_date = |text: String| {
        let lines = text.lines().filter(|line| !line.starts_with("Built on "));
        Vec::from_iter(lines.map(String::from))
    };
    for question in ["--version --unheard-of", "-code-ls", "-arch-ls"] {
        let answer = ours.cudrive(question).ok().stdout;
        assert_eq!(
            but_the_date(answer),
            but_the_date(theirs.nvcc(question).ok().stdout)
        );
    }
}

#[test]
fn verbose_holds_what_cmake_parses() {
    let sandbox = with_clang(NEWEST, Wheels12_9);
    let probe = sandbox.cudrive("'' -v __cmake_determine_cuda").exits(1);
    probe.says(&[
        "#$ TOP=",
        "#$ NVVMIR_LIBRARY_DIR=",
        "#$ INCLUDES=-I",
        "#$ PATH=",
    ]);
    sandbox.write(
        "CMakeCUDACompilerId.cu",
        "int main() { return __NVCC__ - 1; }",
    );
    let text = sandbox
        .cudrive("--keep -v CMakeCUDACompilerId.cu")
        .ok()
        .stderr;
    assert_eq!(text.matches("-arch compute_").count(), 1);
    assert!(text.contains("-arch compute_52"));
    let libraries = text.lines().find_map(|it| it.strip_prefix("#$ LIBRARIES="));
    let link = text
        .lines()
        .rfind(|it| it.contains(libraries.unwrap()))
        .unwrap();
    assert!(
        link.starts_with("#$ /usr/bin/g++ ") && link.contains(" -lcudart_static "),
        "{link}"
    );
    sandbox.command("./a.out", "").silent();
}

#[test]
fn the_dry_run_for_sccache_is_one_line_that_makes_the_same_object() {
    let sandbox = with_clang(NEWEST, Wheels12_9);
    let line = "-arch=sm_80 '-DTEXT=\"a b\"' -c k.cu -o k.o";
    let plain = sandbox.cudrive(&format!("--dryrun {line}")).ok();
    plain.says(&["#$ PATH=", "--cuda-host-only", "ptxas -arch=sm_80"]);
    let text = sandbox
        .cudrive(&format!("--dryrun --keep --keep-dir d {line}"))
        .ok()
        .stderr;
    let command = text.lines().last().unwrap().strip_prefix("#$ ").unwrap();
    assert!(
        command.contains(" -E ") && command.contains(" -D__NVCC__"),
        "{command}"
    );
    assert!(!sandbox.path("k.o").exists());
    sandbox.command("sh", "-c").arg(command).silent();
    let replayed = sandbox.read("k.o");
    sandbox.cudrive(line).silent();
    assert!(replayed == sandbox.read("k.o"));
}
