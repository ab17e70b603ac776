//! With the nvidia front end, a change to device code leaves the other steps alone.

use super::*;
use crate::support::{matrix, recorder, tool};

const LINE: &str = "-O2 -arch=sm_80 -c k.cu -o out";

/// The steps that run after the kernel's body has become a longer one, with `host` after the kernel.
fn ran_after_edit(sandbox: &Sandbox, line: &str, host: &str) -> Vec<String> {
    let unit = |body: &str| {
        let kernels = "struct Pair { int a, b; };\nnamespace { struct Local {};\ntemplate <class T> __global__ void put(T *p)";
        format!(
            "#include <assert.h>\n{kernels} {{ {body} }} }}\n__global__ void plain(int *p) {{ {body} }}\n{host}\n"
        )
    };
    sandbox.write("k.cu", unit("*p = 1;"));
    let before = cached(sandbox, line);
    sandbox.write("k.cu", unit("\n*p = Pair{2, 3}.b;\nassert(p);\n"));
    let after = checked(sandbox, line);
    assert!(after.effect.status == 0 && after.effect.output != before.effect.output);
    after.ran
}

fn compiles_host(ran: &[String]) -> bool {
    ran.iter().any(|kind| kind == "host-compile")
}

#[test]
fn an_edit_that_shifts_lines_keeps_the_host_object() {
    for toolkit in Toolkit::matrix(
        &[Toolkit::Wheels13_0],
        &[
            Toolkit::Conda12_0,
            Toolkit::Wheels13_0,
            Toolkit::WheelsNewest,
        ],
    ) {
        let ran = ran_after_edit(
            &Sandbox::on(toolkit),
            LINE,
            "void go(int *p) { put<<<1, 1>>>(p); }",
        );
        assert!(!compiles_host(&ran), "{ran:?}");
    }
}

#[test]
fn host_code_that_shows_its_lines_is_compiled_again() {
    let cases = [
        ("", "int go() { return __builtin_LINE(); }"),
        (
            "-Xcompiler -Wall",
            "int go(int a, unsigned b) { return a < b; }",
        ),
        ("-g", "int go() { return 1; }"),
    ];
    for (flags, host) in matrix(&cases[..1], &cases) {
        let ran = ran_after_edit(&project(), &format!("{flags} {LINE}"), host);
        assert!(compiles_host(&ran), "{flags} {host}");
    }
}

/// PyTorch hashes the names of types in this way.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn so_does_code_that_computes_with_a_name_from_an_anonymous_namespace() {
    let host = r#"
        constexpr unsigned hash(const char *text) { return *text ? *text + 31 * hash(text + 1) : 0; }
        template <class> bool agrees() {
            constexpr unsigned early = hash(__PRETTY_FUNCTION__);
            const char *volatile late = __PRETTY_FUNCTION__;
            return early == hash(late);
        }
        int main() { put<int><<<1, 1>>>(nullptr); return !agrees<Local>(); }"#;
    let sandbox = project();
    assert!(!compiles_host(&ran_after_edit(&sandbox, LINE, host)));
    sandbox
        .cudrive("-O2 -arch=sm_80 k.cu -o app")
        .arg(recorder())
        .silent();
    assert_eq!(sandbox.record("app").details("launch").len(), 1);
}

#[test]
fn a_new_target_leaves_the_old_ones_steps_alone() {
    let mut sandbox = project();
    sandbox.set("CUDRIVE_CLANG", tool("clang++-22"));
    sandbox.write("k.cu", "__global__ void put(int *p) { *p = 1; }\n");
    let target = |number| format!("-gencode arch=compute_{number},code=sm_{number}");
    for front_end in matrix(&["nvidia"], &["nvidia", "clang"]) {
        let line = format!("--frontend={front_end} {} -c k.cu -o out", target(86));
        cached(&sandbox, &line);
        let ran = checked(&sandbox, &format!("{} {line}", target(80))).ran;
        let count = |kind: &str| ran.iter().filter(|it| *it == kind).count();
        assert_eq!(
            [count("cicc"), count("ptxas")],
            [usize::from(front_end == "nvidia"), 1]
        );
    }
}
