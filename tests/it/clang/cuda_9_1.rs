//! D42513, partial support for CUDA 9.1: the plan on each old toolkit, and the device wrappers.

use super::{CLANGS, NEWEST, planned, with_clang};
use crate::support::{Sandbox, Toolkit, Toolkit::*, matrix, repository, tool};

fn on_fixture(release: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    let root = repository("fixtures/toolkits/eras/usr/local").join(format!("cuda-{release}"));
    sandbox.write("k.cu", "");
    sandbox
        .set("CUDRIVE_TOOLKIT", root)
        .set("CUDRIVE_FRONTEND", "clang")
        .set("CUDRIVE_CLANG", tool(&format!("clang++-{NEWEST}")));
    sandbox
}

#[test]
fn the_plan_for_each_old_toolkit_is_what_clang_detects_for_itself() {
    for (release, target, libdevice, ptx) in [
        ("7.0", 20, "compute_20.10", 42),
        ("7.5", 32, "compute_20.10", 42),
        ("7.5", 37, "compute_35.10", 42),
        ("7.5", 52, "compute_30.10", 42),
        ("8.0", 20, "compute_20.10", 42),
        ("8.0", 52, "compute_50.10", 42),
        ("8.0", 61, "compute_30.10", 42),
        ("9.0", 70, "10", 60),
        ("9.1", 72, "10", 61),
        ("9.2", 30, "10", 61),
        ("10.2", 75, "10", 65),
    ] {
        let sandbox = on_fixture(release);
        let line = format!("-arch=sm_{target} -c k.cu");
        let device = planned(&sandbox, &line, "clang-device").remove(0);
        let host = planned(&sandbox, &line, "clang-host").remove(0);
        // The version decides between cudaLaunch, up to 9.1, and cudaLaunchKernel.
        let version = format!("-target-sdk-version={release}");
        let expected = [
            &format!("libdevice.{libdevice}.bc"),
            &format!("+ptx{ptx}"),
            &version,
        ];
        for word in expected {
            assert!(
                device.iter().any(|it| it.ends_with(word)),
                "{word}: {device:?}"
            );
        }
        assert!(host.contains(&version), "{host:?}");
        let view = device.iter().find(|it| it.starts_with("--cuda-path="));
        let alone = format!("-### --cuda-device-only --cuda-gpu-arch=sm_{target} -S k.cu");
        let detected = sandbox.command(&device[0], &alone).arg(view.unwrap()).ok();
        detected.says(&expected.map(String::as_str));
        sandbox.command(&device[0], "-###").args(&device[1..]).ok();
    }
}

#[test]
fn the_planned_version_chooses_the_launch_calls() {
    for (release, launch, completes) in [
        ("9.1", "cudaLaunch", false),
        ("9.2", "cudaLaunchKernel", false),
        ("10.2", "cudaLaunchKernel", true),
    ] {
        let sandbox = on_fixture(release);
        let host = planned(&sandbox, "-c k.cu", "clang-host").remove(0);
        // The fixture's headers are empty, so the source declares what a stub needs.
        let source = "struct dim3 { unsigned x, y, z; };\n\
            extern \"C\" int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);\n\
            __attribute__((global)) void k(int) {}\n";
        sandbox.write("k.cu", source);
        sandbox.write("SCRATCH/k.empty.fatbin", "");
        sandbox
            .command(&host[0], "-nocudainc")
            .args(&host[1..])
            .silent();
        let symbols = super::symbols(&sandbox, "SCRATCH/k.host.o");
        assert!(symbols.contains_key(launch), "{release}: {symbols:?}");
        assert_eq!(symbols.contains_key("cudaSetupArgument"), release == "9.1");
        assert_eq!(
            symbols.contains_key("__cudaRegisterFatBinaryEnd"),
            completes
        );
    }
}

#[test]
fn a_target_outside_the_toolkit_gets_the_range_and_a_cure() {
    let too_new = on_fixture("9.0")
        .cudrive("--plan -arch=sm_72 -c k.cu")
        .exits(1);
    insta::assert_snapshot!(too_new, @r"
    status: 1
    --- stderr
    nvcc fatal   : Unsupported gpu architecture 'sm_72'
    cudrive: error: CUDA 9.0.176 at [FIXTURES]/toolkits/eras/usr/local/cuda-9.0 (from CUDRIVE_TOOLKIT) cannot build for sm_72: only CUDA 9.1 to 12.9 have it [unsupported-target]
      fix: run `cudrive install 12.9`, and use --toolkit=12.9
    ");
    let dropped = on_fixture("9.1")
        .cudrive("--plan -arch=sm_20 -c k.cu")
        .exits(1);
    insta::assert_snapshot!(dropped, @r"
    status: 1
    --- stderr
    nvcc fatal   : Unsupported gpu architecture 'sm_20'
    cudrive: error: CUDA 9.1.85 at [FIXTURES]/toolkits/eras/usr/local/cuda-9.1 (from CUDRIVE_TOOLKIT) cannot build for sm_20: only CUDA 7.0 to 8.0 have it [unsupported-target]
      fix: install CUDA 8.0 from NVIDIA, and use --toolkit=8.0
    ");
}

#[test]
fn clang_6_is_refused_on_cuda_9_1_only() {
    for (release, status) in [("9.0", 0), ("9.1", 1)] {
        let sandbox = on_fixture(release);
        sandbox.script("old-clang", "echo 'clang version 6.0.1'");
        let output = sandbox
            .cudrive("--clang=./old-clang --plan -c k.cu")
            .exits(status);
        assert_eq!(output.stderr.contains("clang 7 or later"), status == 1);
    }
}

#[test]
fn every_family_of_device_wrappers_assembles() {
    for toolkit in Toolkit::matrix(&[Wheels12_9], &[Wheels11_8, Wheels12_9, WheelsNewest]) {
        for clang in matrix(&[14, NEWEST], CLANGS) {
            let sandbox = with_clang(clang, toolkit);
            let line = "-arch=sm_80 -cubin --keep clang/wrappers.cu";
            sandbox.cudrive(line).silent();
            let ptx = sandbox.text("wrappers.ptx");
            let undefined = |line: &&str| line.starts_with(".extern") && line.contains("__nv_");
            assert_eq!(ptx.lines().find(undefined), None);
            assert!(ptx.contains("wmma.mma.sync.aligned.row.col.m32n8k16"));
            assert!(sandbox.device_code("wrappers.cubin").defines("tensor"));
        }
    }
}
