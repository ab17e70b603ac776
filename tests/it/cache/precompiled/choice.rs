//! When layers are built: once, where they pay, and not from a header that is being edited.

use super::*;

#[test]
fn sources_that_begin_alike_share_one_build() {
    let project = Project::new();
    project.write("inc/big.h", heavy(""));
    project.write("inc/small.h", "#pragma once\n");
    let (sandbox, line) = (&project.sandbox, project.line());
    let race = |names: [&str; 3], first: &str| {
        let compile = |name: &str| {
            sandbox.write(format!("{name}.h"), "");
            sandbox.write(
                format!("{name}.cu"),
                format!("// {name}\n{first}#include \"{name}.h\"\n"),
            );
            let line = line.replace("k.cu -o out -MD -MF out.d", &format!("{name}.cu"));
            notes(sandbox, &line)
        };
        let notes = std::thread::scope(|scope| {
            names
                .map(|name| scope.spawn(move || compile(name)))
                .map(|racer| racer.join().unwrap())
        });
        let notes = notes.concat();
        assert_eq!(
            notes
                .iter()
                .filter(|note| note.contains("1 of them built"))
                .count(),
            1,
            "{notes:?}"
        );
        notes
    };
    race(["a", "b", "c"], "");
    project.says(
        "#include <big.h>\n#include <small.h>",
        &[
            ONLY_PRELUDE,
            "before k.cu:1: the rest has not been asked for",
        ],
    );
    let notes = race(["d", "e", "f"], "#include <big.h>\n");
    assert!(
        notes
            .iter()
            .all(|note| note.starts_with("2 layers")
                && note.contains(".cu:3: the rest is too small")),
        "{notes:?}"
    );
    for _ in 0..2 {
        project.says("#include <small.h>", &[ONLY_PRELUDE, "too small"]);
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn the_includes_before_an_edited_header_stay_precompiled() {
    let project = Project::new();
    project.write("inc/big.h", heavy(""));
    let edit = |number: u32| {
        project.write(
            "own.h",
            heavy(&format!("enum {{ V = {number} }};")).replace("#pragma once", ""),
        )
    };
    let source = "#include <big.h>\n#include \"own.h\"\n__device__ int v = V;";
    edit(1);
    project.edit(source);
    project.says(source, &[BUILT, WHOLE]);
    for (number, note) in [(2, BUILT), (3, REUSED), (4, REUSED)] {
        edit(number);
        project.says(source, &[note, "before k.cu:2: ./own.h is being edited"]);
    }
    assert!(project.checked().has(" v = 4;"));
    for note in [REUSED, REUSED, "3 layers, 1 of them built now"] {
        project.says(source, &[note]);
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn the_headers_below_an_edited_one_stay_precompiled() {
    let project = Project::new();
    project.write(
        "system/big.h",
        heavy("#ifdef OUTER_H\nenum { SEEN = MODE };\n#endif"),
    );
    project.write("inc/warns.h", "#warning unguarded\n");
    project.write("first.h", "");
    project.write("outer.h", "#ifndef OUTER_H\n#define OUTER_H\n#define MODE 10\n#include <big.h>\n#include <inner.h>\n#endif\n");
    let edit = |number: u32| {
        let text = format!(
            "#if !defined(STABLE)\n#pragma once\n#include \"warns.h\"\nenum {{ V = {number} + __LINE__ }};\n#warning edited\n#endif\n"
        );
        project.write("inc/inner.h", text);
    };
    let source = "#include \"first.h\"\n#include \"outer.h\"\n#include \"outer.h\"\n__device__ int v = V + SEEN;";
    edit(100);
    project.edit(source);
    project.says(source, &[BUILT, WHOLE]);
    for (number, note) in [(200, BUILT), (300, REUSED)] {
        edit(number);
        project.says(
            source,
            &[note, "before inc/inner.h:4: inc/inner.h is being edited"],
        );
    }
    let effect = project.checked();
    assert!(
        effect.has(" v = 314;") && effect.messages.contains("2 warnings"),
        "{}",
        effect.messages
    );
    // What the layer lacks is too little for another build, also once the header is at rest.
    for _ in 0..4 {
        project.says(source, &[REUSED]);
    }

    // The copy that the pass reads lacks the includes, so it must not be read twice.
    let notes = project.edit(&source.replace(
        "\n__device__",
        "\n#undef OUTER_H\n#include \"outer.h\"\n__device__",
    ));
    assert!(
        notes.iter().any(|note| note.contains("compiled again")),
        "{notes:?}"
    );
    assert_eq!(project.checked().status, 0);
}

#[test]
fn a_damaged_one_is_replaced() {
    let project = Project::new();
    project.write("inc/big.h", heavy(""));
    let source = "#include <big.h>";
    project.edit(source);
    project.says(source, &[BUILT]);
    let by_size = |file: &PathBuf| file.metadata().unwrap().len();
    let top = layers(&project.sandbox)
        .into_iter()
        .min_by_key(by_size)
        .unwrap();
    fs_err::write(top, "junk").unwrap();
    project.says(source, &[BUILT]);

    project.sandbox.cudrive("cache clear").ok();
    assert!(layers(&project.sandbox).is_empty());
    let small = project
        .sandbox
        .cudrive(&project.line())
        .env("CUDRIVE_CACHE_SIZE", "20M");
    small
        .arg("--explain")
        .ok()
        .says(&["no precompiled headers: the cache is read-only or too small"]);
    assert!(layers(&project.sandbox).is_empty());
}
