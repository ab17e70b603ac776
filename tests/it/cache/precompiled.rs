//! Precompiled headers: they change nothing, are built once, and only where they pay.

use super::*;
use crate::support::{KERNEL, matrix, tool};

fn with_clang(program: &str) -> Sandbox {
    let mut sandbox = project();
    sandbox
        .set("CUDRIVE_FRONTEND", "clang")
        .set("CUDRIVE_CLANG", tool(program));
    sandbox
}

/// A system header that is large enough to be worth precompiling.
pub fn heavy(text: &str) -> String {
    format!("#pragma once\n{text}\n{}", "// padding\n".repeat(30_000))
}

/// A project whose `k.cu` begins with `<big.h>`, and the command for its device side.
fn with_big_header(text: &str) -> (Sandbox, String) {
    let sandbox = with_clang("clang++-22");
    sandbox.write("system/big.h", heavy(text));
    edit(&sandbox, 0);
    let dirs = ["early", "system"].map(|dir| format!("-isystem '{}'", sandbox.path(dir).display()));
    let line = format!("-arch=sm_80 -ptx k.cu -o out {}", dirs.join(" "));
    (sandbox, line)
}

fn edit(sandbox: &Sandbox, number: u32) {
    sandbox.write(
        "k.cu",
        format!("#include <big.h>\n__global__ void k(int *p) {{ *p = V + {number}; }}\n"),
    );
}

pub fn layers(sandbox: &Sandbox) -> Vec<PathBuf> {
    let dir = cache_dir(sandbox).join("pch");
    let names = sandbox.files(&dir).into_iter();
    names
        .filter(|name| name.extension() == Some("pch".as_ref()))
        .map(|name| dir.join(name))
        .collect()
}

/// What `--explain` says of precompiled headers.
fn notes(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let stderr = sandbox.cudrive(line).arg("--explain").ok().stderr;
    let note = |line: &str| {
        Some(
            line.split_once(" headers in ")
                .or(line.split_once("compiled again "))?
                .1
                .to_owned(),
        )
    };
    stderr.lines().filter_map(note).collect()
}

#[test]
fn both_sides_are_the_same_with_and_without() {
    for clang in matrix(
        &["clang++-22"],
        &["clang++-23", "clang++-22", "clang++-19", "clang++-14"],
    ) {
        let sandbox = with_clang(clang);
        let source = |number| {
            format!(
                "#include <cassert>\n#include <cuda_runtime.h>\n#include <cuda_fp16.h>\n#include <map>\n#include \"own.h\"\n{KERNEL}\
                 static __device__ __half h;\n\
                 int f(float *p) {{ std::map<int, int> m; assert(p); k<<<1, 1>>>(p); return m[{number}] + __COUNTER__ + std::max(*p, 1.f) + std::hypot(*p, *p, *p) + std::riemann_zetaf(*p); }}\n"
            )
        };
        let line = "-arch=sm_80 -dc k.cu -o out -MD -DOF_THIS_FILE";
        sandbox.write("own.h", "#include <stdio.h>\n");
        sandbox.write("k.cu", source(0));
        assert_eq!(
            notes(&sandbox, line),
            ["2 layers, 2 of them built now"; 2],
            "{clang}"
        );
        sandbox.write("k.cu", source(1));
        assert_eq!(
            notes(&sandbox, line),
            ["2 layers, 0 of them built now"; 2],
            "{clang}"
        );
        let hit = checked(&sandbox, line);
        assert!(hit.ran.is_empty(), "{:?}", hit.ran);
        assert_eq!(layers(&sandbox).len(), 4, "{clang}");
    }
}

#[test]
fn a_macro_that_the_headers_use_gets_headers_of_its_own() {
    let sandbox = with_clang("clang++-22");
    let source = "void f() {\n#ifndef MINE\ncudaMemset(0, 0, 0);\n#endif\n}\n";
    sandbox.write("k.cu", source);
    let line = "-arch=sm_80 -c k.cu -o out";
    let calls =
        |compiled: Compiled| String::from_utf8_lossy(&compiled.effect.output.unwrap()).into_owned();
    assert!(!calls(cached(&sandbox, &format!("{line} -DMINE"))).contains("cudaMemset"));
    assert!(calls(cached(&sandbox, line)).contains("cudaMemset\0"));
    assert_eq!(
        layers(&sandbox).len(),
        2,
        "a macro of the source's own neither splits nor leaks"
    );

    let per_thread = checked(
        &sandbox,
        &format!("{line} -DCUDA_API_PER_THREAD_DEFAULT_STREAM"),
    );
    assert!(calls(per_thread).contains("cudaMemset_ptds\0"));
}

