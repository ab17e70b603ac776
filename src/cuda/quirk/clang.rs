//! What the clang front end needs in order to compile nvcc's dialect against each toolkit.
//!
//! A header named like one of clang's own stands in front of it and goes on with `#include_next`.
//! A header under `cudrive/` is included by `prelude.h`, or by another of ours.

use super::{Quirk, QuirkEffect, QuirkHeader, Span, When};
use crate::cuda::{CLASSIC_DRIVER, Release};

const fn clang(majors: Span<u32>) -> When {
    When {
        clang: majors,
        ..When::CLANG
    }
}

const fn clang_on_cuda_since(majors: Span<u32>, major: u32, minor: u32) -> When {
    When {
        toolkit: Span::since(Release::new(major, minor)),
        ..clang(majors)
    }
}

const fn clang_on_cuda(majors: Span<u32>, first: (u32, u32), last: (u32, u32)) -> When {
    When {
        toolkit: Span::between(Release::new(first.0, first.1), Release::new(last.0, last.1)),
        ..clang(majors)
    }
}

const fn empty_last(name: &'static str) -> QuirkEffect {
    QuirkEffect::HeaderLast(QuirkHeader { name, text: "" })
}

/// A file of `headers/`, as `cudrive/FILE` or under the name that it stands in front of.
macro_rules! first {
    ($file:literal) => {
        first!($file as concat!("cudrive/", $file))
    };
    ($file:literal as $name:expr) => {
        QuirkEffect::HeaderFirst(QuirkHeader {
            name: $name,
            text: include_str!(concat!("headers/", $file)),
        })
    };
}

/// A header of libstdc++, read with CUDA's `__noinline__` macro hidden.
macro_rules! without_noinline {
    ($name:literal) => {
        QuirkEffect::HeaderFirst(QuirkHeader {
            name: $name,
            text: concat!(
                "#pragma push_macro(\"__noinline__\")\n#undef __noinline__\n#include_next <",
                $name,
                ">\n#pragma pop_macro(\"__noinline__\")\n"
            ),
        })
    };
}

