//! The code that comes of precompiled headers is that of a plain compile.

use super::*;
use crate::support::KERNEL;

/// clang on its own would initialise the header's variables by their depth in namespaces.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn both_sides_are_the_same_and_definitions_keep_their_order() {
    for clang in matrix(
        &["clang++-22"],
        &["clang++-23", "clang++-22", "clang++-19", "clang++-14"],
    ) {
        let mut project = Project::with_clang(clang);
        project.flags = format!("-dc -I'{}'", project.sandbox.path("inc").display());
        project.write(
            "inc/inner.h",
            "namespace a::b { static int second = next(2); __device__ int deep = 1; }\n",
        );
        project.write(
            "inc/own.h",
            "int next(int);\n#define MAKE(name, n) static int name = next(n);\n\
             namespace a { MAKE(first, 1) __global__ void in_a() {} }\n#include \"inner.h\"\n\
             MAKE(third, 3)\n__global__ void at_top() {}\n__device__ int shallow = 2;\n\
             extern \"C\" { int fourth = next(4); }\nint fifth = next(5);\n",
        );
        let source = format!(
            "#include <cassert>\n#include <cuda_runtime.h>\n#include <cuda_fp16.h>\n#include <map>\n#include \"own.h\"\n{KERNEL}\
             static __device__ __half h;\n\
             int f(float *p) {{ std::map<int, int> m; assert(p); k<<<1, 1>>>(p); return m[1] + __COUNTER__ + std::max(*p, 1.f) + std::hypot(*p, *p, *p) + std::riemann_zetaf(*p); }}"
        );
        project.twice(&source, &[BUILT, WHOLE]);
        assert_eq!(layers(&project.sandbox).len(), 4, "{clang}");
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_definition_that_would_see_further_down_stays_out_of_the_layers() {
    let project = Project::new();
    project.write("inc/first.h", heavy(""));
    project.write("inc/below.h", heavy(""));
    project.write("inc/last.h", "");
    project.write(
        "inc/kernels.h",
        "#pragma once\n#include <below.h>\nextern __device__ const int late;\n\
         __device__ int early() { return late; }\n__device__ const int late = 7;\n",
    );
    let source = "#include <first.h>\n#include <kernels.h>\n#include <last.h>\n__global__ void k(int *p) { *p = early(); }";
    project.edit(source);
    project.says(
        source,
        &[
            BUILT,
            "before k.cu:2: clang compiles the headers' definitions differently",
        ],
    );
    project.says(
        source,
        &[
            "3 layers, 1 of them built now",
            "before inc/kernels.h:3: clang compiles",
        ],
    );
    project.checked();
}

/// Each of these would change if the header's templates were instantiated at the header's end.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn templates_see_what_the_source_declares_later() {
    let project = Project::new();
    project.write(
        "inc/big.h",
        heavy(
            "struct Arg {};\nstruct Late;\n\
             template <class T> __device__ int pick(T) { return 1; }\n\
             template <class T> struct Trait { enum { V = 10 }; };\n\
             template <class T> __device__ int size(T *, char (*)[sizeof(T)]) { return 200; }\n\
             __device__ inline int size(...) { return 100; }\n\
             template <class T, class L> __device__ int all(T t, L *l) { return pick(t) + Trait<T *>::V + size(l, 0); }\n\
             __device__ inline int used() { return all(Arg(), (Late *)0); }",
        ),
    );
    let source = "#include <big.h>\n__device__ int pick(Arg) { return 2; }\n\
        template <class T> struct Trait<T *> { enum { V = 20 }; };\nstruct Late { char c; };\n\
        __global__ void k(int *p) { *p = used(); }";
    assert!(project.twice(source, &[BUILT]).has("222"));
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_headers_call_to_a_host_function_is_still_an_error() {
    let project = Project::new();
    project.write(
        "inc/big.h",
        heavy("int on_host();\ninline __host__ __device__ int both() { return on_host(); }"),
    );
    project.edit("#include <big.h>");
    project.says("#include <big.h>", &[BUILT]);
    project.write(
        "k.cu",
        "#include <big.h>\n__global__ void k(int *p) { *p = both(); }\n",
    );
    assert!(
        project
            .checked()
            .messages
            .contains("reference to __host__ function 'on_host'")
    );
}

/// clang numbers both in the order in which it meets them.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn lambdas_and_unnamed_types_keep_their_symbols() {
    let project = Project::new();
    let kernel = "template <class T> __global__ void k(T) {}\n";
    project.write(
        "inc/types.h",
        heavy("struct { __device__ int f() { return 1; } } __device__ static unnamed;"),
    );
    project.write("inc/lambda.h", heavy("static auto first = [] {};"));
    let source = format!(
        "#include <types.h>\n#include <lambda.h>\n{kernel}static auto second = [] {{}};\nvoid f() {{ k<<<1, 1>>>(second); }}"
    );
    let effect = project.twice(
        &source,
        &[
            BUILT,
            "before k.cu:2: a header has a lambda at global scope",
        ],
    );
    assert!(effect.has("UlvE0_"));

    let notes = project.edit(&format!(
        "#include <types.h>\n{kernel}enum {{ A }};\nvoid f() {{ k<<<1, 1>>>(A); }}"
    ));
    assert!(
        notes
            .iter()
            .any(|note| note.ends_with("a type that has no name")),
        "{notes:?}"
    );
    assert!(project.checked().has("3$_"));
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_device_variable_that_a_header_uses_on_the_host_is_kept() {
    let project = Project::new();
    project.write("inc/table.h", heavy("static __constant__ float table[4];"));
    project.write(
        "inc/upload.h",
        heavy("inline void upload(float *p) { cudaMemcpyToSymbol(table, p, 4); }"),
    );
    project.twice("#include <table.h>", &[BUILT]);
    let source =
        "#include <table.h>\n#include <upload.h>\n__global__ void k(float *p) { *p = table[1]; }";
    let effect = project.twice(
        source,
        &["before k.cu:2: a header has host code that names a device variable"],
    );
    assert!(effect.has("ld.const"));
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_header_that_is_read_again_keeps_its_first_name() {
    let project = Project::new();
    project.write(
        "inc/list.def",
        "__device__ inline const char *NAME() { return __FILE__; }\n",
    );
    project.write(
        "inc/big.h",
        heavy("#define NAME first\n#include \"list.def\"\n#undef NAME"),
    );
    let source = "#include <big.h>\nusing Name = const char *;\n#define NAME second\n#include \"inc/../inc/list.def\"\n\
        __global__ void k(Name *p) { *p = second(); }";
    project.edit(source);
    assert!(
        project
            .edit(source)
            .concat()
            .contains("the name of a header might differ")
    );
    project.checked();
}