#[test]
fn a_changed_or_shadowed_system_header_is_seen() {
    let (mut sandbox, line) = with_big_header("#include <inner.h>");
    sandbox.write("system/inner.h", "enum { V = 1 };\n");
    notices(
        &mut sandbox,
        &line,
        "file-changed",
        writing("system/inner.h", "enum { V = 2 };\n"),
    );
    notices(
        &mut sandbox,
        &line,
        "search-changed",
        writing("early/inner.h", "enum { V = 3 };\n"),
    );
    edit(&sandbox, 1);
    assert_eq!(notes(&sandbox, &line), ["2 layers, 0 of them built now"]);
}

#[test]
fn a_macro_counts_however_the_headers_reach_it() {
    let (sandbox, line) = with_big_header(
        "#define WITH(x) LIB_##x\n#if WITH(FAST) || IND\\\nIRECT\nenum { V = 2 };\n#else\nenum { V = 1 };\n#endif",
    );
    let plain = checked(&sandbox, &format!("{line} -DMINE")).effect;
    for flags in [
        "-DLIB_FAST",
        "-DINDIRECT=ON -DON",
        "-Xcompiler -Wp\\\\,-DINDIRECT=ON -DON",
    ] {
        let line = format!("{line} {flags}");
        assert!(checked(&sandbox, &line).effect != plain, "{flags}");
    }
    assert_eq!(
        notes(&sandbox, &format!("{line} -DNEW -DMINE=2")),
        ["2 layers, 0 of them built now"]
    );
}

#[test]
fn a_macro_counts_that_only_a_pragmas_operand_reaches() {
    let (sandbox, line) = with_big_header(
        "#define WITH(x) LIB_##x\n#pragma pack(push, WITH(PACK))\nstruct S { char c; long l; };\n#pragma pack(pop)\nenum { V = sizeof(S) };",
    );
    let [one, two] =
        [1, 2].map(|pack| checked(&sandbox, &format!("{line} -DLIB_PACK={pack}")).effect);
    assert!(one != two && layers(&sandbox).len() == 3);
}

#[test]
fn no_leading_include_is_read_twice() {
    let (sandbox, line) =
        with_big_header("#undef assert\n#define assert(x) 2\n#undef V\n#define V assert(1)");
    sandbox.write("system/unguarded.h", "struct Once {};\n#define V 1\n");
    let source = "#include <assert.h> // first\r\n#include <unguarded.h>\n#include <big.h>\n\
        __device__ int v = V, line = __LINE__;\n#warning here\n";
    sandbox.write("k.cu", source);
    assert_eq!(notes(&sandbox, &line), ["2 layers, 2 of them built now"]);
    assert!(checked(&sandbox, &line).effect.messages.contains("k.cu:5:"));
}

#[test]
fn a_header_that_leaves_state_that_clang_forgets_is_not_precompiled() {
    let (sandbox, line) = with_big_header("");
    for (header, source) in [
        (
            "#define V 1\n#pragma push_macro(\"V\")\n#undef V\n#define V 2",
            "#pragma pop_macro(\"V\")\n__device__ int v = V;",
        ),
        (
            "#define DO(x) _Pragma(#x)\n#define SAVE(x) DO(push_macro(#x))\n#define V 1\nSAVE(V)\n#undef V",
            "#pragma pop_macro(\"V\")\n__device__ int v = V;",
        ),
        (
            "#define P(x) _Pragma(#x)\n#define Q(x) P(x)\n#define DO(op) Q(op##_macro(\"V\"))\n#define V 1\nDO(push)\n#undef V",
            "DO(pop)\n__device__ int v = V;",
        ),
        (
            "#pragma clang fp eval_method(double)",
            "__device__ float f(float a) { return a * a + 1; }",
        ),
        ("#define V 1\n#pragma clang deprecated(V)", "int v = V;"),
        (
            "#define NAME(x) __##x##_FILE__\nconstexpr int V = sizeof NAME(BASE);",
            "__device__ int v = V;",
        ),
        (
            "#pragma GCC visibility push(hidden)",
            "int f() { return 1; }\n#pragma GCC visibility pop",
        ),
    ] {
        sandbox.write("system/big.h", heavy(header));
        sandbox.write("k.cu", format!("#include <big.h>\n{source}\n"));
        assert_eq!(checked(&sandbox, &line).effect.status, 0, "{header}");
        assert_eq!(layers(&sandbox).len(), 1, "{header}");
    }
}

