//! Toolchains that are mixed: paths of another release, and compilers with another C library.

use super::*;
use crate::support::{KERNEL, matrix};

/// It calls a function whose symbol has a suffix in CUDA 12 alone.
const QUERY: &str = "#include <cuda_runtime.h>
    int main() { cudaDeviceProp p; cudaGetDeviceProperties(&p, 0); }\n";

#[track_caller]
fn gets_no_comment(sandbox: &Sandbox, line: &str) {
    let output = fails(sandbox, line);
    assert!(!output.stderr.contains("cudrive:"), "{output:?}");
}

#[test]
fn a_library_of_another_release() {
    let sandbox = Sandbox::on(Toolkit::Conda12_9);
    let old = Toolkit::Wheels11_8.lib_dir().join("libcudart.so.11.0");
    link(&sandbox, &old, "old/libcudart.so");
    sandbox.copy(&old, "libcudart.so.11.0");
    sandbox.write("query.cpp", QUERY);
    sandbox.write("typo.cpp", "void absent(); int main() { absent(); }");
    works(&sandbox, "-c query.cpp typo.cpp");
    let link = |flags: &str| format!("-nodlink query.o {flags}");

    let line = link("-cudart shared -Lold");
    let failed = fails(&sandbox, &line);
    failed.says(&["-Lold brings in the libcudart.so of CUDA 11.8", "CUDA 12.9"]);
    let fix = failed.fix("mixed-releases");
    works(&sandbox, &fix.applied_to(&line));
    let first = fix.after("before it: ");
    works(&sandbox, &format!("{first} {line}"));

    fails(&sandbox, &link("-cudart shared -Xcompiler -L,old")).says(&["-Lold brings in"]);
    for (flags, said) in [
        ("old/libcudart.so", "old/libcudart.so belongs to CUDA 11.8,"),
        ("-Xlinker libcudart.so.11.0", ".11.0 belongs to CUDA 11,"),
    ] {
        let line = link(&format!("-cudart none {flags}"));
        let failed = fails(&sandbox, &line);
        works(
            &sandbox,
            &failed.says(&[said]).fix("mixed-releases").applied_to(&line),
        );
    }
    gets_no_comment(&sandbox, "-nodlink typo.o -cudart shared -Lold");
}

#[test]
#[ignore = "compiles several CUDA sources; `scripts/test --full` runs it"]
fn an_object_of_another_release() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("query.cu", format!("{KERNEL}{QUERY}"));
    let older = Toolkit::Conda12_9.root();
    let compile = sandbox.cudrive("-arch=sm_80 -c query.cu --toolkit");
    compile.arg(&older).silent();
    let line = format!(
        "PATH=$PATH:{}/bin; cudrive -nodlink query.o",
        older.display()
    );
    let failed = sandbox.paste(&line).exits(1);
    failed.says(&["query.o was built with CUDA 12.9", "CUDA 13.0"]);
    let fix = failed.fix("mixed-releases");
    sandbox
        .paste(&format!("{line} {}", fix.starting_at("--toolkit")))
        .ok();
}

#[test]
fn headers_of_another_release() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let headers = Toolkit::Conda12_9
        .root()
        .join("targets/x86_64-linux/include");
    link(&sandbox, headers, "old headers");
    let source = "#include <cuda_runtime_api.h>\n
        cudaMemLocationType none = cudaMemLocationTypeNone;\n";
    sandbox.write("new.cpp", source);
    let every = ["-c new.cpp", "-arch=sm_80 -c k.cu"];
    for rest in matrix(&every[..1], &every) {
        let line = format!("-I'old headers' {rest}");
        let failed = fails(&sandbox, &line);
        failed.says(&[
            "-I'old headers' brings in the headers of CUDA 12.9",
            "CUDA 13.0",
        ]);
        let fix = failed.fix("mixed-releases");
        works(&sandbox, &fix.applied_to(&line));
        let last = fix.after("writing it as ");
        works(&sandbox, &format!("{last} {rest}"));
    }
    sandbox.write(
        "typo.cpp",
        "#include <cuda_runtime_api.h>\nint i = cudaFree(nothing);\n",
    );
    gets_no_comment(&sandbox, "-I'old headers' -c typo.cpp");
}

#[test]
fn a_library_that_only_another_release_has() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("old/include/cuda.h", "#define CUDA_VERSION 12040\n");
    sandbox.write("old/include/cublas_v2.h", "removed_t handle;\n");
    sandbox.write("old/include/other.h", "removed_t handle;\n");
    let compile = "-isystem old/include -c main.cpp -include";
    fails(&sandbox, &format!("{compile} cublas_v2.h"))
        .says(&["-isystem old/include brings in the headers of CUDA 12.4"]);
    gets_no_comment(&sandbox, &format!("{compile} other.h"));

    sandbox.write("old/lib/empty.c", "");
    let library = "-shared old/lib/empty.c -Wl,-soname,libcublas.so.12 -o old/lib/libcublas.so";
    sandbox.command("gcc", library).silent();
    sandbox.write(
        "blas.c",
        "void cublasNewer(); int main() { cublasNewer(); }",
    );
    let line = "-nodlink -cudart none blas.c -Xlinker -L,old/lib -lcublas";
    fails(&sandbox, line).says(&["-Lold/lib brings in the libcublas.so of CUDA 12.4"]);
}

