//! Every kind of file. `Sandbox::device_code` holds each against cuobjdump.

use std::collections::BTreeSet;

use super::{column, report, write_wheel};
use crate::support::{Sandbox, Toolkit, matrix, repository, tool};

#[test]
fn nvccs_kernels_have_their_names_stubs_and_targets() {
    for toolkit in Toolkit::matrix(
        &[Toolkit::WheelsNewest, Toolkit::Conda12_9],
        Toolkit::WITH_NVCC,
    ) {
        let sb = Sandbox::on(toolkit);
        sb.copy(repository("tests/programs"), ".");
        for mode in matrix(&["-c"], &["-c", "-dc", "-G -c"]) {
            let flags = "--extended-lambda -arch=sm_80 -Xfatbin -compress-all";
            sb.nvcc(&format!("{flags} {mode} features.cu")).ok();
            sb.device_code("features.o");
            let file = &report(&sb, "features.o")["files"][0];
            let is_cuda_13 = matches!(toolkit, Toolkit::Wheels13_0 | Toolkit::WheelsNewest);
            let codec = if is_cuda_13 { "zstd" } else { "lz4" };
            assert_eq!(column(&file["images"], "compression"), [codec; 2]);
            assert_every_feature_has_a_stub(&file["kernels"]);
        }
    }
}

#[test]
fn what_cudrive_builds_from_wheels_without_nvcc_has_its_kernels_and_stubs() {
    let mut sb = Sandbox::on(Toolkit::Wheels12_9);
    sb.set("CUDRIVE_CLANG", tool("clang++-19"));
    sb.cudrive("-arch=sm_80 -c k.cu").silent();
    sb.device_code("k.o");
    let file = &report(&sb, "k.o --gpu sm_80")["files"][0];
    assert_eq!(column(&file["kernels"], "name"), ["k(float*)"]);
    assert_eq!(column(&file["kernels"], "stub"), ["_Z16__device_stub__kPf"]);
    assert_eq!(column(&file["images"], "target"), ["sm_80"; 2]);
    assert_eq!(column(&file["gpus"], "verdict"), ["cubin"]);

    sb.copy(repository("tests/programs"), ".");
    sb.cudrive("--extended-lambda -arch=sm_80 -c features.cu")
        .silent();
    sb.device_code("features.o");
    assert_every_feature_has_a_stub(&report(&sb, "features.o")["files"][0]["kernels"]);
}

#[track_caller]
fn assert_every_feature_has_a_stub(kernels: &serde_json::Value) {
    let names: BTreeSet<&str> = column(kernels, "name").into_iter().collect();
    let (lambda, others): (Vec<&str>, Vec<&str>) =
        names.iter().partition(|name| name.starts_with("apply<"));
    let expected = [
        "(anonymous namespace)::anonymous(int)",
        "generic<float>(float)",
        "generic<int>(int)",
        "internal(int)",
        "outer::nested(double)",
        "plain(float*, int)",
        "unmangled",
    ];
    assert_eq!((lambda.len(), others.as_slice()), (1, &expected[..]));
    let stubs: BTreeSet<&str> = column(kernels, "stub").into_iter().collect();
    assert_eq!(stubs.len(), names.len(), "{kernels:#}");
    assert!(
        stubs.iter().all(|stub| stub.contains("__device_stub__")),
        "{kernels:#}"
    );
}

#[test]
fn a_lone_image_states_its_own_target_in_either_abi() {
    for toolkit in Toolkit::matrix(
        &[Toolkit::Wheels12_9, Toolkit::WheelsNewest],
        &[
            Toolkit::Wheels12_9,
            Toolkit::Wheels13_0,
            Toolkit::WheelsNewest,
        ],
    ) {
        let sb = Sandbox::on(toolkit);
        let version = sb.command(toolkit.program("ptxas"), "--version").ok();
        for target in ["sm_80", "sm_90", "sm_90a", "sm_100", "sm_100a", "sm_100f"] {
            let header = format!(
                "\u{feff}// by hand\r\n.version 8.8\r\n.target {target}\r\n.address_size 64\r\n"
            );
            let ptx = header + ".func helper() { ret; }\r\n.visible .entry k() { ret; }\r\n";
            sb.write("saved by an editor.PTX", &ptx);
            sb.write("k.ptx", ptx.trim_start_matches('\u{feff}'));
            sb.command(
                toolkit.program("ptxas"),
                &format!("-arch={target} k.ptx -o k.cubin"),
            )
            .silent();
            sb.device_code("k.cubin");
            let files = &report(&sb, ".")["files"];
            assert_eq!(column(files, "kind"), ["cubin", "ptx", "ptx"]);
            for file in files.as_array().unwrap() {
                assert_eq!(column(&file["images"], "target"), [target], "{toolkit}");
                assert_eq!(column(&file["kernels"], "name"), ["k"]);
            }
            version.says(&[&format!(
                "release {},",
                column(&files[0]["images"], "toolkit")[0]
            )]);
        }
    }
}

