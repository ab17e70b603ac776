//! Each of nvcc's modes.

use super::{NEWEST, link, with_clang};
use crate::support::Toolkit::*;

const LAUNCHES: &str = "__global__ void k(int) {}\nint main() { k<<<1, 1>>>(1); }\n";

#[test]
fn preprocessing_shows_the_first_device_pass() {
    let sandbox = with_clang(NEWEST, Wheels12_9);
    let line = "-x cu -E - -gencode arch=compute_90,code=sm_90 -gencode arch=compute_80,code=sm_80";
    let source = "#include \"factor.h\"\nseen __CUDA_ARCH__ __FILE__\n";
    sandbox
        .cudrive(line)
        .stdin(source)
        .ok()
        .says(&["seen 900 \"<stdin>\""]);
    sandbox.write("probe.c", "seen __NVCC__ __CUDACC_VER_MINOR__ __CUDACC__\n");
    sandbox.cudrive("-E probe.c -o probe.i").silent();
    assert!(sandbox.text("probe.i").contains("seen 1 9 __CUDACC__"));
}

#[test]
fn dependencies_come_from_every_pass() {
    let sandbox = with_clang(NEWEST, Wheels12_9);
    let source =
        "#ifdef __CUDA_ARCH__\n#include \"on device.h\"\n#else\n#include \"host.h\"\n#endif\n";
    sandbox.write("k.cu", source);
    sandbox.write("on device.h", "");
    sandbox.write("out/host.h", "");
    let listed = sandbox.cudrive("-MM -Iout k.cu").ok().stdout;
    assert_eq!(
        listed,
        "k.o : k.cu \\\n    on\\ device.h \\\n    out/host.h\n"
    );
    sandbox.cudrive("-MMD -Iout -c k.cu").silent();
    assert_eq!(sandbox.text("k.d"), listed);
    sandbox
        .cudrive("-MD -MP -MT t -Iout -c k.cu -o out/x.o")
        .silent();
    let rule = sandbox.text("out/x.d");
    assert!(
        rule.starts_with("t : k.cu") && rule.contains("/cuda_runtime.h:\n"),
        "{rule}"
    );
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn objects_are_reproducible_with_debug_information() {
    let sandbox = with_clang(NEWEST, Wheels13_0);
    for options in ["-g -G -c", "-g -lineinfo -dc"] {
        let [first, second] = [(); 2].map(|()| {
            sandbox.cudrive(&format!("{options} k.cu")).silent();
            sandbox.read("k.o")
        });
        assert!(first == second, "{options}");
    }
}

#[test]
fn a_library_is_device_linked_for_another_linker() {
    let sandbox = with_clang(19, Conda12_0);
    sandbox.write("k.cu", LAUNCHES);
    let targets = "-gencode arch=compute_80,code=[sm_80,sm_86]";
    sandbox
        .cudrive(&format!("{targets} -rdc=true -lib k.cu -o libk.a"))
        .silent();
    sandbox
        .cudrive(&format!("{targets} -dlink libk.a"))
        .silent();
    let linker = sandbox.command("g++", "libk.a a_dlink.o -o app");
    linker.arg(crate::support::recorder()).silent();
    let recording = sandbox.record("app");
    assert_eq!(recording.fatbins[0].cubins.len(), 2);
    assert_eq!(recording.details("launch").len(), 1);
    sandbox.cudrive("-arch=sm_86 -dlink -cubin libk.a").silent();
    assert!(sandbox.device_code("a_dlink.cubin").defines("_Z1ki"));
}

#[test]
fn a_shared_library_serves_a_program_that_is_run() {
    let sandbox = with_clang(NEWEST, Wheels11_8);
    sandbox.write(
        "main.c",
        "#include <stdio.h>\nint main(int n, char **v) { puts(v[n - 1]); return 3; }",
    );
    sandbox
        .cudrive("-shared -Xcompiler -fPIC k.cu -o libk.so")
        .silent();
    assert!(sandbox.device_code("libk.so").defines("_Z1kPf"));
    let line = "main.c -L. -lk -Xlinker --no-as-needed,-rpath,$ORIGIN -run -run-args a,b";
    assert_eq!(sandbox.cudrive(line).exits(3).stdout, "b\n");
}

#[test]
fn flags_that_clang_rejects_for_a_gpu_reach_only_the_host_pass() {
    let sandbox = with_clang(NEWEST, Wheels12_9);
    sandbox.write("k.cu", LAUNCHES);
    let flags = "-fpatchable-function-entry=2,-fzero-call-used-regs=used,-mfpmath=sse,\
        -mfunction-return=thunk-extern,-mtls-dialect=gnu2";
    sandbox
        .cudrive(&format!("-c k.cu -Xcompiler {flags}"))
        .silent();
    assert!(sandbox.device_code("k.o").defines("_Z1ki"));
    let object = fs_err::read(sandbox.path("k.o")).unwrap();
    assert!(String::from_utf8_lossy(&object).contains("__x86_return_thunk"));
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn instrumented_host_code_keeps_its_fatbin_and_its_side_files() {
    let sandbox = with_clang(NEWEST, Wheels12_9);
    sandbox.write("k.cu", LAUNCHES);
    sandbox
        .cudrive("-c k.cu -Xcompiler -fsanitize=address,--coverage -o x.o")
        .silent();
    assert!(sandbox.device_code("x.o").defines("_Z1ki"));
    assert!(sandbox.path("x.gcno").exists());
    link(
        &sandbox,
        "k.cu -O2 -Xcompiler -flto,-ffunction-sections,-fdata-sections",
    )
    .silent();
    assert_eq!(sandbox.record("app").details("launch").len(), 1);
}

#[test]
fn a_failed_compile_keeps_clangs_text_and_writes_no_object() {
    let sandbox = with_clang(NEWEST, Wheels12_9);
    sandbox.write("k.cu", "__global__ void k() { missing(); }");
    let output = sandbox.cudrive("-c k.cu").exits(1);
    assert_eq!(
        output
            .stderr
            .matches("undeclared identifier 'missing'")
            .count(),
        1
    );
    sandbox.write("k.cu", "__global__ void k() { asm(\"nonsense;\"); }");
    sandbox
        .cudrive("-arch=compute_80 -c k.cu")
        .exits(255)
        .says(&["ptxas", "nonsense"]);
    assert!(!sandbox.path("k.o").exists());
}

#[test]
fn a_named_language_beats_the_suffix_of_preprocessed_text() {
    let sandbox = with_clang(NEWEST, Wheels12_9);
    for (source, language, symbol) in [
        ("f.i", "", " T f\n"),
        ("f.ii", "", " T _Z1fv\n"),
        ("f.i", "-x c++", " T _Z1fv\n"),
        ("f.s", "-x c++", " T _Z1fv\n"),
        ("f.ii", "-x c", " T f\n"),
    ] {
        sandbox.write(source, "void f(void) {}\n");
        sandbox.cudrive(&format!("{language} -c {source}")).silent();
        sandbox.command("nm", "f.o").ok().says(&[symbol]);
    }
}
