//! D19990, `__ldg`: the read-only load of all 30 types, and its siblings with cache hints.

use super::{CLANGS, NEWEST, kernels, planned, with_clang};
use crate::support::{Toolkit, matrix};

/// The bytes that an instruction such as `ld.global.nc.v4.u32 ...` moves.
fn width(instruction: &str) -> usize {
    let opcode = instruction.split_whitespace().next().unwrap();
    let number = |part: &str| part[1..].parse::<usize>().ok();
    opcode.split('.').filter_map(number).product::<usize>() / 8
}

#[test]
fn every_overload_loads_its_whole_width_with_its_own_hint() {
    for clang in matrix(&[14, NEWEST], CLANGS) {
        let sandbox = with_clang(clang, Toolkit::Wheels12_9);
        sandbox
            .cudrive("-arch=sm_80 -cubin --keep clang/loads.cu")
            .silent();
        let ptx = sandbox.text("loads.ptx");
        let kernels = kernels(&ptx);
        assert_eq!(kernels.len(), 2 * 30);
        for (name, body) in kernels {
            let size: usize = name.rsplit('_').next().unwrap().parse().unwrap();
            let starting = |opcode: String| body.iter().filter(move |it| it.starts_with(&opcode));
            let moved = |opcode: &str| starting(opcode.into()).map(|it| width(it)).sum::<usize>();
            if name.starts_with("ldg_") {
                assert_eq!(moved("ld.global.nc"), size, "{name}: {body:#?}");
                assert_eq!(moved("ld.global"), size, "{name}: {body:#?}");
            } else {
                for hint in ["ca", "cg", "cs", "cv", "lu"] {
                    assert_eq!(moved(&format!("ld.global.{hint}")), size, "{name} {hint}");
                }
                for hint in ["cg", "cs", "wb", "wt"] {
                    assert_eq!(moved(&format!("st.global.{hint}")), size, "{name} {hint}");
                }
            }
            if name.starts_with("ldg_scalar") {
                let load = starting("ld.global.nc".into()).next().unwrap();
                assert!(load.ends_with(&format!("+{size}];")), "{name}: {load}");
            }
        }
    }
}

#[test]
fn below_sm_32_the_error_says_why() {
    let sandbox = with_clang(NEWEST, Toolkit::Wheels11_8);
    sandbox.write("k.cu", "__global__ void k(int *p) { *p = __ldg(p + 1); }");
    // No toolkit that can be installed has sm_30, so the planned command is given that target.
    let command = planned(&sandbox, "-arch=sm_35 -ptx k.cu", "clang-device").remove(0);
    let words = command[1..]
        .iter()
        .map(|word| word.replace("sm_35", "sm_30"));
    let output = sandbox
        .command(&command[0], "-fsyntax-only")
        .args(words)
        .exits(1);
    output.says(&["'__ldg<int>' is unavailable", "needs sm_32 or later"]);
}
