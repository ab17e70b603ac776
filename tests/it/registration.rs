//! Whole programs under the recording runtime: what they register and launch.

use crate::support::{Sandbox, Toolkit, matrix, recorder, repository};

fn with_programs(toolkit: Toolkit) -> Sandbox {
    let sandbox = Sandbox::on(toolkit);
    sandbox.copy(repository("tests/programs"), ".");
    sandbox
}

#[test]
fn every_kind_of_kernel_and_variable_is_registered_and_launched() {
    let sandbox = with_programs(Toolkit::Wheels13_0);
    sandbox
        .cudrive("features.cu --extended-lambda -arch=sm_80")
        .arg(recorder())
        .silent();
    insta::assert_snapshot!(sandbox.record("a.out"), @r"
    fatbin 0
    kernel 0 (anonymous namespace)::anonymous(int)
    kernel 0 outer::nested(double)
    kernel 0 void apply<main::{lambda(int)#1}>(main::{lambda(int)#1}, int)
    kernel 0 void generic<float>(float)
    kernel 0 void generic<int>(int)
    kernel 0 unmangled
    kernel 0 internal(int)
    kernel 0 plain(float*, int)
    variable 0 counter, 4 bytes
    variable 0 weights, 16 bytes, constant
    variable 0 hidden, 4 bytes
    complete 0
    copy 0 weights, 16 bytes
    launch 0 plain(float*, int) <<<1x1x1, 32x1x1, 0>>> 0x1000 1
    launch 0 internal(int) <<<2x1x1, 1x1x1, 0>>> 2
    launch 0 unmangled <<<3x2x1, 4x4x2, 0>>>
    launch 0 outer::nested(double) <<<4x1x1, 1x1x1, 0>>> 4.5
    launch 0 (anonymous namespace)::anonymous(int) <<<5x1x1, 1x1x1, 0>>> 5
    launch 0 void generic<int>(int) <<<6x1x1, 1x1x1, 64>>> 6
    launch 0 void generic<float>(float) <<<7x1x1, 1x1x1, 64>>> 7.5
    launch 0 void apply<main::{lambda(int)#1}>(main::{lambda(int)#1}, int) <<<8x1x1, 1x1x1, 0>>> _ 8
    unregister 0
    ");
}

#[test]
fn programs_ask_the_same_of_the_runtime_as_nvccs() {
    for toolkit in Toolkit::matrix(&[Toolkit::Conda12_0], Toolkit::WITH_NVCC) {
        let sandbox = with_programs(toolkit);
        sandbox.write("managed.cu", "__managed__ int shared_count;\n");
        let lines = [
            "-arch=sm_80 features.cu managed.cu --extended-lambda --default-stream per-thread",
            "-arch=sm_80 -rdc=true caller.cu callee.cu",
        ];
        for line in matrix(&lines[..1], &lines) {
            sandbox
                .nvcc(line)
                .args(["-o", "theirs"])
                .arg(recorder())
                .silent();
            sandbox
                .cudrive(line)
                .args(["-o", "ours"])
                .arg(recorder())
                .silent();
            let (theirs, ours) = (sandbox.record("theirs"), sandbox.record("ours"));
            assert!(theirs.details("launch").len() >= 2, "{theirs}");
            assert_eq!(theirs.to_string(), ours.to_string(), "{toolkit}: {line}");
            assert_eq!(theirs.fatbins, ours.fatbins, "{toolkit}: {line}");
        }
    }
}

/// The front end turns an anonymous namespace into one named after the module id, so the linker
/// merges what is inline in it when two ids are equal. Here only the files' contents differ.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn equally_named_files_of_two_libraries_keep_their_anonymous_namespaces() {
    let main = "#include <stdio.h>\nint first(), second();\nint main() { printf(\"%d\", first()); printf(\"%d\", second()); }\n";
    let unit = |name: &str, number: u32| {
        format!(
            "namespace {{ struct Own {{ static int number() {{ return {number}; }} }};\n\
             __global__ void k(int *p, int n) {{ *p = n * {number}; }} }}\n\
             int {name}() {{ k<<<1, 1>>>(0, Own::number()); return Own::number(); }}\n"
        )
    };
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("main.cpp", main);
    sandbox.write("first/unit.cu", unit("first", 3));
    sandbox.write("second/unit.cu", unit("second", 5));
    for (flags, second_fatbin) in [("-rdc=false", 1), ("-rdc=true", 0)] {
        for library in ["first", "second"] {
            sandbox
                .cudrive(&format!("-arch=sm_80 {flags} -lib unit.cu -o unit.a"))
                .cwd(library)
                .silent();
        }
        sandbox
            .cudrive("-arch=sm_80 main.cpp first/unit.a second/unit.a")
            .arg(recorder())
            .silent();
        let recording = sandbox.record("a.out");
        assert_eq!(recording.stdout, "35");
        let launches = recording.details("launch");
        assert!(
            launches[0].ends_with(" 3") && launches[1].ends_with(" 5"),
            "{recording}"
        );
        assert!(
            recording
                .to_string()
                .contains(&format!("launch {second_fatbin} {}", launches[1])),
            "{recording}"
        );
    }
}
