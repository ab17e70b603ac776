//! The flags for generating device code.

use std::ffi::OsString;

use crate::args::{DeviceDebug, Opt, Request};
use crate::frontend::clang::context::PlanContext;

/// How exact floating-point device code must be, by `--use_fast_math` and the options that it implies.
pub struct MathOptions {
    pub fast: bool,
    pub flush_to_zero: bool,
    pub precise_division: bool,
    pub precise_root: bool,
}

impl MathOptions {
    pub fn of(request: &Request) -> Self {
        let fast = request.has(Opt::FastMath);
        Self {
            fast,
            flush_to_zero: request.boolean(Opt::Ftz).unwrap_or(fast),
            precise_division: request.boolean(Opt::PrecDiv).unwrap_or(!fast),
            precise_root: request.boolean(Opt::PrecSqrt).unwrap_or(!fast),
        }
    }
}

/// The flags that say how PTX is generated. Unlike clang, nvcc optimises it unless `-G` is given.
pub fn device_code(PlanContext { request, facts, .. }: PlanContext) -> Vec<OsString> {
    let math = MathOptions::of(request);
    let mut flags = match request.device_debug() {
        DeviceDebug::None => vec!["-O3"],
        DeviceDebug::Lines => vec!["-O3", "-gline-directives-only"],
        DeviceDebug::Full => vec!["-O0", "-g", "--cuda-noopt-device-debug"],
    };
    if request.boolean(Opt::Fmad) == Some(false) {
        flags.extend(["-Xclang", "-ffp-contract=off"]);
    }
    if math.flush_to_zero {
        flags.push("-fcuda-flush-denormals-to-zero");
    }
    match (math.precise_division, math.fast) {
        (true, _) => {}
        (false, true) => flags.extend(["-mllvm", "-nvptx-prec-divf32=0"]),
        (false, false) => flags.extend(["-mllvm", "-nvptx-prec-divf32=1"]),
    }
    if !math.precise_root {
        flags.extend(["-mllvm", "-nvptx-prec-sqrtf32=0"]);
    } else if facts.clang.release.can_tell_libdevice() {
        flags.extend(["-mllvm", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1"]);
    }
    flags.into_iter().map(OsString::from).collect()
}
