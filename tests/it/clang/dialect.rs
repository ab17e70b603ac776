//! What nvcc's options and language mean is kept.

use std::collections::BTreeMap;

use super::{CLANGS, NEWEST, kernels, link, planned, with_clang};
use crate::support::{Toolkit, Toolkit::*, matrix};

/// Each kernel's arithmetic. Where fusing is not at stake, an explicit `.rn` is the default rounding.
fn arithmetic(ptx: &str) -> BTreeMap<&str, Vec<String>> {
    let operation = |line: &&str| {
        let opcode = line.split_whitespace().next()?;
        let is_float = opcode.ends_with(".f32") || opcode.ends_with(".f64");
        let moves = ["ld.", "st.", "mov.", ".reg"]
            .iter()
            .any(|it| opcode.starts_with(it));
        (is_float && !moves).then(|| opcode.to_owned())
    };
    let of_kernel = |(name, body): (&'_ str, Vec<&str>)| {
        let operations = body.iter().filter_map(operation);
        Vec::from_iter(operations.map(|it| match name.contains("fused") {
            true => it,
            false => it.replace("mul.rn", "mul"),
        }))
    };
    let kernels = kernels(ptx).into_iter();
    kernels
        .map(|kernel| (kernel.0, of_kernel(kernel)))
        .collect()
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn floating_point_options_choose_nvccs_instructions() {
    let every = [
        "",
        "--use_fast_math -DTRANSCENDENTALS",
        "-ftz=true -prec-div=false -prec-sqrt=false -fmad=false",
        "--use_fast_math -prec-div=true -prec-sqrt=true -ftz=false",
    ];
    let sandbox = with_clang(NEWEST, Conda12_9);
    for options in matrix(&every[..3], &every) {
        let line = format!("-arch=sm_80 -ptx {options} clang/arithmetic.cu");
        sandbox.nvcc(&format!("{line} -o nvcc.ptx")).silent();
        for clang in matrix(&[14, NEWEST], CLANGS) {
            sandbox
                .cudrive(&line)
                .env(
                    "CUDRIVE_CLANG",
                    crate::support::tool(&format!("clang++-{clang}")),
                )
                .silent();
            assert_eq!(
                arithmetic(&sandbox.text("arithmetic.ptx")),
                arithmetic(&sandbox.text("nvcc.ptx")),
                "clang {clang} {options}"
            );
        }
    }
}

#[test]
fn ptxas_and_fatbinary_get_the_options_that_nvcc_gives_them() {
    let sandbox = with_clang(NEWEST, Wheels13_0);
    // Files are named differently, and only LTO IR uses the options of cicc.
    let options = |command: &[String]| {
        let files = ["--create=", "--embedded-fatbin=", "--cicc-cmdline="];
        let words = command[1..].iter().filter(|word| {
            !word.ends_with(".ptx") && !word.ends_with(".cubin") || word.starts_with("--image3")
        });
        let words = words.filter(|word| !files.iter().any(|it| word.starts_with(it)));
        let words = words.map(|word| {
            let word = word
                .split(",file=")
                .next()
                .unwrap()
                .replace("--cmdline=", "--cmdline= ");
            Vec::from_iter(word.split_whitespace()).join(" ")
        });
        std::collections::BTreeSet::from_iter(words)
    };
    for flags in [
        "",
        "-arch=sm_90a -G",
        "-lineinfo -maxrregcount=32 -Xptxas -v,-O2 -w --use_fast_math",
        "-rdc=true --fmad=false -Werror all-warnings --compress-mode=size -res-usage",
        "-res-usage -e k -Ofc max -Xfatbin -compress-all",
        "-no-compress -gencode arch=compute_80,code=[sm_80,sm_86] -gencode arch=compute_90,code=compute_90",
    ] {
        for kind in ["ptxas", "fatbinary"] {
            let [nvidia, clang] = ["nvidia", "clang"].map(|front_end| {
                let line = format!("--frontend={front_end} -fatbin {flags} k.cu");
                let commands = planned(&sandbox, &line, kind);
                let mut options = Vec::from_iter(commands.iter().map(|it| options(it)));
                options.sort();
                options
            });
            assert_eq!(clang, nvidia, "{flags}");
        }
    }
}

const DIALECT: &str = r#"
    #if defined(__NVCC__) || __CUDACC_VER_MAJOR__ != 12 || __cplusplus != 201703L
    #error
    #endif
    constexpr int targets[] = {__CUDA_ARCH_LIST__};
    static_assert(sizeof targets == 2 * sizeof(int) && targets[0] == 750, "");
    enum Small { ONE };
    static_assert(N == 4 && sizeof(Small) == 1, "");
    int cuInit = 0;
    __global__ void k(int *p) { *p = min(p[0], max(p[1], *new int(2))); }
    int main(int count, char **) {
        register int narrowed{count * 1L};
        assert(isnan(max(NAN, NAN)) && narrowed);
        printf("%u %g %g %s\n", max(-1, 2u), min(1.5f, 2.5), max(NAN, 3.f), TEXT);
        k<<<1, 1>>>(nullptr);
    }
"#;

#[test]
fn a_source_in_nvccs_dialect_builds_and_runs() {
    for clang in matrix(&[14, NEWEST], CLANGS) {
        let sandbox = with_clang(clang, Wheels12_9);
        sandbox.write("d.cu", DIALECT);
        let line = r#"d.cu -w --extended-lambda -DN=4 '-DTEXT="a,b"' -Xcompiler -fshort-enums,-Wall -default-stream per-thread
            -gencode arch=compute_75,code=sm_75"#;
        link(&sandbox, line).silent();
        let recording = sandbox.record("app");
        assert_eq!(recording.stdout, "4294967295 1.5 3 a,b\n");
        assert_eq!(
            recording.details("launch"),
            ["k(int*) <<<1x1x1, 1x1x1, 0, per thread>>> 0"]
        );
    }
}

#[test]
fn the_driver_api_is_there_when_a_source_asks_for_it() {
    let sandbox = with_clang(NEWEST, Wheels11_8);
    sandbox.write(
        "k.cu",
        "#include <cuda.h>\nCUresult start() { return cuInit(0); }",
    );
    sandbox.cudrive("-ptx k.cu -Werror all-warnings").silent();
}

#[test]
fn ccbin_names_the_cxx_library_and_the_linker() {
    let sandbox = with_clang(NEWEST, Toolkit::Wheels12_9);
    sandbox.write("k.cu", "static_assert(_GLIBCXX_RELEASE == 11);");
    sandbox.cudrive("-ccbin gcc-11 -ptx k.cu").silent();
    let link = planned(&sandbox, "-ccbin gcc-11 k.cu", "link").remove(0);
    assert!(link[0].ends_with("/g++-11"), "{link:?}");
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn device_code_may_have_abstract_classes() {
    let abstract_class =
        "struct A { __device__ virtual int f() = 0; __device__ virtual void g() = delete; };
        struct B : A { __device__ int f() override { return 1; } };
        __global__ void k(A **a) { *a = new B; }\n";
    let own_handler = r#"extern "C" __device__ void __cxa_pure_virtual() { __trap(); }"#;
    for &clang in CLANGS {
        let sandbox = with_clang(clang, Wheels13_0);
        for source in [
            abstract_class.to_owned(),
            format!("{abstract_class}{own_handler}"),
        ] {
            sandbox.write("k.cu", source);
            sandbox.cudrive("-arch=sm_80 -G -cubin k.cu").silent();
        }
        sandbox.write("k.cu", abstract_class);
        sandbox.write("j.cu", abstract_class.replace(" k(", " j("));
        sandbox
            .cudrive("-arch=sm_80 -G -rdc=true k.cu j.cu main.cpp")
            .silent();
    }
}