/// Each pop brings back one warning, and the last is one too many.
#[test]
fn open_diagnostic_pushes_last_through_the_layers() {
    for clang in matrix(&["clang++-22"], &["clang++-23", "clang++-22", "clang++-14"]) {
        let (mut sandbox, line) = with_big_header(
            "_Pragma(\"clang diagnostic push\")\n#pragma clang diagnostic ignored \"-Wdivision-by-zero\"",
        );
        sandbox.set("CUDRIVE_CLANG", tool(clang));
        let ignore =
            "#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wunused-value\"";
        sandbox.write("system/upper.h", heavy(ignore));
        let body = (0..3).map(|n| {
            format!("__device__ int f{n}(int x) {{ x + 1; return x / 0; }}\n#pragma clang diagnostic pop\n")
        });
        let body = String::from_iter(body);
        for (includes, layers, warnings) in [
            ("#include <big.h>\n", 2, [2, 3, 2]),
            ("#include <big.h>\n#include <upper.h>\n", 3, [1, 2, 1]),
        ] {
            for number in 0..2 {
                sandbox.write("k.cu", format!("{includes}{body}int edit{number};\n"));
                let notes = notes(&sandbox, &line);
                assert!(
                    number == 0
                        || notes.len() == 1 && notes[0].starts_with(&format!("{layers} layers")),
                    "{notes:?}"
                );
            }
            let messages = checked(&sandbox, &line).effect.messages;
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

#[test]
fn the_toolkits_libraries_are_precompiled() {
    let sandbox = with_clang("clang++-22");
    for header in matrix(
        &["cuda/std/tuple"],
        &["cuda/std/tuple", "thrust/sort.h", "cub/cub.cuh"],
    ) {
        let line = "-arch=sm_80 -ptx k.cu -o out";
        for number in 0..2 {
            sandbox.write(
                "k.cu",
                format!("#include <{header}>\n__device__ int v = {number};\n"),
            );
            let notes = notes(&sandbox, line);
            assert!(
                number == 0 || notes.len() == 1 && notes[0].starts_with("2 layers"),
                "{header}: {notes:?}"
            );
        }
        checked(&sandbox, line);
    }
}

#[test]
fn warnings_and_the_base_file_are_those_of_a_plain_compile() {
    let (sandbox, line) = with_big_header("#define V 1\n#warning from a header");
    let strict = format!("{line} -Xcompiler -Werror -Werror all-warnings");
    assert!(
        checked(&sandbox, &line)
            .effect
            .messages
            .contains("from a header")
    );
    edit(&sandbox, 1);
    assert!(
        cached(&sandbox, &line)
            .effect
            .messages
            .contains("from a header")
    );
    assert_eq!(layers(&sandbox).len(), 1);
    assert_eq!(checked(&sandbox, &strict).effect.status, 1);

    sandbox.write("system/big.h", heavy("enum { V = sizeof __BASE_FILE__ };"));
    assert!(
        String::from_utf8(cached(&sandbox, &line).effect.output.unwrap())
            .unwrap()
            .contains(" 6;")
    );

    sandbox.write(
        "system/big.h",
        heavy("template <class T> __device__ int bad(T t) { return t.x; }\n#define V bad(1)"),
    );
    assert!(
        checked(&sandbox, &line)
            .effect
            .messages
            .contains("In file included from k.cu:1")
    );
}

#[test]
fn they_are_built_once_and_only_where_they_pay() {
    let (sandbox, line) = with_big_header("#define V 1");
    sandbox.write("own/mine.h", heavy(""));
    let compile = |name: &str, source: &str| {
        sandbox.write(format!("{name}.cu"), source);
        notes(
            &sandbox,
            &line.replace("k.cu -o out", &format!("{name}.cu -Iown")),
        )
    };
    let built: Vec<_> = std::thread::scope(|scope| {
        ["a", "b", "c"]
            .map(|name| scope.spawn(move || compile(name, "")))
            .map(|racer| racer.join().unwrap())
    })
    .concat();
    assert_eq!(
        built
            .iter()
            .filter(|note| note.contains("1 of them built"))
            .count(),
        1,
        "{built:?}"
    );

    sandbox.write("system/small.h", "#pragma once\n");
    for (name, include, note) in [
        ("d", "big.h", "1 layers, 0 of them built now"),
        ("e", "big.h", "2 layers, 1 of them built now"),
        ("f", "big.h", "2 layers, 0 of them built now"),
        ("g", "small.h", "1 layers, 0 of them built now"),
        ("h", "small.h", "1 layers, 0 of them built now"),
        ("i", "mine.h", "1 layers, 0 of them built now"),
        ("j", "mine.h", "1 layers, 0 of them built now"),
    ] {
        assert_eq!(
            compile(name, &format!("#include <{include}>\n")),
            [note],
            "{name}"
        );
    }
}

#[test]
fn a_damaged_one_is_replaced() {
    let (sandbox, line) = with_big_header("#define V 1");
    cached(&sandbox, &line);
    let by_size = |file: &PathBuf| file.metadata().unwrap().len();
    let top = layers(&sandbox).into_iter().min_by_key(by_size).unwrap();
    fs_err::write(top, "junk").unwrap();
    edit(&sandbox, 1);
    assert_eq!(notes(&sandbox, &line), ["2 layers, 1 of them built now"]);

    sandbox.cudrive("cache clear").ok();
    assert!(layers(&sandbox).is_empty());
    sandbox
        .cudrive(&line)
        .env("CUDRIVE_CACHE_SIZE", "20M")
        .silent();
    assert!(
        layers(&sandbox).is_empty(),
        "a small cache is left to results"
    );
}