#[test]
fn containers_are_read_down_to_the_files_with_device_code() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    sb.nvcc("-arch=sm_80 -Xcompiler -fPIC -c k.cu").silent();
    sb.nvcc("-arch=sm_80 k.o main.cpp -o app").silent();
    sb.script(
        "build",
        "set -e; g++ -c main.cpp; mkdir out; g++ -shared k.o -o out/libk.so.1
        ln -s libk.so.1 out/libk.so; ln -s . out/loop; ln -s missing out/dangling; mkfifo out/pipe
        ar rcs out/libk.a main.o k.o; ar rcsT out/libthin.a k.o; cp k.cu app out
        objcopy --only-keep-debug app out/app.debug; strip out/libk.so.1
        objcopy -O binary -j .nv_fatbin app out/k.fatbin",
    );
    sb.command("./build", "").silent();
    let members = [
        ("k/__init__.py", &b"import os"[..]),
        ("k/libk.a", &sb.read("out/libk.a")),
    ];
    write_wheel(&sb, "out/k-1.0.whl", &members);
    for file in ["app", "out/libk.so", "out/libk.a"] {
        sb.device_code(file);
    }

    let files = &report(&sb, "out out/app out")["files"];
    for file in files.as_array().unwrap() {
        assert_eq!(column(&file["kernels"], "name"), ["k(float*)"]);
    }
    let kinds = [
        "program",
        "object",
        "fatbin",
        "object",
        "shared-library",
        "object",
    ];
    assert_eq!(column(files, "kind"), kinds);
    insta::assert_snapshot!(column(files, "path").join("\n"), @r"
    out/app
    out/k-1.0.whl(k/libk.a(k.o))
    out/k.fatbin
    out/libk.a(k.o)
    out/libk.so.1
    out/libthin.a(../k.o)
    ");
    let summary = without_sizes(&sb, "inspect out");
    for line in [
        "PACKED SIZE SHARE DEVICE CODE TARGETS FILE",
        "N sm_80 out/k-1.0.whl(k/libk.a(k.o))",
        "- out/app.debug",
        "device code of 6 files: 14 images in 8 fatbins, N",
        "sm_80 N in 8 N in 6 N",
        "N 8 N N sm_80 k(float*)",
    ] {
        assert!(summary.contains(&format!("{line}\n")), "{line}: {summary}");
    }
    insta::assert_snapshot!(without_sizes(&sb, "inspect k.o main.o"), @r"
    k.o: object, 2 images in 1 fatbin, N of its N
    TARGET CUBIN PTX UNPACKED
    sm_80 N N N

    CODE REGS STACK SHARED TARGETS KERNEL
    N 8 N N sm_80 k(float*)

    main.o: object, no device code

    No problems found.
    ");
    insta::assert_snapshot!(without_sizes(&sb, "inspect app --images --kernels"), @r"
    app: program, 3 images in 2 fatbins, N of its N
    FATBIN KIND TARGET SIZE
    0 cubin sm_80 N
    1 cubin sm_80 N
    1 PTX sm_80 N version 9.0, N before zstd

    k(float*)
    targets: sm_80
    stub: _Z20__device_stub__Z1kPfPf
    sm_80: N of code, 8 registers, N of stack, N shared

    No problems found.
    ");
}

/// A text report with each size as `N` and single blanks, since sizes vary with the tools.
fn without_sizes(sandbox: &Sandbox, line: &str) -> String {
    let line_without = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        let is_unit = |word: &&str| ["B", "KiB", "MiB"].contains(&word.trim_end_matches(','));
        let kept = words
            .iter()
            .enumerate()
            .filter(|(at, _)| !words.get(at + 1).is_some_and(is_unit));
        let kept: Vec<&str> = kept
            .map(|(_, word)| if is_unit(word) { "N" } else { word })
            .collect();
        kept.join(" ") + "\n"
    };
    sandbox
        .cudrive(line)
        .ok()
        .stdout
        .lines()
        .map(line_without)
        .collect()
}

#[test]
fn nvidias_device_runtime_agrees_with_cuobjdump_and_a_large_library_fits_a_screen() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    sb.copy(sb.toolkit().lib_dir().join("libcudadevrt.a"), "devrt.a");
    sb.device_code("devrt.a");
    sb.script(
        "build",
        "set -e; ar x devrt.a; objcopy -O binary -j __nv_relfatbin *.o one
        for copy in $(seq 20); do cat one; done >large.fatbin",
    );
    sb.command("./build", "").silent();
    let summary = sb.cudrive("inspect large.fatbin").ok();
    summary.says(&["in 20 fatbins", "sm_90", "--kernels lists them"]);
    let images = sb.cudrive("inspect large.fatbin --images").ok();
    images.says(&["The kernels were not read"]);
    assert!(summary.stdout.lines().count() <= 48, "{summary:?}");
    assert!(
        summary.stdout.lines().all(|line| line.len() <= 100),
        "{summary:?}"
    );
}

