//! State that headers leave behind, and that clang does not save.

use super::*;

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_header_that_leaves_state_that_clang_forgets_is_not_precompiled() {
    const OPEN: &str = "leaves a pragma open";
    let project = Project::new();
    let cases = [
        (
            "#define V 1\n#pragma push_macro(\"V\")\n#undef V\n#define V 2",
            "#pragma pop_macro(\"V\")\n__device__ int v = V;",
            OPEN,
        ),
        (
            "#define DO(x) _Pragma(#x)\n#define SAVE(x) DO(push_macro(#x))\n#define V 1\nSAVE(V)\n#undef V",
            "#pragma pop_macro(\"V\")\n__device__ int v = V;",
            OPEN,
        ),
        (
            "#define P(x) _Pragma(#x)\n#define Q(x) P(x)\n#define DO(op) Q(op##_macro(\"V\"))\n#define V 1\nDO(push)\n#undef V",
            "DO(pop)\n__device__ int v = V;",
            OPEN,
        ),
        (
            "#pragma GCC visibility push(hidden)",
            "int f() { return 1; }\n#pragma GCC visibility pop",
            OPEN,
        ),
        (
            "#pragma clang fp eval_method(double)",
            "__device__ float f(float a) { return a * a + 1; }",
            "does not know",
        ),
        (
            "#define V 1\n#pragma clang deprecated(V)",
            "int v = V;",
            "cannot be tracked",
        ),
        (
            "#define NAME(x) __##x##_FILE__\nconstexpr int V = sizeof NAME(BASE);",
            "__device__ int v = V;",
            "__BASE_FILE__",
        ),
    ];
    for (number, (header, rest, why)) in cases.into_iter().enumerate() {
        project.write(&format!("system/{number}.h"), heavy(header));
        // The first sight of the include needs none of the rest.
        project.edit(&format!("#include <{number}.h>"));
        project.says(
            &format!("#include <{number}.h>\n{rest}"),
            &[ONLY_PRELUDE, why],
        );
        assert_eq!(project.checked().status, 0, "{header}");
    }
}

#[test]
fn a_layer_ends_where_nothing_is_left_open() {
    let project = Project::new();
    project.write("inc/big.h", heavy("#define V 1"));
    project.write(
        "inc/open.h",
        "#define DO(x) _Pragma(#x)\nDO(push_macro(\"V\"))\n#undef V\n",
    );
    project.write("inc/close.h", "#pragma pop_macro(\"V\")\n");
    let includes = ["big", "open", "close", "open"].map(|name| format!("#include <{name}.h>\n"));
    let source = format!(
        "{}#pragma pop_macro(\"V\")\n__device__ int v = V;",
        includes.concat()
    );
    project.twice(
        &source,
        &[BUILT, "before k.cu:4: a header leaves a pragma open"],
    );
    project.says(
        &source,
        &[REUSED, "before k.cu:4: a header leaves a pragma open"],
    );
}

/// Each pop brings back one warning, and the last is one too many.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn open_diagnostic_pushes_last_through_the_layers() {
    for clang in ["clang++-23", "clang++-22", "clang++-14"] {
        let project = Project::with_clang(clang);
        let ignore = "_Pragma(\"clang diagnostic push\")\n#pragma clang diagnostic ignored \"-Wdivision-by-zero\"";
        project.write("system/big.h", heavy(ignore));
        let ignore =
            "#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wunused-value\"";
        project.write("system/upper.h", heavy(ignore));
        let body = (0..3).map(|n| {
            format!("__device__ int f{n}(int x) {{ x + 1; return x / 0; }}\n#pragma clang diagnostic pop\n")
        });
        let body = String::from_iter(body);
        for (includes, layers, warnings) in [
            ("#include <big.h>\n", "2 layers", [2, 3, 2]),
            (
                "#include <big.h>\n#include <upper.h>\n",
                "3 layers",
                [1, 2, 1],
            ),
        ] {
            let messages = project
                .twice(&format!("{includes}{body}"), &[layers])
                .messages;
            let kinds = [
                "[-Wdivision-by-zero]",
                "[-Wunused-value]",
                "no matching push",
            ];
            assert_eq!(
                kinds.map(|kind| messages.matches(kind).count()),
                warnings,
                "{messages}"
            );
        }
    }
}