/// conda's compilers bring a C library of their own, which is older than the system's.
#[test]
fn the_builds_compiler_has_an_older_c_library() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels12_9);
    let conda = tool("clang++-23");
    sandbox
        .set("CXX", &conda)
        .set("CUDRIVE_CLANG", tool("clang++-22"));
    // glibc 2.36 has added this function.
    let source = "#include <stdlib.h>
        #if __GLIBC_PREREQ(2, 36)
        unsigned roll() { return arc4random(); }
        #endif\n";
    sandbox.write("roll.cpp", source);
    let library = "cudrive -shared -nodlink -cudart none -Xcompiler -fPIC roll.cpp -o libroll.so";
    let build = format!("{library}\n$CXX main.cpp -Wl,--no-as-needed libroll.so");
    sandbox.paste(&build).exits(1).says(&["@GLIBC_2.36"]);

    let line = format!(
        "-nodlink -cudart none main.cpp -Xlinker --no-as-needed,libroll.so -ccbin {}",
        conda.display()
    );
    let failed = fails(&sandbox, &line);
    failed.says(&["libroll.so needs GLIBC_2.36", "ends at GLIBC_2.3"]);
    works(
        &sandbox,
        &format!("{line} {}", failed.fix("mixed-c-libraries").after("use ")),
    );

    sandbox.write(
        "sine.c",
        "double sin(double); int main(int n) { return sin(n); }",
    );
    let no_libm = "-nodlink -cudart none sine.c -Xcompiler -nodefaultlibs -Xlinker --no-as-needed,-lstdc++,-lc";
    let failed = fails(&sandbox, no_libm);
    failed.says(&["@@GLIBC"]);
    assert!(!failed.stderr.contains("fix: "), "{failed:?}");

    let report = sandbox.cudrive("doctor").ok();
    let fix = report
        .says(&["warning CXX is clang 23", "with glibc 2.3"])
        .fix("mixed-c-libraries");
    for cure in [fix.line(), fix.starting_at("export CXX")] {
        sandbox.paste(&format!("{cure}\n{build}")).ok();
    }
    for cure in matrix(&[], &[fix.starting_at("export CXX")]) {
        sandbox
            .paste(&format!("{cure}\ncudrive doctor --deny warnings"))
            .ok();
    }
}

/// An object with more than 2 GiB of device code, which takes no room on the disk. The linker copies
/// it all, though, unless the section `has_no_bytes`.
fn write_huge_object(sandbox: &Sandbox, has_no_bytes: bool) {
    const SIZE: u64 = 0x8100_0000;
    let section = format!(".section .nv_fatbin,\"a\",@nobits\n.skip {SIZE}\n");
    // The linker puts a section without bytes last, so data that code needs must follow it.
    let beyond = ".section .beyond,\"a\",@nobits\nfar: .skip 8\n.text\nlea far(%rip), %rax\n";
    let stack = ".section .note.GNU-stack,\"\",@progbits\n";
    let text = format!("{section}{}{stack}", if has_no_bytes { beyond } else { "" });
    sandbox.command("as", "-o huge.o").stdin(text).silent();
    if !has_no_bytes {
        let mut bytes = sandbox.read("huge.o");
        let size_at = bytes.windows(8).position(|it| it == SIZE.to_le_bytes());
        bytes[size_at.unwrap() - 28] = object::elf::SHT_PROGBITS.0 as u8;
        let file = fs_err::File::options()
            .write(true)
            .open(sandbox.write("huge.o", &bytes));
        file.unwrap().set_len(SIZE + bytes.len() as u64).unwrap();
    }
}

#[test]
fn too_much_device_code() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    write_huge_object(&sandbox, true);
    sandbox.command("ar", "cr libhuge.a huge.o").silent();
    let line =
        "-nodlink -cudart none main.cpp -L. -Xlinker --whole-archive,-lhuge,--no-whole-archive";
    fails(&sandbox, line).says(&["2.0 GiB in ./libhuge.a", "[too-much-device-code]"]);

    for line in matrix(&[], &["-shared -Xcompiler -fPIC k.cu huge.o -o libhuge.so"]) {
        write_huge_object(&sandbox, false);
        let fix = fails(&sandbox, line).fix("too-much-device-code");
        sandbox.paste(fix.quoted()).silent();
        works(&sandbox, &format!("{line} {}", fix.after("and add ")));
    }
}

#[test]
fn an_instruction_of_a_specific_target() {
    let sandbox = Sandbox::on(Toolkit::Conda12_9);
    let kernel =
        |instruction| format!("__global__ void k() {{ asm volatile(\"{instruction};\"); }}");
    sandbox.write("k.cu", kernel("wgmma.fence.sync.aligned"));
    let every = [
        "-arch=sm_90a -c k.cu",
        "-arch sm_90 -cubin k.cu",
        "-arch=sm_90a -c k.cu --frontend=clang",
    ];
    for line in matrix(&every[..1], &every) {
        let fix = fails(&sandbox, line).fix("needs-specific-target");
        works(&sandbox, &fix.applied_to(line));
    }
    sandbox.write("k.cu", kernel("tcgen05.fence::before_thread_sync"));
    for line in matrix(&[], &every[..2]) {
        gets_no_comment(&sandbox, line);
    }
}
