//! With no setting, a checkout in another place runs only the preprocessor again.

use super::*;
use crate::support::matrix;

/// It warns in cudafe++, in cicc and in gcc, in the source and in its header.
const UNIT: &str = r#"#include "value.h"
namespace { template <class T> __global__ void put(T *p) { *p = value<T>(); } }
[[deprecated]] int old();
int launch(int *p) { put<<<1, 1>>>(p); return old(); }
"#;
const HEADER: &str = "template <class T> __device__ T value() { int unused; return 7; }\n";

/// The second has what a Make rule and a line marker must escape.
pub const CHECKOUTS: [&str; 2] = ["one", "deep/tw\u{f6} x"];

/// Writes the unit into each checkout, with `more` after it.
pub fn checkouts(sandbox: &Sandbox, more: &str) {
    for checkout in CHECKOUTS {
        sandbox.write(format!("{checkout}/src/k.cu"), format!("{UNIT}{more}"));
        sandbox.write(format!("{checkout}/inc/value.h"), HEADER);
        sandbox.write(format!("{checkout}/build/.keep"), "");
    }
}

/// The command of a build system, with absolute paths.
pub fn line(sandbox: &Sandbox, checkout: &str, flags: &str) -> String {
    let top = sandbox.path(checkout);
    let top = top.display();
    format!("-arch=sm_80 {flags} '-I{top}/inc' -c '{top}/src/k.cu' -o out")
}

pub fn build(sandbox: &Sandbox, checkout: &str, flags: &str) -> Compiled {
    let line = line(sandbox, checkout, flags);
    checked_in(sandbox, &format!("{checkout}/build"), &line)
}

/// Fills the cache from the first checkout.
pub fn build_first(sandbox: &Sandbox, flags: &str) -> Compiled {
    let first = cached_in(sandbox, "one/build", &line(sandbox, "one", flags));
    assert_eq!(first.effect.status, 0, "{}", first.effect.messages);
    first
}

#[test]
fn messages_and_the_depfile_name_the_new_place() {
    for toolkit in Toolkit::matrix(
        &[Toolkit::Wheels13_0],
        &[
            Toolkit::Conda12_0,
            Toolkit::Wheels13_0,
            Toolkit::WheelsNewest,
        ],
    ) {
        let sandbox = Sandbox::on(toolkit);
        checkouts(&sandbox, "");
        let flags = "-MD -MF out.d -Xcompiler -Wall";
        let first = build_first(&sandbox, flags);
        let mut second = build(&sandbox, CHECKOUTS[1], flags);
        if toolkit == Toolkit::WheelsNewest {
            // Its cudafe++ garbles that name, so only a plain one hits.
            assert!(second.ran.iter().any(|kind| kind == "cudafe"));
            sandbox.command("cp", "-r one 'plain x'").silent();
            second = build(&sandbox, "plain x", flags);
        }
        assert_eq!(second.ran, ["depfile", "preprocess", "preprocess"]);
        assert!(first.effect.output == second.effect.output);
        for place in [" x/inc/value.h(1)", " x/src/k.cu:4"] {
            assert!(
                second.effect.messages.contains(place),
                "{}",
                second.effect.messages
            );
        }
        assert_eq!(second.reasons, "new other-directory");
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn the_place_of_the_build_directory_does_not_count() {
    let sandbox = project();
    checkouts(&sandbox, "");
    cached_in(&sandbox, "one/build", "-I../inc -c ../src/k.cu -o out");
    let moved = checked(&sandbox, "-Ione/inc -c one/src/k.cu -o out");
    assert_eq!(moved.ran, ["preprocess", "preprocess"]);
}

#[test]
fn the_place_of_the_toolkit_does_not_count() {
    let mut sandbox = project();
    checkouts(&sandbox, "");
    let root = Toolkit::Wheels13_0.root();
    for copy in ["first", "second"] {
        // The programs are copies, so that they find their headers in the new place.
        let script = "mkdir -p $1; cp -rs \"$2\"/. $1; cd $1/nvidia/cu13; \
            cp --remove-destination \"$2\"/nvidia/cu13/bin/nvcc bin";
        let words = ["sh".as_ref(), copy.as_ref(), root.as_os_str()];
        sandbox
            .command("sh", "-ec")
            .arg(script)
            .args(words)
            .silent();
    }
    sandbox.set("CUDRIVE_TOOLKIT", sandbox.path("first"));
    build_first(&sandbox, "");
    sandbox.set("CUDRIVE_TOOLKIT", sandbox.path("second"));
    assert_eq!(build(&sandbox, "one", "").ran, ["preprocess", "preprocess"]);
}

#[test]
fn code_that_holds_its_place_gets_its_own() {
    let cases = [
        (
            "",
            "const char *here(const char *file = __builtin_FILE()); auto p = here();",
        ),
        ("-g", ""),
        ("", "auto text = R\"(\n# 1 \"@\"\n)\";"),
        ("-lineinfo", ""),
        (
            "-Xcompiler -finstrument-functions,-finstrument-functions-exclude-file-list=/one/",
            "",
        ),
    ];
    for (flags, code) in matrix(&cases[..1], &cases) {
        let sandbox = project();
        checkouts(&sandbox, "");
        for checkout in CHECKOUTS {
            let code = code.replace('@', &format!("/{checkout}/a.h"));
            sandbox.write(format!("{checkout}/src/k.cu"), format!("{UNIT}{code}\n"));
        }
        let first = build_first(&sandbox, flags);
        let second = build(&sandbox, CHECKOUTS[1], flags);
        assert!(
            first.effect.output != second.effect.output,
            "{flags} {code}"
        );
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_path_that_a_message_only_quotes_stays() {
    let sandbox = project();
    let quoted = sandbox.path("one/src/k.cu");
    checkouts(
        &sandbox,
        &format!("void f() {{ auto unused = \"{}\"; }}\n", quoted.display()),
    );
    build_first(&sandbox, "");
    let second = build(&sandbox, CHECKOUTS[1], "");
    assert!(second.effect.messages.contains("one/src/k.cu\";"));
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_header_that_shadows_the_stubs_in_one_checkout_is_a_miss() {
    let sandbox = project();
    checkouts(&sandbox, "");
    let shadow = "#include_next <crt/host_runtime.h>\nint shadowed = 1;\n";
    sandbox.write(format!("{}/inc/crt/host_runtime.h", CHECKOUTS[1]), shadow);
    let first = build_first(&sandbox, "");
    assert!(build(&sandbox, CHECKOUTS[1], "").effect.output != first.effect.output);
}