pub(super) static QUIRKS: &[Quirk] = &[
    Quirk {
        id: "clang-prelude",
        when: When::CLANG,
        effects: &[first!("prelude.h" as "__clang_cuda_runtime_wrapper.h")],
        summary: "clang's prelude declares other names than nvcc's, so that -DN=4 breaks it; ours leaves out cuda.h and adds the C headers that nvcc includes.",
    },
    Quirk {
        id: "clang-curand-header",
        when: When::CLANG,
        effects: &[empty_last("curand_mtgp32_kernel.h")],
        summary: "clang's prelude includes a cuRAND header, so an empty one stands in where cuRAND is not installed.",
    },
    Quirk {
        id: "clang-ignored-attributes",
        when: When::CLANG,
        effects: &[first!("attributes.h")],
        summary: "clang ignores __managed__ and the kernel attributes that it lacks, so using one is made an error.",
    },
    Quirk {
        id: "clang-host-min-max",
        when: When::CLANG,
        effects: &[first!("host_math.h")],
        summary: "clang declares min and max for the device alone, so the host's overloads are supplied.",
    },
    Quirk {
        id: "clang-cache-hints",
        when: When::CLANG,
        effects: &[first!("loads_and_stores.h" as "__clang_cuda_intrinsics.h")],
        summary: "Before release 23, clang lacks most loads and stores with cache hints, such as __ldca, so every clang gets the same nine.",
    },
    Quirk {
        id: "clang-fast-math",
        when: When::CLANG,
        effects: &[first!("fast_math.h" as "__clang_cuda_math.h")],
        summary: "clang has no option that replaces the same functions as --use_fast_math, so a header does.",
    },
    Quirk {
        id: "clang-per-thread-stream",
        when: When::CLANG,
        effects: &[first!("per_thread_stream.h")],
        summary: "clang's stubs launch on the legacy stream even where the default stream is per thread, so their call is redirected.",
    },
    Quirk {
        id: "clang-pure-virtual",
        when: When::CLANG,
        effects: &[first!("pure_virtual.h")],
        summary: "clang's device vtables name a function for pure and deleted members that nothing defines, so one that traps is supplied.",
    },
    Quirk {
        id: "clang-library-calls",
        when: When::CLANG,
        effects: &[first!("library_calls.h")],
        summary: "std::array, std::optional and their kin call memcmp, abort and functions that throw, which the device lacks, so it gets its own.",
    },
    Quirk {
        id: "clang-lenient-dialect",
        when: When::CLANG,
        effects: &[QuirkEffect::Flags(&[
            "-Wno-error=c++11-narrowing",
            "-Wno-register",
            "-Wno-vla-extension",
            "-Wno-pass-failed",
        ])],
        summary: "clang rejects or reports narrowing, `register`, variable-length arrays and loops that it cannot unroll, which nvcc lets pass.",
    },
    Quirk {
        id: "clang-vector-ldg",
        when: clang(Span::since(20)),
        effects: &[first!("vector_ldg.h")],
        summary: "This clang turns __ldg of a vector into an ordinary load, so those overloads are supplied.",
    },
    Quirk {
        id: "clang-approximate-sqrt",
        when: clang(Span::through(21)),
        effects: &[first!("precise_sqrt.h")],
        summary: "This clang approximates sqrtf whatever the options say, so a correctly rounded one is supplied.",
    },
    Quirk {
        id: "clang-fused-rounding",
        when: clang(Span::between(12, 18)),
        effects: &[
            QuirkEffect::DeviceFlags(&["-Xclang", "-ffp-contract=fast-honor-pragmas"]),
            first!("rounded_division.h"),
        ],
        summary: "This clang fuses or approximates __fadd_rn, __fdiv_rn and their kin, so only the source's own operators are left free.",
    },
    Quirk {
        id: "clang-dot-products",
        when: clang_on_cuda_since(Span::since(7), 13, 1),
        effects: &[first!("dot_products.h")],
        summary: "Newer headers write __dp4a and __dp2a with builtins that only cicc has, so those are supplied.",
    },
    Quirk {
        id: "clang-sm80-intrinsics",
        when: clang_on_cuda_since(Span::through(16), 11, 0),
        effects: &[first!("sm_80_intrinsics.h")],
        summary: "This clang lacks the warp reductions and asynchronous copies of sm_80, so they are supplied.",
    },
    Quirk {
        id: "clang-new-offload-driver",
        when: clang(Span::since(15)),
        effects: &[QuirkEffect::Flags(&[CLASSIC_DRIVER])],
        summary: "clang's new offload driver writes objects that nvlink cannot read, so the classic one is used.",
    },
    Quirk {
        id: "clang-texture-template",
        when: clang_on_cuda_since(Span::between(14, 16), 12, 0),
        effects: &[first!("texture_template.h" as "__clang_cuda_texture_intrinsics.h")],
        summary: "This clang names the texture<> template that CUDA 12 removed, so it is declared.",
    },
    Quirk {
        id: "clang-texture-fetch-header",
        when: clang_on_cuda_since(Span::through(21), 13, 0),
        effects: &[empty_last("texture_fetch_functions.h")],
        summary: "This clang includes texture_fetch_functions.h, which CUDA 13 removed, so an empty one stands in.",
    },
    Quirk {
        id: "clang-rsqrt-specifier",
        when: clang_on_cuda_since(Span::through(21), 13, 2),
        effects: &[first!("rsqrt_specifier.h")],
        summary: "From CUDA 13.2 the math headers need a macro that this clang does not define, so it is defined to suit the C library.",
    },
    Quirk {
        id: "clang-variadic-declarations",
        when: clang(Span::through(17)),
        effects: &[QuirkEffect::Flags(&[
            "-Xclang",
            "-fcuda-allow-variadic-functions",
        ])],
        summary: "This clang rejects the variadic device declarations in libcu++'s type traits, so they are allowed.",
    },
    Quirk {
        id: "clang-cub-synchronize",
        when: clang_on_cuda(Span::ANY, (11, 6), (11, 8)),
        effects: &[first!("device_synchronize.h")],
        summary: "This toolkit's CUB calls a device function from a host function, so the host gets an overload.",
    },
    Quirk {
        id: "clang-thrust-launch",
        when: clang_on_cuda(Span::since(23), (11, 0), (12, 8)),
        effects: &[
            first!("thrust_launch.h" as "thrust/system/cuda/detail/core/triple_chevron_launch.h"),
        ],
        summary: "Without -rdc this clang refuses a launch from the device in this toolkit's Thrust, which is unused then, so it is hidden.",
    },
    Quirk {
        id: "clang-cooperative-groups-asm",
        when: clang_on_cuda(Span::ANY, (12, 0), (12, 0)),
        effects: &[first!("cooperative_groups.h" as "cooperative_groups.h")],
        summary: "This toolkit's cooperative groups hold an asm statement that clang rejects, so it is replaced.",
    },
    Quirk {
        id: "clang-thrust-deprecations",
        when: clang_on_cuda(Span::through(14), (12, 8), (12, 9)),
        effects: &[QuirkEffect::Flags(&["-DCCCL_IGNORE_DEPRECATED_API"])],
        summary: "This clang cannot parse Thrust's deprecation attributes after CUDA's own, so they are turned off.",
    },
    Quirk {
        id: "clang-noinline-macro",
        when: clang(Span::through(17)),
        effects: &[
            without_noinline!("bits/shared_ptr_base.h"),
            without_noinline!("bits/basic_string.h"),
            without_noinline!("bits/basic_string.tcc"),
        ],
        summary: "CUDA's __noinline__ macro breaks <memory> and <string> from libstdc++ 12 on, so it is hidden from them.",
    },
    Quirk {
        id: "clang-debug-assert",
        when: clang(Span::between(15, 19)),
        effects: &[first!("debug_assert.h")],
        summary: "With -G this clang writes a name that ptxas rejects for each assertion's function, so assertions use another.",
    },
    Quirk {
        id: "clang-library-assert",
        when: clang(Span::through(21)),
        effects: &[first!("library_assert.h")],
        summary: "In libstdc++, std::clamp and std::array call a host function when an assertion fails, so the device gets an overload.",
    },
];
