//! `cudrive doctor` on skeleton machines.

use insta::assert_snapshot;

use super::*;

fn doctor(sandbox: &Sandbox) -> Output {
    sandbox.cudrive("doctor --json").run()
}

/// The files of a loaded driver with one GPU.
fn install_driver(sandbox: &Sandbox, module: &str, library: &str, model: &str) {
    load_module(sandbox, module, model);
    sandbox.write(format!("../system/usr/lib64/libcuda.so.{library}"), "");
    link(
        sandbox,
        format!("/usr/lib64/libcuda.so.{library}"),
        "../system/usr/lib64/libcuda.so.1",
    );
}

#[test]
fn cuda_9_1_has_each_quirk_explained() {
    let output = on_era("9.1").cudrive("doctor").ok().to_string();
    assert_snapshot!(output.replace(env!("CARGO_PKG_VERSION"), "[VERSION]"), @r"
    status: 0
    --- stdout
    cudrive        [VERSION]
    toolkit        CUDA 9.1.85 at [WORK]/cuda (from CUDRIVE_TOOLKIT)
    front end      nvidia
    host compiler  gcc 4.1 ([WORK]/bin/gcc)
    driver         none

    note    there is no GPU that programs can use; compiling needs none [no-driver]
            fix: for -arch=native, set CUDRIVE_NATIVE to the GPUs that will run the code

    note    version-patch-lines: Patches add `CUDA Patch Version` lines to version.txt; the `CUDA Version` line is the toolkit's version. [quirk]
    note    libdevice-single: libdevice.10.bc serves every target, where CUDA 8.0 has one file per group of targets. [quirk]
    note    sm20-dropped: sm_20 and sm_21 end with CUDA 8.0, which clang alone reports as a missing libdevice. [quirk]
    note    sm72-added: sm_72 (Jetson Xavier) is new in CUDA 9.1. [quirk]
    note    headers-under-crt: math_functions.hpp and device_functions.hpp exist only under crt/, so code that includes them by their old names fails. [quirk]
    note    legacy-launch-calls: Kernels are launched through cudaSetupArgument and cudaLaunch, so these objects do not link with the runtime of CUDA 12 or later. [quirk]
    note    gcc6-at-most: nvcc accepts no host compiler newer than gcc 6. [quirk]
    note    cxx14-at-most: nvcc accepts no standard newer than C++14. [quirk]
    note    clang-before-7 (does not apply here): clang before 7 takes its device functions from toolkit headers that CUDA 9.1 removed, and cannot compile even an empty file. [quirk]
    note    clang-hmma-shapes (does not apply here): clang before 7 lacks the tensor-core builtins for the 32x8x16 and 8x32x16 shapes that CUDA 9.1 added. [quirk]

    No problems found.
    ");
}

#[test]
fn json_describes_the_toolchain_and_the_driver() {
    let sandbox = on_era("12.2");
    install_driver(&sandbox, "535.54.03", "535.54.03", "NVIDIA A100-SXM4-80GB");
    let output = doctor(&sandbox).to_string();
    assert_snapshot!(output.replace(env!("CARGO_PKG_VERSION"), "[VERSION]"), @r#"
    status: 0
    --- stdout
    {
      "schema": 1,
      "cudrive": "[VERSION]",
      "toolkit": {
        "root": "[WORK]/cuda",
        "layout": "nvidia",
        "version": "12.2.140",
        "origin": "CUDRIVE_TOOLKIT"
      },
      "frontend": "nvidia",
      "clang": null,
      "host_compiler": {
        "program": "[WORK]/bin/gcc",
        "family": "gcc",
        "version": "4.1"
      },
      "driver": {
        "version": "535.54.03",
        "library": {
          "path": "[SANDBOX]/system/usr/lib64/libcuda.so.1",
          "real_path": "[SANDBOX]/system/usr/lib64/libcuda.so.535.54.03",
          "origin": "the default directories"
        },
        "library_version": "535.54.03",
        "is_forward_compatible": false,
        "gpus": [
          {
            "model": "NVIDIA A100-SXM4-80GB",
            "capability": "sm_80"
          }
        ]
      },
      "runtime": null,
      "findings": []
    }
    "#);
}

#[test]
fn the_installed_driver_and_gpu_are_judged() {
    for (module, library, model, expected) in [
        ("470.42.01", "470.42.01", "Tesla T4", "error driver-too-old"),
        (
            "525.60.13",
            "525.60.13",
            "Tesla T4",
            "warning driver-too-old-for-ptx",
        ),
        (
            "535.54.03",
            "550.54.14",
            "Tesla T4",
            "error driver-mismatch",
        ),
        (
            "595.45.04",
            "595.45.04",
            "Tesla V100-SXM2-16GB",
            "error driver-too-new-for-gpu",
        ),
        (
            "570.26",
            "570.26",
            "NVIDIA GeForce RTX 5090",
            "warning unsupported-gpu",
        ),
    ] {
        let sandbox = on_era("12.2");
        install_driver(&sandbox, module, library, model);
        assert_eq!(verdicts(&doctor(&sandbox)), [expected]);
    }
}

#[test]
fn a_container_that_only_sees_its_hosts_module_has_no_gpu() {
    let sandbox = on_era("12.2");
    install_driver(&sandbox, "470.42.01", "470.42.01", "Tesla K80");
    fs_err::remove_dir_all(sandbox.path("../system/usr")).unwrap();
    assert_eq!(verdicts(&doctor(&sandbox)), ["note no-driver"]);
}

#[test]
fn under_wsl_nvidia_smi_is_the_source() {
    let sandbox = on_era("12.2");
    sandbox.script(
        "../system/usr/lib/wsl/lib/nvidia-smi",
        "echo '560.94, 8.9, A Future GPU'",
    );
    let driver = &doctor(&sandbox).json()["driver"];
    assert_eq!(driver["version"], "560.94");
    assert_eq!(driver["gpus"][0]["capability"], "sm_89");
}

#[test]
fn variables_and_path_that_lead_elsewhere_are_warnings() {
    let mut sandbox = on_era("12.2");
    sandbox
        .set("CUDA_HOME", "/nowhere/cuda")
        .set("CUDA_PATH", era("11.0"))
        .set("TMPDIR", "a,b")
        .set("CMAKE_CUDA_COMPILER_LAUNCHER", "/usr/bin/ccache")
        .set("VIRTUAL_ENV", "venv")
        .prepend_path(era("9.1").join("bin"));
    sandbox.write(
        "venv/lib/python3.12/site-packages/torch/version.py",
        "__version__ = '2.4.0+cu118'\ncuda: Optional[str] = '11.8'\n",
    );
    assert_snapshot!(sandbox.cudrive("doctor --format github").ok(), @r#"
    status: 0
    --- stdout
    ::warning title=toolkit-disagreement::CUDA_PATH leads to CUDA 11.0.228 at [FIXTURES]/toolkits/eras/usr/local/cuda-11.0, but cudrive selects CUDA 12.2.140 at [WORK]/cuda (from CUDRIVE_TOOLKIT)%0Afix: eval "$(cudrive env --toolkit=[WORK]/cuda)"
    ::warning title=toolkit-disagreement::the first nvcc on PATH leads to CUDA 9.1.85 at [FIXTURES]/toolkits/eras/usr/local/cuda-9.1, but cudrive selects CUDA 12.2.140 at [WORK]/cuda (from CUDRIVE_TOOLKIT)%0Afix: eval "$(cudrive env --toolkit=[WORK]/cuda)"
    ::warning title=torch-mismatch::the PyTorch in [WORK]/venv/lib/python3.12/site-packages was built for CUDA 11.8, and refuses to build extensions with CUDA 12.2%0Afix: run `cudrive install torch`, and use --toolkit=torch%0Aor install a PyTorch built for CUDA 12.2
    ::warning title=ccache-in-front::CMAKE_CUDA_COMPILER_LAUNCHER puts ccache in front of nvcc, where it can miss an edit to host-only code or a change of toolkit; cudrive's own cache sees both%0Afix: unset CMAKE_CUDA_COMPILER_LAUNCHER
    ::warning title=stale-variable::CUDA_HOME names /nowhere/cuda, which does not exist%0Afix: unset CUDA_HOME%0Aor point it at a working toolkit: eval "$(cudrive env)"
    ::warning title=bad-temp-dir::TMPDIR ([WORK]/a,b) is not a directory, which stops nvcc%0Afix: export TMPDIR=/tmp
    ::notice title=no-driver::there is no GPU that programs can use; compiling needs none%0Afix: for -arch=native, set CUDRIVE_NATIVE to the GPUs that will run the code
    6 warnings.
    "#);
}

#[test]
fn a_pytorch_of_the_same_major_release_or_without_cuda_is_no_problem() {
    let mut sandbox = on_era("12.2");
    sandbox.set("PYTHONPATH", "site");
    for (cuda, expected) in [("'12.1'", 2), ("'12.2'", 1), ("None", 1)] {
        sandbox.write("site/torch/version.py", format!("cuda = {cuda}\n"));
        let all = ["note no-driver", "note torch-mismatch"];
        assert_eq!(verdicts(&doctor(&sandbox)), all[..expected]);
    }
}

#[test]
fn a_link_from_nvcc_to_ccache_is_seen() {
    let sandbox = on_era("12.2");
    link(&sandbox, sandbox.script("bin/ccache", "exit 1"), "bin/nvcc");
    assert!(verdicts(&doctor(&sandbox)).contains(&"warning ccache-in-front".into()));
}

#[test]
fn an_sccache_that_cannot_read_the_newest_release_is_told_which_can() {
    let mut sandbox = Sandbox::on(Toolkit::WheelsNewest);
    sandbox.prepend_path("bin");
    sandbox.script("bin/sccache", "echo sccache 0.11.0");
    let (_, fix) = finding(&doctor(&sandbox), "sccache-too-old");
    assert!(
        fix.contains("sccache 0.18") && fix.contains("13.2"),
        "{fix}"
    );
    sandbox.script("bin/sccache", "echo sccache 0.18.0");
    assert!(!doctor(&sandbox).stdout.contains("sccache"));
}

#[test]
fn a_default_gcc_that_is_too_new_is_an_error_unless_another_fits() {
    let sandbox = on_era("9.1");
    recorded_gcc(&sandbox, "bin/gcc", 12);
    assert_eq!(verdicts(&doctor(&sandbox))[0], "error host-too-new");
    recorded_gcc(&sandbox, "bin/g++-6", 6);
    assert_eq!(verdicts(&doctor(&sandbox))[0], "note host-substituted");
    sandbox.script("bin/gcc", "exit 1");
    assert_eq!(verdicts(&doctor(&sandbox))[0], "error no-compiler");
}

#[test]
fn each_skipped_candidate_has_its_reason_even_with_no_toolkit() {
    let sandbox = Sandbox::new();
    link(&sandbox, "gone", "../system/usr/local/cuda");
    assert_snapshot!(sandbox.cudrive("doctor --format github").run(), @r"
    status: 1
    --- stdout
    ::error title=no-toolkit::no CUDA toolkit found%0A  [SANDBOX]/system/usr/local/cuda (from /usr/local/cuda) is a link to nothing%0Afix: run `cudrive install`, or add --install-toolkit, or name one with --toolkit=PATH
    ::notice title=skipped-toolkit::[SANDBOX]/system/usr/local/cuda (from /usr/local/cuda) is a link to nothing%0Afix: point the link at an installed toolkit, or remove it
    1 error.
    ");
}

#[test]
fn a_newer_glibc_has_its_quirk_listed() {
    let mut sandbox = Sandbox::on(Toolkit::Conda12_9);
    sandbox.write(
        "libc/features.h",
        "#include_next <features.h>\n#undef __GLIBC_MINOR__\n#define __GLIBC_MINOR__ 41\n",
    );
    sandbox.set("CPLUS_INCLUDE_PATH", sandbox.path("libc"));
    sandbox
        .cudrive("doctor")
        .ok()
        .says(&["glibc-sinpi-noexcept: glibc 2.41"]);
}

#[test]
fn a_forward_compatible_library_stands_for_the_driver() {
    let sandbox = on_era("12.2");
    install_driver(&sandbox, "470.42.01", "535.54.03", "Tesla T4");
    sandbox.write(
        "../system/usr/local/cuda-12.2/compat/libcuda.so.535.54.03",
        "",
    );
    assert_eq!(verdicts(&doctor(&sandbox)), [""; 0]);
}

#[test]
fn a_toolkit_without_cicc_is_an_error() {
    let sandbox = on_era("12.2");
    fs_err::remove_file(sandbox.path("cuda/nvvm/bin/cicc")).unwrap();
    assert_eq!(verdicts(&doctor(&sandbox))[0], "error component-missing");
}

#[test]
fn a_clang_that_cannot_compile_is_an_error_and_another_is_the_cure() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels12_9);
    let real = tool("clang++-22");
    sandbox.script(
        "bin/clang++-99",
        &format!(r#"exec {} -include nowhere.h "$@""#, real.display()),
    );
    sandbox.prepend_path("bin");
    let output = sandbox.cudrive("doctor --json").exits(1);
    let (_, fix) = finding(&output, "probe-failed");
    let cured = sandbox
        .command("sh", "-ec")
        .arg(format!(r#"{fix}; "$0" doctor; "$0" -c k.cu"#));
    cured.arg(crate::support::CUDRIVE).ok();
}
