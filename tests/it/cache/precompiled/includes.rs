//! What a layer holds: a project's own headers, however they are named and guarded.

use super::*;

/// The header has a condition above its `#pragma once`, as those of PyTorch do.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_projects_heavy_header_is_read_once_and_a_change_to_it_is_seen() {
    let mut project = Project::new();
    project.flags = "-c -Iinc".into();
    let header = |base| {
        format!(
            "#if !defined(LIB_STABLE_ONLY)\n#pragma once\n#include <cuda_fp16.h>\n#include <iostream>\n\
             constexpr int base = {base};\n#endif\n"
        )
    };
    let source = "#include \"common.cuh\"\n__global__ void put(int *p) { *p = base + 3; }\nvoid say() { std::cout << base; }";
    let has_sum = |sum: &str| {
        project.sandbox.cudrive(&project.line()).silent();
        project
            .sandbox
            .cuobjdump("-sass out")
            .ok()
            .stdout
            .contains(sum)
    };
    project.write("inc/common.cuh", header("0x1000"));
    project.twice(source, &[BUILT, "before k.cu:2", WHOLE]);
    project.says(source, &[REUSED]);
    assert!(has_sum("0x1003 "));
    project.write("inc/common.cuh", header("0x2000"));
    assert!(has_sum("0x2003 "));
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn macros_and_conditions_among_the_includes_are_taken_in() {
    let project = Project::new();
    project.write(
        "inc/big.h",
        heavy("#undef assert\n#define assert(x) WIDTH\nenum { FIRST = __COUNTER__ };"),
    );
    project.write("unguarded.h", "int MAKE(v, __COUNTER__);\n");
    let source = |width| {
        format!(
            "\u{feff}/* A licence.\r\n */\r\n//******\r\n#define WIDTH \\\r\n {width}\r\n#define JOIN(a, b) a##b\n#define MAKE(a, b) JOIN(a, b)\n\
             #include <assert.h> // first\r\n#include \"unguarded.h\"\n\
             #ifdef __CUDA_ARCH__\n# include <big.h>\n#else\n# error no\n#endif\n#include \"unguarded.h\"\n\
             #define LATE 1\n__device__ int v[] = {{ assert(1), __LINE__, __COUNTER__, LATE }};\n#warning here\n"
        )
    };
    let effect = project.twice(&source(7), &[BUILT, "before k.cu:17", WHOLE]);
    assert!(effect.messages.contains("k.cu:18:") && effect.has("{7, 0, 0, 0, 17, 0, 0, 0, 3,"));
    project.says(&source(8), &[ONLY_PRELUDE]);

    let guarded = "#ifndef K_CU\n#define K_CU\n#include <big.h>\n#warning here\n__device__ int v = __LINE__;\n#endif";
    assert!(
        project
            .twice(guarded, &[BUILT, "before k.cu:4"])
            .has(" v = 5;")
    );
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_quoted_name_counts_by_what_it_leads_to() {
    let mut project = Project::new();
    let source = "#include \"big.h\"\n__device__ int v = V;";
    project.write("inc/big.h", heavy("enum { V = 1 };"));
    project.source = "a/k.cu";
    project.edit(source);
    project.says(source, &[BUILT]);
    project.source = "b/k.cu";
    project.says(source, &[REUSED]);
    project.write("b/big.h", heavy("enum { V = 2 };"));
    assert!(project.twice(source, &[BUILT]).has(" v = 2;"));
    project.source = "c/k.cu";
    project.write("c/big.h", heavy("enum { V = 3 };"));
    project.says(source, &[ONLY_PRELUDE]);
    assert!(project.checked().has(" v = 3;"));

    project.write(
        "inc/probing.h",
        heavy("#define HAVE_LOCAL __has_include(\"local.h\")"),
    );
    project.write("c/local.h", "enum { V = 4 };");
    let source =
        "#include <probing.h>\n#if HAVE_LOCAL\n#include \"local.h\"\n#endif\n__device__ int v = V;";
    project.twice(source, &[BUILT, "before c/k.cu:2: a condition may look"]);
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn headers_keep_the_names_under_which_they_were_included() {
    for clang in ["clang++-23", "clang++-22", "clang++-19"] {
        let mut project = Project::with_clang(clang);
        let naming = |name: &str| {
            format!(
                "#pragma once\n__device__ inline const char *{name}(int i) {{ return i ? __FILE__ : __builtin_FILE(); }}\n\
                 template <class T> __device__ const char *late_{name}(T) {{ return __builtin_FILE(); }}\n"
            )
        };
        project.write(
            "own.h",
            heavy("#include \"sub/../near.h\"\n#include <far.h>\n#include <untidy.h>"),
        );
        project.write("sub/empty.h", "");
        project.write("near.h", naming("near"));
        project.write("inc/far.h", naming("far"));
        project.write("other/untidy.h", naming("untidy"));
        project.flags += &format!(" -I'{}/./other'", project.sandbox.path("").display());
        let calls = ["near", "far", "untidy"]
            .map(|name| format!("*p++ = {name}(i); *p++ = late_{name}(i);"));
        let source = format!(
            "#include \"own.h\"\n#include \"near.h\"\n__global__ void k(const char **p, int i) {{ {} }}",
            calls.concat()
        );
        let depfile = project.twice(&source, &[BUILT]).depfile.unwrap();
        assert!(
            depfile.contains(" sub/../near.h") && depfile.contains(" inc/far.h"),
            "{depfile}"
        );
    }
}

/// clang 14 names a directory as it first met it, so its names cannot be foretold.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn an_old_clang_gets_no_layer_of_a_relative_name() {
    let project = Project::with_clang("clang++-14");
    project.write("inc/big.h", heavy("#warning here"));
    project.twice(
        "#include <big.h>",
        &[ONLY_PRELUDE, "clang would change the name of inc/big.h"],
    );
}

#[test]
fn a_changed_or_shadowed_header_is_seen() {
    let project = Project::new();
    project.write("system/big.h", heavy("#include <inner.h>"));
    project.write("system/inner.h", "enum { V = 1 };\n");
    project.write("early/other.h", "");
    let source = "#include <big.h>\n__device__ int v = V;";
    project.edit(source);
    project.says(source, &[BUILT]);
    project.write("early/inner.h", "enum { V = 3 };\n");
    assert!(project.checked().has(" v = 3;"));
    fs_err::remove_file(project.sandbox.path("early/inner.h")).unwrap();
    project.says(source, &[REUSED]);
    project.write("system/inner.h", "enum { V = 2 };\n");
    assert!(project.checked().has(" v = 2;"));
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn the_toolkits_libraries_are_precompiled() {
    let project = Project::new();
    for header in ["cuda/std/tuple", "thrust/sort.h", "cub/cub.cuh"] {
        project.twice(
            &format!("#include <{header}>\n__device__ int v = 1;"),
            &[BUILT],
        );
    }
}
