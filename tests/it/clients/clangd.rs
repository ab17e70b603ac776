//! `cudrive compdb`, judged by clangd.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::*;
use crate::support::tool;

const SOURCE: &str = r#"
#include "scale.h"
static_assert(FROM_RSP == 7, "the options file was read");
__global__ void scale(float *p) { p[threadIdx.x] *= SCALE; }
"#;

/// What nvcc takes, and plain clangd reports.
const DIALECT: &str = r#"
#include <cuda/std/array>
#include <memory>
#include <system.h>
static_assert(ONE + TWO + SYSTEM + HOST == 10 && __cplusplus > 201703L, "");
static_assert(sizeof(TEXT) == 4 && __CUDACC_VER_MAJOR__ >= 12, "");
__managed__ int counter;
__global__ void __maxnreg__(32) count(const int *p) { atomicAdd(&counter, __ldca(p) + min(1, 2)); }
void launch(int unused) { count<<<1, max(1, 2)>>>(nullptr); counter = 0; }
"#;

fn entry(sandbox: &Sandbox, file: &str, command: String) -> Value {
    json!({ "directory": sandbox.path("build"), "file": file, "command": command })
}

fn rewrite(sandbox: &Sandbox, entries: Value) {
    sandbox.write("build/compile_commands.json", entries.to_string());
    sandbox
        .cudrive("compdb build/compile_commands.json -o compile_commands.json")
        .silent();
}

/// clangd's own report of its diagnostics, which is empty if it has none.
fn diagnostics(sandbox: &Sandbox, file: &str) -> String {
    let output = sandbox
        .command(
            tool("clangd-22"),
            &format!("--check={file} --check-locations=false"),
        )
        .run();
    output.says(&["Compile command from CDB", "All checks completed"]);
    output
        .stderr
        .lines()
        .filter(|line| line.starts_with("E["))
        .collect()
}

#[test]
fn clangd_finds_nothing_wrong_with_a_cmake_entry() {
    for toolkit in Toolkit::matrix(
        &[Toolkit::WheelsNewest, Toolkit::Conda12_9],
        Toolkit::WITH_NVCC,
    ) {
        let mut sandbox = Sandbox::on(toolkit);
        sandbox.unset("CUDRIVE_TOOLKIT");
        sandbox.write("s.cu", SOURCE);
        sandbox.write("inc/scale.h", "#define SCALE 2\n");
        sandbox.write("build/flags.rsp", "-I../inc -DFROM_RSP=7\n");
        let command = format!(
            "{} -forward-unknown-to-host-compiler --options-file flags.rsp \
             --generate-code=arch=compute_80,code=[compute_80,sm_80] -Xcompiler=-fPIC -x cu -c ../s.cu -o s.o",
            toolkit.program("nvcc").display()
        );
        rewrite(&sandbox, json!([entry(&sandbox, "../s.cu", command)]));
        assert_eq!(diagnostics(&sandbox, "s.cu"), "");

        sandbox.write("s.cu", SOURCE.replace("== 7", "== 8"));
        assert!(diagnostics(&sandbox, "s.cu").contains("the options file was read"));
    }
}

#[test]
fn nvccs_dialect_and_spellings_raise_no_false_error() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("d.cu", DIALECT);
    sandbox.write(
        "host.cpp",
        "#include <cuda_runtime.h>\nstatic_assert(ONE == 1, \"\");\n",
    );
    sandbox.write("sys/system.h", "#define SYSTEM 3\n");
    let flags = r#"-isystem=../sys -DONE=1,TWO=2 -DTEXT=\"a,b\" -std c++20 -arch=sm_121f -rdc=true -G -t 4
        -Xcompiler -DHOST=4,-Wextra,-Werror,-fno-gnu-unique -Werror all-warnings -Xptxas -v -maxrregcount=32
        --expt-relaxed-constexpr --use_fast_math -ccbin /absent/g++ -MD -MF d.d -c"#;
    let entries = ["../d.cu", "../host.cpp"].map(|file| {
        entry(
            &sandbox,
            file,
            format!("sccache /absent/bin/nvcc {flags} {file}"),
        )
    });
    rewrite(&sandbox, json!(entries));
    assert_eq!(
        diagnostics(&sandbox, "d.cu") + &diagnostics(&sandbox, "host.cpp"),
        ""
    );
}

#[test]
fn other_entries_pass_through_and_need_no_toolkit() {
    let sandbox = Sandbox::new();
    let entries = json!([
        { "directory": ".", "file": "nvcc.c", "command": "cc  -c 'nvcc.c'", "output": "a.o", "own": [1] },
        { "directory": "/", "file": "k.cu", "arguments": ["clang++", "-x", "cuda", "k.cu"] },
    ]);
    sandbox.write(
        "build/compile_commands.json",
        format!("\u{feff}{entries:#}").replace('\n', "\r\n"),
    );
    assert_eq!(sandbox.cudrive("compdb build").ok().json(), entries);
}

#[test]
fn bad_input_is_named_and_leaves_the_output_alone() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("out.json", "[]");
    sandbox.write("object.json", "{}");
    sandbox.write("deep.json", "[{\"a\":".to_owned() + &"[".repeat(100_000));
    let error = |name| {
        sandbox
            .cudrive(&format!("compdb {name}.json -o out.json"))
            .exits(2)
            .stderr
    };
    assert_snapshot!(["absent", "object", "deep"].map(error).concat(), @r"
    cudrive: error: failed to open file `absent.json`: No such file or directory (os error 2)
      fix: have the build write it: -DCMAKE_EXPORT_COMPILE_COMMANDS=ON in CMake
    cudrive: error: object.json: not a compilation database: invalid type: map, expected a sequence at line 1 column 0
      fix: name a build's compile_commands.json
    cudrive: error: deep.json: not a compilation database: recursion limit exceeded at line 1 column 132
      fix: name a build's compile_commands.json
    ");
    assert_eq!(sandbox.text("out.json"), "[]");
}

#[test]
fn a_stale_entry_is_kept_with_a_warning_and_the_rest_are_rewritten() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let entries = ["--options-file gone.rsp", "-arch=native"]
        .map(|flags| entry(&sandbox, "k.cu", format!("nvcc {flags} -c k.cu")));
    sandbox.write("build/compile_commands.json", json!(entries).to_string());
    let output = sandbox.cudrive("compdb build").ok();
    output.says(&["warning: the entry for k.cu", "gone.rsp"]);
    assert_eq!(output.json()[0], entries[0]);
    assert_eq!(output.json()[1]["arguments"][0], "clang++");
}
