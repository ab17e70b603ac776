//! The warnings of precompiled headers are replayed as a plain compile prints them.

use super::*;

const WARNING: &str = "#include \"inner.h\"\n#warning from the header\n\
    template <class T> __device__ int late(T t) { t + 1; return 0; }";

fn with_warning_header(clang: &str) -> Project {
    let project = Project::with_clang(clang);
    project.write("own.h", heavy(WARNING));
    project.write("inner.h", "#warning from within\n");
    project
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn they_come_with_their_chains_and_one_count() {
    for clang in ["clang++-23", "clang++-22", "clang++-19"] {
        let project = with_warning_header(clang);
        project.write("inc/upper.h", heavy("#warning above"));
        let messages = project.twice("\n#include \"own.h\"", &[BUILT]).messages;
        let chain = "In file included from k.cu:2:\nIn file included from ./own.h:2:\n./inner.h:1:";
        assert!(
            messages.starts_with(chain) && messages.contains("\n2 warnings generated"),
            "{messages}"
        );

        for (source, note, count) in [
            // The first message of the pass is in the header of the last stored one, so it has no chain.
            (
                "#include \"own.h\"\n__device__ int f() { return late(1); }",
                REUSED,
                "3 warnings generated",
            ),
            (
                "#include \"own.h\"\n#warning own\nint i = late(1, 2);",
                REUSED,
                "3 warnings and 1 error generated",
            ),
            (
                "#include \"own.h\"\n#include <upper.h>",
                REUSED,
                "3 warnings generated",
            ),
            (
                "#include \"own.h\"\n#include <upper.h>\n__device__ int f() { return late(1); }",
                "3 layers",
                "4 warnings generated",
            ),
        ] {
            project.says(source, &[note]);
            assert!(project.checked().messages.contains(count), "{source}");
        }
    }
}

#[test]
fn colours_are_those_of_this_terminal() {
    let project = with_warning_header("clang++-22");
    let source = "#include \"own.h\"\n__device__ int f() { return late(1); }\n#warning own";
    project.edit(source);
    project.says(source, &[BUILT]);
    let on_a_terminal = |more: &str| {
        let program = shlex::try_quote(crate::support::CUDRIVE).unwrap();
        let line = format!("{program} {} {more}", project.line());
        let script = project
            .sandbox
            .command("script", "-qe /dev/null -c")
            .arg(line);
        script.env("TERM", "xterm").ok().stdout
    };
    let explained = on_a_terminal("--explain");
    assert!(
        explained.contains(BUILT) && !explained.contains("again"),
        "{explained}"
    );
    let coloured = on_a_terminal("");
    assert!(coloured.contains("\x1b[1m./own.h:3:"), "{coloured}");
    assert_eq!(coloured, on_a_terminal("--no-cache"));
}

#[test]
fn a_warning_that_is_an_error_still_fails() {
    let mut project = Project::new();
    project.flags += " -Werror all-warnings";
    project.write(
        "own.h",
        heavy("__device__ inline int f(int i) { return i / 0; }"),
    );
    let effect = project.twice(
        "#include \"own.h\"",
        &[ONLY_PRELUDE, "the headers have errors"],
    );
    assert_eq!(effect.status, 1);
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn what_cannot_be_replayed_is_compiled_without_the_layer() {
    let project = Project::new();
    project.write("inc/big.h", heavy("#define PASTE(a, b) a##b"));
    let head = "#define DIVIDE(x) (x / 0)\n#include <big.h>\n";
    project.edit(head);
    project.says(head, &[BUILT]);
    for rest in [
        "int f(int i) { return DIVIDE(i); }",
        "[[deprecated]] int old; int f() { return PASTE(o, ld); }",
    ] {
        let notes = project.edit(&format!("{head}{rest}"));
        assert!(
            notes
                .iter()
                .any(|note| note.ends_with("a message might differ")),
            "{notes:?}"
        );
        project.checked();
    }
    let redefining = "#define PASTE 1\n#include <big.h>";
    project.twice(redefining, &[ONLY_PRELUDE, "warnings cannot be replayed"]);
}

/// clang works these out at the end of the source, and keeps no note of a private field.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn warnings_about_unused_things_are_the_same() {
    let mut project = Project::new();
    project.write(
        "own.h",
        heavy("class C { int field; };\nstatic int unused() { return 1; }"),
    );
    project.flags = "-c -Xcompiler -Wall".into();
    let messages = project.twice("#include \"own.h\"", &[BUILT]).messages;
    assert!(
        messages.contains("unused function") && !messages.contains("private field"),
        "{messages}"
    );
    project.flags += " -Xcompiler -Wunused-private-field";
    let notes = project.edit("#include \"own.h\"");
    assert!(
        notes
            .iter()
            .any(|note| note.ends_with("-Wunused-private-field")),
        "{notes:?}"
    );
    assert!(project.checked().messages.contains("private field"));
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_warning_about_a_headers_padding_comes_once() {
    let mut project = Project::new();
    project.write(
        "own.h",
        heavy("struct Loose { char c; long l; };\nconstexpr int size = sizeof(Loose);"),
    );
    project.flags = "-c -Xcompiler -Wpadded".into();
    let effect = project.twice("#include \"own.h\"\nLoose loose;", &[]);
    assert_eq!(effect.messages.matches("padding struct 'Loose'").count(), 1);
}