/// Declares what a source needs of the CUDA and HIP headers, so that plain clang builds it anywhere.
const BARE_SOURCE: &str = r#"
struct dim3 { unsigned x, y, z; };
extern "C" int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, struct CUstream_st *);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, struct ihipStream_t *);
namespace ns { __attribute__((global)) void k(int *p) { *p = 1; } }
"#;

fn assert_has_the_bare_kernel(file: &serde_json::Value) {
    assert_eq!(column(&file["kernels"], "name"), ["ns::k(int*)"]);
    assert_eq!(
        column(&file["kernels"], "stub"),
        ["_ZN2ns16__device_stub__kEPi"]
    );
}

#[test]
fn plain_clangs_objects_are_read_from_either_offload_driver() {
    let mut sb = Sandbox::on(Toolkit::Conda12_9);
    let root = sb.toolkit().root();
    sb.prepend_path(root.join("bin")).write("k.cu", BARE_SOURCE);
    let clang = |line: &str| {
        let flags = "-nocudainc -Wno-unknown-cuda-version --offload-arch=sm_80,sm_90a -fPIC";
        let targets = sb.files(root.join("targets"));
        let home = root.join("targets").join(targets[0].iter().next().unwrap());
        let command = sb.command(tool("clang++-22"), &format!("{flags} {line} -c k.cu"));
        command
            .arg(format!("--cuda-path={}", home.display()))
            .silent();
        report(&sb, "k.o")["files"][0].take()
    };
    for mode in ["", "-fgpu-rdc --no-offload-new-driver"] {
        assert_has_the_bare_kernel(&clang(mode));
        sb.device_code("k.o");
    }
    assert_eq!(
        column(&clang("-fgpu-rdc -foffload-lto")["images"], "kind"),
        ["ltoir"; 2]
    );

    let file = clang("-fgpu-rdc");
    assert_has_the_bare_kernel(&file);
    assert_eq!(column(&file["images"], "target"), ["sm_80", "sm_90a"]);
    sb.command("g++", "-shared k.o -o libk.so").silent();
    super::sole_error(&sb, "libk.so", "not-device-linked").says(&["--offload-link"]);

    sb.write("other.cu", "__global__ void other() {}");
    sb.nvcc("-arch=sm_80 -Xcompiler -fPIC -c other.cu").silent();
    sb.command("g++", "-shared -s k.o other.o -o mixed.so")
        .silent();
    super::sole_error(&sb, "mixed.so", "not-device-linked");
}

