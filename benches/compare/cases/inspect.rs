//! `inspect` beside cuobjdump: the images of a large library and of one ten times as large, and the
//! kernels of PyTorch.

use std::path::PathBuf;

use crate::against::Comparison;
use crate::measure::{in_turns, measure, median};
use crate::results::Results;
use crate::row::Quantity;
use crate::setup::extra;
use crate::support::{CUDRIVE, Sandbox, Toolkit, tool};

/// cuobjdump takes about 10 MB of memory for each copy, which bounds the larger library.
const COPIES: usize = 16;

pub fn listing(rounds: usize, results: &mut Results) {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    for (copies, rounds) in [(COPIES, rounds), (COPIES * 10, 1)] {
        let size = build_library(&sandbox, copies);
        let [theirs, images, json] = in_turns(rounds, || {
            [
                sandbox.cuobjdump("-lelf -lptx lib.so"),
                sandbox.cudrive("inspect --images lib.so"),
                sandbox.cudrive("inspect --json lib.so"),
            ]
        });
        let over = format!("over cuobjdump -lelf -lptx, {size} MB library");
        results.ratio(format!("inspect --images {over}"), images, theirs);
        results.ratio(
            format!("inspect --json, with kernels, {over}"),
            json,
            theirs,
        );
        let peaks = [
            peak_mib(&sandbox, CUDRIVE.as_ref(), "inspect --images"),
            peak_mib(&sandbox, &tool("cuobjdump"), "-lelf -lptx"),
        ];
        results.figure(
            format!("peak memory of inspect --images / cuobjdump, {size} MB library"),
            format!("{:.1} MiB / {:.1} MiB", peaks[0], peaks[1]),
        );
    }
}

/// `rounds` is the number for the quick listing. The listing with kernels takes a fraction of them.
pub fn compare(rounds: usize, comparison: &mut Comparison) {
    let sides = comparison.sides(|program| (Sandbox::on(Toolkit::Wheels13_0), program.to_owned()));
    for (copies, fraction) in [(COPIES, 8), (COPIES * 10, 50)] {
        let [(old, _), (new, _)] = &sides;
        let size = build_library(old, copies);
        if !new.path("lib.so").is_symlink() {
            fs_err::os::unix::fs::symlink(old.path("lib.so"), new.path("lib.so")).unwrap();
        }
        for (line, rounds) in [
            ("inspect --images", rounds),
            ("inspect --json", rounds.div_ceil(fraction)),
        ] {
            let work = format!("{line}, {size} MB library");
            comparison.repeat(&work, rounds, &sides, |(sandbox, program)| {
                sandbox.command(program, line).arg(old.path("lib.so"))
            });
        }
        let work = format!("peak memory of inspect --images, {size} MB library");
        for _ in 0..rounds.div_ceil(10) {
            let peaks = sides.each_ref().map(|(sandbox, program)| {
                peak_mib(sandbox, program, "inspect --images") * 1024.0 * 1024.0
            });
            comparison.add(&work, Quantity::Bytes, peaks);
        }
    }
}

/// Every kernel's resources in `libtorch_cuda.so`. cuobjdump takes 6 GB for it, and gets one round.
pub fn kernels(rounds: usize, results: &mut Results) {
    let sandbox = Sandbox::new();
    fs_err::os::unix::fs::symlink(torch_library(), sandbox.path("lib.so")).unwrap();
    // This also brings the file into memory for both.
    measure(sandbox.cudrive("inspect lib.so"));
    let theirs = measure(sandbox.cuobjdump("-res-usage lib.so"));
    for options in ["", " --kernels", " --json", " --baseline lib.so"] {
        let line = format!("inspect{options}");
        let round = |_| measure(sandbox.cudrive(&line).arg("lib.so")).seconds;
        let seconds = median(&Vec::from_iter((0..rounds).map(round)));
        let work = format!("{}, libtorch_cuda.so", line.trim_end_matches(" lib.so"));
        results.ratio(
            format!("{work}, over cuobjdump -res-usage"),
            seconds,
            theirs.seconds,
        );
        let peaks = [
            peak_mib(&sandbox, CUDRIVE.as_ref(), &line),
            theirs.peak_bytes as f64 / 1024.0 / 1024.0,
        ];
        results.figure(
            format!("peak memory of {work} / cuobjdump"),
            format!("{:.1} MiB / {:.1} MiB", peaks[0], peaks[1]),
        );
    }
}

pub fn compare_kernels(rounds: usize, comparison: &mut Comparison) {
    let library = torch_library();
    let sides = comparison.sides(|program| (Sandbox::new(), program.to_owned()));
    let work = "inspect --kernels, libtorch_cuda.so";
    comparison.repeat(work, rounds, &sides, |(sandbox, program)| {
        sandbox.command(program, "inspect --kernels").arg(&library)
    });
}

fn torch_library() -> PathBuf {
    extra("torch").join("torch/lib/libtorch_cuda.so")
}

/// Links `lib.so` from copies of NVIDIA's device runtime, which has compressed code for every
/// target. Returns its size in MB.
fn build_library(sandbox: &Sandbox, copies: usize) -> u64 {
    let runtime = sandbox.toolkit().lib_dir().join("libcudadevrt.a");
    sandbox.command("ar", "x").arg(runtime).silent();
    let extract = "-O binary -j __nv_relfatbin cuda_device_runtime.o code.fatbin";
    sandbox.command("objcopy", extract).silent();
    let source =
        format!(".section .nv_fatbin,\"a\"\n.rept {copies}\n.incbin \"code.fatbin\"\n.endr\n");
    sandbox.write("lib.s", source);
    sandbox
        .command("gcc", "-shared -Wa,--noexecstack lib.s -o lib.so")
        .silent();
    fs_err::metadata(sandbox.path("lib.so")).unwrap().len() / 1_000_000
}

/// Asks GNU time: a listing ends before sampling would see it.
fn peak_mib(sandbox: &Sandbox, program: &std::path::Path, options: &str) -> f64 {
    let timed = sandbox.command(tool("time"), "-f %M").arg(program);
    let output = timed.args(options.split(' ')).arg("lib.so").ok();
    output.stderr.trim().parse::<f64>().unwrap() / 1024.0
}
