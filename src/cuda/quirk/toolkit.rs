//! Quirks of the toolkits themselves.

use super::{Patch, Quirk, QuirkEffect, Span, When};
use crate::cuda::Release;

const fn v(major: u32, minor: u32) -> Release {
    Release::new(major, minor)
}

const fn cuda(toolkit: Span<Release>) -> When {
    When {
        toolkit,
        ..When::ALWAYS
    }
}

const fn noexcept(header: &'static str, noexcept: &'static [&'static str]) -> QuirkEffect {
    QuirkEffect::Patch(Patch { header, noexcept })
}

const PI_FUNCTIONS: &[&str] = &["sinpi", "sinpif", "cospi", "cospif"];
const RSQRT_FUNCTIONS: &[&str] = &["rsqrt", "rsqrtf"];

pub(super) static QUIRKS: &[Quirk] = &[
    Quirk {
        id: "version-patch-lines",
        when: cuda(Span::between(v(8, 0), v(10, 2))),
        effects: &[],
        summary: "Patches add `CUDA Patch Version` lines to version.txt; the `CUDA Version` line is the toolkit's version.",
    },
    Quirk {
        id: "libdevice-per-target",
        when: cuda(Span::through(v(8, 0))),
        effects: &[],
        summary: "There is one libdevice file per group of targets, and a target's file is not the one with the nearest number.",
    },
    Quirk {
        id: "libdevice-single",
        when: cuda(Span::between(v(9, 0), v(9, 2))),
        effects: &[],
        summary: "libdevice.10.bc serves every target, where CUDA 8.0 has one file per group of targets.",
    },
    Quirk {
        id: "sm20-dropped",
        when: cuda(Span::between(v(9, 0), v(9, 2))),
        effects: &[],
        summary: "sm_20 and sm_21 end with CUDA 8.0, which clang alone reports as a missing libdevice.",
    },
    Quirk {
        id: "sm72-added",
        when: cuda(Span::between(v(9, 1), v(9, 1))),
        effects: &[],
        summary: "sm_72 (Jetson Xavier) is new in CUDA 9.1.",
    },
    Quirk {
        id: "headers-under-crt",
        when: cuda(Span::between(v(9, 1), v(9, 2))),
        effects: &[],
        summary: "math_functions.hpp and device_functions.hpp exist only under crt/, so code that includes them by their old names fails.",
    },
    Quirk {
        id: "legacy-launch-calls",
        when: cuda(Span::through(v(9, 1))),
        effects: &[],
        summary: "Kernels are launched through cudaSetupArgument and cudaLaunch, so these objects do not link with the runtime of CUDA 12 or later.",
    },
    Quirk {
        id: "gcc6-at-most",
        when: When {
            toolkit: Span::between(v(9, 0), v(9, 1)),
            ..When::NVIDIA
        },
        effects: &[],
        summary: "nvcc accepts no host compiler newer than gcc 6.",
    },
    Quirk {
        id: "cxx14-at-most",
        when: When {
            toolkit: Span::between(v(9, 0), v(10, 2)),
            ..When::NVIDIA
        },
        effects: &[],
        summary: "nvcc accepts no standard newer than C++14.",
    },
    Quirk {
        id: "clang-before-7",
        when: When {
            toolkit: Span::since(v(9, 1)),
            clang: Span::through(6),
            ..When::CLANG
        },
        effects: &[QuirkEffect::Refuse {
            fix: "install clang 7 or later, and name it with --clang",
        }],
        summary: "clang before 7 takes its device functions from toolkit headers that CUDA 9.1 removed, and cannot compile even an empty file.",
    },
    Quirk {
        id: "clang-hmma-shapes",
        when: When {
            toolkit: Span::since(v(9, 1)),
            clang: Span::through(6),
            ..When::CLANG
        },
        effects: &[],
        summary: "clang before 7 lacks the tensor-core builtins for the 32x8x16 and 8x32x16 shapes that CUDA 9.1 added.",
    },
    Quirk {
        id: "glibc-sinpi-noexcept",
        when: When {
            toolkit: Span::through(v(12, 9)),
            glibc: Span::since(v(2, 41)),
            ..When::NVIDIA
        },
        effects: &[
            noexcept("crt/math_functions.h", PI_FUNCTIONS),
            noexcept("crt/math_functions.hpp", PI_FUNCTIONS),
        ],
        summary: "glibc 2.41 declares sinpi and cospi noexcept and the toolkit does not, so a private copy of its headers is amended.",
    },
    Quirk {
        id: "glibc-rsqrt-noexcept",
        when: When {
            toolkit: Span::through(v(13, 1)),
            glibc: Span::since(v(2, 42)),
            ..When::NVIDIA
        },
        effects: &[
            noexcept("crt/math_functions.h", RSQRT_FUNCTIONS),
            noexcept("crt/math_functions.hpp", RSQRT_FUNCTIONS),
        ],
        summary: "glibc 2.42 declares rsqrt noexcept and the toolkit does not, so a private copy of its headers is amended.",
    },
];
