//! The C++ library in device code, and the host pass's view of device functions.

use super::{CLANGS, NEWEST, kernels, with_clang};
use crate::support::{Toolkit::*, tool};

/// Each line reaches a function that only the host has.
const SOURCE: &str = "
    #include <algorithm>
    #include <array>
    #include <cassert>
    #include <optional>
    #include <string_view>
    #include <variant>
    using Numbers = std::array<int, 4>;
    __global__ void k(int *p, Numbers *a, const char *text, std::optional<int> *o, std::variant<int, float> *v) {
        p[0] = (*a)[p[1]];
        p[1] = a[0] == a[1];
        p[2] = a->at(p[3]);
        p[3] = std::string_view(text).substr(p[4]).find('x');
        p[4] = o->value();
        p[5] = std::get<int>(*v);
        assert(p[6]);
    }
";

const FLAGS: &str = "-arch=sm_80 -std=c++20 --expt-relaxed-constexpr";

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn assertions_comparisons_and_checked_accesses_assemble() {
    // conda's clang brings a libstdc++ that turns its assertions on where nothing is optimised.
    let newest = format!("-G -ccbin {}", tool("clang++-23").display());
    let every = [
        "-D_GLIBCXX_ASSERTIONS -G",
        &newest,
        "-D_GLIBCXX_ASSERTIONS -ccbin g++-11",
    ];
    let pairs = CLANGS
        .iter()
        .flat_map(|&clang| every.map(|flags| (clang, flags)));
    // clang 14 cannot parse the newest libstdc++.
    let pairs = Vec::from_iter(pairs.filter(|&pair| pair != (14, &newest)));
    for (clang, flags) in pairs {
        let mut sandbox = with_clang(clang, Wheels12_9);
        // The functions are then in the precompiled prelude.
        sandbox.unset("CUDRIVE_CACHE").write("k.cu", SOURCE);
        sandbox
            .cudrive(&format!("{FLAGS} {flags} -cubin k.cu"))
            .silent();
    }
}

#[test]
fn a_debug_build_reads_assertions_of_the_host_and_a_sources_own_declaration() {
    let sandbox = with_clang(19, Wheels12_9);
    let source = r#"
        #include <array>
        extern "C" void __assert_fail(const char *, const char *, unsigned int line, const char *name) noexcept;
        void host(int i) { __glibcxx_assert(i); }
        __global__ void kernel(int *p, std::array<int, 4> *a) {
            assert((*a)[*p]);
            if (p[1]) __assert_fail("cast", __FILE__, (unsigned)__LINE__, __func__);
        }"#;
    sandbox.write("k.cu", source);
    sandbox
        .cudrive(&format!("{FLAGS} -G -D_GLIBCXX_ASSERTIONS -cubin k.cu"))
        .silent();
}

#[test]
fn a_supplied_function_is_left_for_another_unit_to_replace() {
    let sandbox = with_clang(NEWEST, Wheels12_9);
    let source = "extern \"C\" __device__ void abort() noexcept;\n__global__ void k() { abort(); }";
    sandbox.write("k.cu", source);
    sandbox.cudrive("-arch=sm_80 -rdc=true -ptx k.cu").silent();
    let ptx = sandbox.text("k.ptx");
    let is_called = kernels(&ptx)["_Z1kv"]
        .iter()
        .any(|it| it.starts_with("call"));
    assert!(is_called && ptx.contains(".weak .func abort"), "{ptx}");
}

#[test]
#[ignore = "compiles several CUDA sources; `scripts/test --full` runs it"]
fn the_supplied_functions_link_and_give_way_to_a_sources_own() {
    let compare = "__global__ void NAME(int *p) { *p = __builtin_memcmp(p, p + 9, p[1]); }\n";
    let own = "extern \"C\" __device__ int memcmp(const void *, const void *, size_t) noexcept { return 4711; }\n";
    for &clang in CLANGS {
        let sandbox = with_clang(clang, Wheels13_0);
        sandbox.write("own.cu", format!("{own}{compare}"));
        sandbox.cudrive("-arch=sm_80 -ptx own.cu").silent();
        assert!(sandbox.text("own.ptx").contains("4711"));
        for name in ["k", "j"] {
            sandbox.write(format!("{name}.cu"), compare.replace("NAME", name));
        }
        for units in ["k.cu j.cu", "k.cu own.cu"] {
            sandbox
                .cudrive(&format!("-arch=sm_80 -G -rdc=true {units} main.cpp"))
                .silent();
        }
    }
}

/// No kernel runs here, so the header's functions are compiled for the host, in place of its own.
#[test]
fn the_supplied_functions_answer_as_the_c_library_does() {
    let sandbox = with_clang(NEWEST, Wheels12_9);
    let header = crate::support::repository("src/cuda/quirk/headers/library_calls.h");
    let checks = r#"
        int main() {
            const char *text = "ab\xff";
            return !(__cudrive_memcmp(text, "ab\1", 3) > 0 && __cudrive_memcmp("a", "b", 1) < 0
                && __cudrive_memcmp(text, "abc", 2) == 0 && __cudrive_strlen(text) == 3
                && __cudrive_memchr(text, -1, 3) == text + 2 && !__cudrive_memchr(text, 'b', 1)
                && __cudrive_strcmp("ab", text) < 0 && __cudrive_strcmp(text, text) == 0);
        }"#;
    sandbox.write("main.cpp", checks);
    let compile = sandbox.command("g++", "-w -D__CUDA_ARCH__ main.cpp -include");
    compile.arg(header).silent();
    sandbox.command("./a.out", "").silent();
}

#[test]
fn a_body_that_only_the_device_sees_is_no_missing_return() {
    let sandbox = with_clang(NEWEST, Wheels12_9);
    let source = "__device__ int one() {\n#ifdef __CUDA_ARCH__\nreturn 1;\n#endif\n}
        [[noreturn]] __device__ void stop() {\n#ifdef __CUDA_ARCH__\n__builtin_trap();\n#endif\n}
        int forgetful() {}\n";
    sandbox.write("k.cu", source);
    let said = sandbox
        .cudrive("-arch=sm_80 -c k.cu -Xcompiler -Wall")
        .ok()
        .stderr;
    let warnings = Vec::from_iter(said.lines().filter(|line| line.contains("warning:")));
    assert!(
        matches!(warnings[..], [only] if only.starts_with("k.cu:11:")),
        "{said}"
    );
}
