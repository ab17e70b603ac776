//! A `-D` flag gets layers of its own only if the headers use it.

use super::*;

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_macro_of_the_sources_own_neither_splits_nor_leaks() {
    let mut project = Project::new();
    let source = "#ifndef MINE\n__device__ int without;\n#endif";
    for (flags, note, is_without) in [
        ("-DMINE -DFILE_A", "1 of them built", false),
        ("-DMINE -DFILE_B", "1 of them built", false),
        ("-DMINE -DFILE_C", "0 of them built", false),
        ("-DFILE_D", "1 of them built", true),
        ("-DFILE_A -DMINE=2", "0 of them built", false),
    ] {
        project.flags = format!("-ptx {flags}");
        project.says(source, &[note]);
        assert_eq!(
            cached(&project.sandbox, &project.line())
                .effect
                .has("without"),
            is_without,
            "{flags}"
        );
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_macro_counts_however_the_headers_reach_it() {
    let mut project = Project::new();
    project.write(
        "inc/big.h",
        heavy(
            "#define WITH(x) LIB_##x\n#if WITH(FAST) || IND\\\nIRECT\nenum { V = 2 };\n#else\nenum { V = 1 };\n#endif",
        ),
    );
    project.write("inc/packed.h", heavy("#define WITH(x) LIB_##x\n#pragma pack(push, WITH(PACK))\nstruct S { char c; long l; };\n#pragma pack(pop)"));
    let (source, plain) = (
        "#include <big.h>\n__device__ int v = V;",
        project.flags.clone(),
    );
    project.edit(source);
    project.says(source, &[BUILT]);
    let all = [
        "-DLIB_FAST",
        "-DINDIRECT=ON -DON",
        "-Xcompiler -Wp\\\\,-DINDIRECT=ON -DON",
    ];
    for flags in all {
        project.flags = format!("{plain} {flags}");
        assert!(project.checked().has(" v = 2;"), "{flags}");
    }
    project.flags = format!("{plain} -DNEW");
    project.says(source, &[REUSED]);

    // The parser expands a pragma's operand, and not the preprocessor.
    let source = "#include <packed.h>\n__device__ int v = sizeof(S);";
    project.flags.clone_from(&plain);
    project.edit(source);
    project.says(source, &[BUILT]);
    project.flags += " -DLIB_PACK=2";
    assert!(project.checked().has(" v = 10;"));
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_guard_that_is_defined_anew_keeps_its_new_value() {
    let project = Project::new();
    project.write("inc/anew.h", heavy("#undef SIZE\n#define SIZE 2222"));
    project.write("inc/plain.h", heavy(""));
    for run in [
        "#include <anew.h>",
        "#undef SIZE\n#define SIZE 2222\n#include <plain.h>",
    ] {
        let source =
            format!("#ifndef SIZE\n#define SIZE 1\n{run}\n__device__ int size = SIZE;\n#endif");
        assert!(project.twice(&source, &[ONLY_PRELUDE]).has("2222"));
    }
}