#[test]
fn hip_bundles_are_read_plain_and_compressed() {
    let sb = Sandbox::new();
    sb.write("k.hip", BARE_SOURCE);
    let compile = |clang: &str, mode: &str| {
        let flags = "-nogpuinc -nogpulib --offload-arch=gfx90a:xnack+,gfx1100 -c k.hip -o k.o";
        sb.command(tool(clang), &format!("{flags} {mode}")).silent();
        let file = report(&sb, "k.o")["files"][0].take();
        assert_eq!(column(&file["images"], "kind"), ["hip"; 2]);
        assert_eq!(
            column(&file["images"], "target"),
            ["gfx1100", "gfx90a:xnack+"]
        );
        file
    };
    tool("ld.lld-22");
    for (mode, codec) in [("", "null"), ("--offload-compress", "zstd")] {
        let file = compile("clang++-22", mode);
        assert_has_the_bare_kernel(&file);
        assert_eq!(column(&file["images"], "compression"), [codec; 2]);
    }
    compile("clang++-22", "-fgpu-rdc");
    compile(
        "clang++-19",
        "-fgpu-rdc --offload-compress --cuda-device-only --gpu-bundle-output",
    );
    let findings = &report(&sb, "k.o --gpu sm_80")["findings"];
    assert_eq!(column(findings, "code"), ["no-device-code"]);
}

#[test]
fn concatenated_images_are_the_same_as_separate_ones() {
    let sb = Sandbox::on(Toolkit::WheelsNewest);
    let targets = "-gencode arch=compute_80,code=[sm_80,compute_80] -gencode arch=compute_100f,code=[sm_100f,compute_100f]";
    let summary = |flags: &str| {
        sb.cudrive(&format!("-c k.cu {targets} {flags}")).silent();
        let file = report(&sb, "k.o --gpu A100,B200 --deny warnings")["files"][0].take();
        let [kinds, targets] = ["kind", "target"].map(|it| column(&file["images"], it));
        let pairs = kinds.iter().zip(&targets);
        let mut images = Vec::from_iter(pairs.map(|(kind, target)| format!("{kind} {target}")));
        images.sort();
        let kernel = &file["kernels"][0];
        let code = kernel["code"].as_array().unwrap().iter();
        images.extend(BTreeSet::from_iter(code.map(|it| it.to_string())));
        images.extend(["symbol", "stub", "targets"].map(|it| kernel[it].to_string()));
        images
    };
    let separate = summary("-lineinfo");
    for flags in ["-lineinfo --concat", "--concat --compress-mode=speed"] {
        assert_eq!(summary(flags), separate, "{flags}");
    }
    super::sole_error(&sb, "k.o --gpu sm_75", "no-kernel-image");
}

#[test]
fn an_entry_of_an_unknown_kind_is_never_an_all_clear() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    sb.cudrive("-fatbin k.cu -arch=sm_80").silent();
    let mut fatbin = sb.read("k.fatbin");
    // The kind of the first entry, which follows the fatbin's header.
    fatbin[16..18].copy_from_slice(&0x4000_u16.to_le_bytes());
    sb.write("dir/k.fatbin", fatbin);
    assert_eq!(
        column(&report(&sb, "dir")["findings"], "code"),
        ["unreadable-image"]
    );
    let unreadable = super::sole_error(&sb, "dir --gpu sm_80", "unreadable-image");
    let fix = unreadable.says(&["0x4000"]).fix("unreadable-image");
    report(&sb, &format!("dir --gpu sm_80 {}", fix.after("add ")));
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_later_fatbin_version_and_the_hosts_ir_are_no_all_clear_either() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    sb.cudrive("-fatbin k.cu -arch=sm_80").silent();
    let mut fatbin = sb.read("k.fatbin");
    fatbin[4] = 2;
    sb.write("later.fatbin", fatbin);
    super::sole_error(&sb, "k.fatbin later.fatbin --gpu sm_80", "unreadable-image")
        .says(&["version 2"]);
    for compiler in ["g++", "clang++-19"] {
        let line = format!("-ccbin {compiler} -Xcompiler -flto -arch=sm_90 -lib k.cu main.cpp");
        sb.cudrive(&line).silent();
        let output = super::sole_error(&sb, "k.fatbin a.a --gpu sm_80", "unreadable-image");
        output.says(&["host compiler's IR", "linked program"]);
    }
}

#[test]
fn wheels_are_read_with_every_compression_that_pip_reads() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    sb.cudrive("-c k.cu").silent();
    for method in ["ZIP_BZIP2", "ZIP_LZMA"] {
        let script = format!(
            "from zipfile import *\nwith ZipFile('k.whl', 'w', {method}) as z: z.write('k.o')"
        );
        sb.command("python3", "-c").arg(script).silent();
        assert_eq!(
            column(&report(&sb, "k.whl")["files"][0]["kernels"], "symbol"),
            ["_Z1kPf"]
        );
    }
}
