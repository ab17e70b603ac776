//! The fatbin writer, against fatbinary.

use super::{NEWEST, planned, with_clang};
use crate::support::{Sandbox, Toolkit, Toolkit::*};

/// Has `oracle`'s fatbinary pack the kept images as nvcc would have it, into `theirs.fatbin`.
fn pack(sandbox: &Sandbox, oracle: Toolkit, line: &str) {
    let line = format!("--toolkit={} {line}", oracle.root().display());
    let command = planned(sandbox, &line, "fatbinary").remove(0);
    let words = command[1..]
        .iter()
        .filter(|it| !it.starts_with("--create="));
    let fatbinary = sandbox.command(&command[0], "--create=theirs.fatbin");
    fatbinary.args(words).silent();
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn uncompressed_they_are_fatbinarys_byte_for_byte() {
    let every = [
        (Wheels12_9, Conda12_9, "-arch=sm_90a"),
        (
            Wheels12_9,
            Conda12_9,
            "-lineinfo -maxrregcount=40 -gencode arch=compute_100,code=[sm_100f,sm_120,compute_100]",
        ),
        (Wheels12_9, Conda12_9, "-arch=sm_80 -G"),
        (Wheels11_8, Conda12_0, "-arch=sm_80"),
        (Wheels11_8, Conda12_0, "-arch=sm_90 -G"),
        (Wheels12_9, Conda12_9, "-arch=sm_120a -rdc=true"),
        (
            Wheels11_8,
            Conda12_0,
            "-gencode arch=compute_52,code=[sm_52,sm_86] -lineinfo",
        ),
    ];
    for (wheels, oracle, options) in every {
        let sandbox = with_clang(NEWEST, wheels);
        let line = format!("-fatbin --keep -no-compress {options} features.cu");
        sandbox.cudrive(&line).silent();
        pack(&sandbox, oracle, &line);
        let (ours, theirs) = (
            sandbox.read("features.fatbin"),
            sandbox.read("theirs.fatbin"),
        );
        let difference = ours.iter().zip(&theirs).position(|(a, b)| a != b);
        assert_eq!((difference, ours.len()), (None, theirs.len()), "{options}");
    }
}

#[test]
fn compressed_they_hold_the_same_code() {
    let sandbox = with_clang(NEWEST, Wheels12_9);
    sandbox.cudrive("-arch=sm_80 -ptx features.cu").silent();
    let made = ["-no-compress", "", "-Xfatbin -compress-all"].map(|options| {
        let line = format!("-arch=sm_80 -fatbin {options} features.ptx -o f.fatbin");
        sandbox.cudrive(&line).silent();
        (
            sandbox.read("f.fatbin").len(),
            sandbox.device_code("f.fatbin"),
        )
    });
    assert!(made[0].1.defines("unmangled"));
    for pair in made.windows(2) {
        assert!(pair[1].0 < pair[0].0);
        assert_eq!(pair[1].1, pair[0].1);
    }
}
