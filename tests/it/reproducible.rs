//! Uncached compiles give the same bytes every time, which nvcc's do not.

use crate::support::{Sandbox, Toolkit, repository};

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
fn objects_that_record_their_sources_name_or_a_random_number() {
    assert_repeatable(&[
        "-c unit.cu -g -Xcompiler -fsanitize=address,-fsanitize=undefined",
        "-dc unit.cu -dlto -Xcompiler -fsanitize=undefined",
        "-c unit.cu -Xcompiler -flto",
        "-c main.cpp -Xcompiler -flto --frontend=clang",
    ]);
}

#[test]
fn device_links_archives_and_programs() {
    assert_repeatable(&[
        "-rdc=true -dlink -g unit.cu",
        "-rdc=true -dlto unit.cu main.cpp",
        "-lib main.cpp",
    ]);
}

#[test]
fn another_checkout_gives_the_same_object() {
    for front_end in ["nvidia", "clang"] {
        let [first, second] = [(); 2].map(|()| {
            let sandbox = Sandbox::on(Toolkit::Wheels13_0);
            let source = sandbox
                .copy(repository("tests/programs"), "src")
                .join("features.cu");
            let line = format!("--no-cache --frontend={front_end} --extended-lambda -dc");
            sandbox.cudrive(&line).arg(source).silent();
            sandbox.read("features.o")
        });
        assert!(first == second, "{front_end}");
    }
}
