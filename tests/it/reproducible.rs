//! Uncached compiles give the same bytes every time, which nvcc's do not.

use std::path::Path;

use crate::support::{Sandbox, Toolkit, matrix, repository};

/// Runs each line twice, and compares the file `out`.
#[track_caller]
fn assert_repeatable(lines: &[&str]) {
    for toolkit in Toolkit::matrix(&[Toolkit::Wheels13_0], Toolkit::WITH_NVCC) {
        let sandbox = Sandbox::on(toolkit);
        // With no external definition, nvcc's module id holds its process id.
        sandbox.write("unit.cu", "namespace { __global__ void k(int *p) { ++*p; } }\nstatic int launched = (k<<<1, 1>>>(0), 1);\n");
        for line in lines {
            let [first, second] = [(); 2].map(|()| {
                sandbox
                    .cudrive(line)
                    .args(["-arch=sm_80", "--no-cache", "-o", "out"])
                    .silent();
                let bytes = sandbox.read("out");
                fs_err::remove_file(sandbox.path("out")).unwrap();
                bytes
            });
            assert!(first == second, "on {toolkit}, `{line}` is not repeatable");
        }
    }
}

#[test]
fn objects_with_debug_and_line_information() {
    assert_repeatable(&["-c -g -G unit.cu", "-c -lineinfo unit.cu"]);
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn objects_that_record_their_sources_name_or_a_random_number() {
    assert_repeatable(&[
        "-c unit.cu -g -Xcompiler -fsanitize=address,-fsanitize=undefined",
        "-dc unit.cu -dlto -Xcompiler -fsanitize=undefined",
        "-c unit.cu -Xcompiler -flto",
        "-c main.cpp -Xcompiler -flto --frontend=clang",
    ]);
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn device_links_archives_and_programs() {
    assert_repeatable(&[
        "-rdc=true -dlink -g unit.cu",
        "-rdc=true -dlto unit.cu main.cpp",
        "-lib main.cpp",
    ]);
}

/// clang 22 leaves a hash of the source's path, as the command spells it, among its object's strings.
#[test]
fn another_checkout_gives_the_same_object() {
    for front_end in matrix(&["clang"], &["nvidia", "clang"]) {
        let [first, second] = [(); 2].map(|()| {
            let sandbox = Sandbox::on(Toolkit::Wheels13_0);
            let dir = sandbox.copy(repository("tests/programs"), "src");
            let line = format!("--no-cache --frontend={front_end} --extended-lambda -dc");
            let build = |source: &Path| {
                sandbox.cudrive(&line).arg(source).silent();
                let mut report = sandbox.cudrive("inspect --json features.o").ok().json();
                (
                    report["files"][0]["modules"][0]["id"].take(),
                    sandbox.read("features.o"),
                )
            };
            [
                build("src/features.cu".as_ref()),
                build(&dir.join("features.cu")),
            ]
        });
        assert!(first[0] == second[0], "{front_end}");
        assert!(
            first[1].0.is_string() && first[1].0 == second[1].0,
            "{front_end}"
        );
        assert!(front_end == "clang" || first[1] == second[1]);
    }
}
