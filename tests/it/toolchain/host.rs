//! The choice of host compiler, and the cure for a C library that is newer than the toolkit.

use insta::assert_snapshot;

use super::selected;
use crate::support::{Sandbox, Toolkit, tool};

/// A `gcc` and a `g++` in `dir` that are g++ 12 with more flags.
fn disguise(sandbox: &Sandbox, dir: &str, flags: &str) {
    for name in ["gcc", "g++"] {
        sandbox.script(
            format!("{dir}/{name}"),
            &format!("exec '{}' {flags} \"$@\"", tool("g++-12").display()),
        );
    }
}

fn with_too_new_gcc() -> Sandbox {
    let mut sandbox = Sandbox::on(Toolkit::Conda12_0);
    disguise(&sandbox, "new", "-U__GNUC__ -D__GNUC__=13");
    sandbox.prepend_path("new");
    sandbox
}

#[test]
fn a_default_that_is_too_new_gives_way_with_one_note() {
    let output = with_too_new_gcc().cudrive("-c k.cu").ok();
    assert_eq!(output.stderr.lines().count(), 1, "{output:?}");
    output.says(&["note", "is too new for CUDA 12.0", "-ccbin g++-12"]);
}

#[test]
fn a_named_compiler_is_never_replaced() {
    let sandbox = with_too_new_gcc();
    for command in [
        sandbox.cudrive("-c k.cu -ccbin new"),
        sandbox.cudrive("-c k.cu").env("NVCC_CCBIN", "new/g++"),
    ] {
        command.exits(1).says(&["unsupported GNU version"]);
    }
    // nvcc's limit is for CUDA sources only.
    sandbox.cudrive("-c main.cpp -ccbin new/g++").silent();
    sandbox
        .cudrive("-c main.cpp -allow-unsupported-compiler")
        .silent();
}

#[test]
fn a_compiler_beside_nvcc_is_found_as_nvcc_finds_it() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let tree = Toolkit::Wheels13_0.root().join("nvidia/cu13");
    sandbox.command("cp", "-rs").arg(tree).arg("cuda").silent();
    disguise(&sandbox, "cuda/bin", "-DBESIDE_NVCC");
    sandbox.write("which.cpp", "int beside = BESIDE_NVCC;\n");
    sandbox.set("CUDRIVE_TOOLKIT", "cuda");
    for (flag, program) in [("", "cuda/bin/gcc"), ("-ccbin=g++", "cuda/bin/g++")] {
        let output = sandbox
            .cudrive(&format!("--explain -c which.cpp {flag}"))
            .ok();
        output.says(&[program]);
    }
}

#[test]
fn a_missing_compiler_is_named() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox
        .cudrive("-c k.cu -ccbin g++-99")
        .exits(1)
        .says(&["-ccbin names g++-99", "such as -ccbin g++-"]);
    assert_snapshot!(sandbox.cudrive("-c k.cu").env("PATH", "/nowhere").run(), @r"
    status: 1
    --- stderr
    cudrive: error: no host compiler: there is no gcc on PATH
      fix: install g++ (`apt install g++`), or name a compiler with -ccbin
    ");
    assert_snapshot!(sandbox.cudrive("-c k.cu --frontend=clang --clang=true").env("PATH", "/nowhere").run(), @r"
    status: 1
    --- stderr
    cudrive: error: true (from --clang) is not an installed program
      fix: install clang (`apt install clang`)
    ");
}

/// Headers that claim to be glibc 2.`minor`, and declare what that release added.
fn with_glibc(toolkit: Toolkit, minor: u32) -> Sandbox {
    let mut sandbox = Sandbox::on(toolkit);
    let mut added = vec!["sinpi", "cospi"];
    added.extend((minor >= 42).then_some("rsqrt"));
    let declare = |name| {
        format!(
            "extern \"C\" double {name}(double) noexcept(true);\nextern \"C\" float {name}f(float) noexcept(true);\n"
        )
    };
    let declarations: String = added.into_iter().map(declare).collect();
    sandbox.write(
        "libc/math.h",
        format!("#include_next <math.h>\n{declarations}"),
    );
    sandbox.write(
        "libc/features.h",
        format!(
            "#include_next <features.h>\n#undef __GLIBC_MINOR__\n#define __GLIBC_MINOR__ {minor}\n#define __GLIBC_USE_ISOC23 1\n"
        ),
    );
    // After the C++ library's own `math.h`, which must come first, and before the C library's.
    let flags = format!(
        "-isystem /usr/include/c++/12 -isystem '{}'",
        sandbox.path("libc").display()
    );
    disguise(&sandbox, "host", &flags);
    sandbox.prepend_path("host");
    sandbox.write(
        "pi.cu",
        "__global__ void k(double *p) { p[0] = sinpi(p[1]) + rsqrt(p[2]) + cospif(p[3]); }\n",
    );
    sandbox
}

#[test]
fn a_newer_glibc_is_cured_without_touching_the_toolkit() {
    for (toolkit, minor, quirks) in [
        (Toolkit::Conda12_9, 41, "glibc-sinpi-noexcept"),
        (
            Toolkit::Conda12_0,
            42,
            "glibc-sinpi-noexcept glibc-rsqrt-noexcept",
        ),
        (Toolkit::Wheels13_0, 42, "glibc-rsqrt-noexcept"),
    ] {
        let sandbox = with_glibc(toolkit, minor);
        let line = "-arch=sm_80 -c pi.cu";
        let listed = selected(sandbox.cudrive("list --json"));
        let headers = listed["components"]["headers"]["path"].as_str().unwrap();
        // Build tools name the toolkit's headers themselves, which must not undo the cure.
        sandbox.cudrive(line).arg("-I").arg(headers).silent();
        sandbox
            .nvcc(line)
            .run()
            .says(&["exception specification is incompatible"]);
        sandbox.cudrive("list").ok().says(&[quirks]);
    }
}
