//! Which toolkit is selected.

use insta::assert_snapshot;

use super::{columns, era, listed, machine, selected, symlink, without_compilers};
use crate::support::{CUDRIVE, Sandbox, Toolkit, repository};

const WHEELS: &str = "fixtures/toolkits/layouts/wheels-11/usr/local";

#[test]
fn sources_come_in_the_documented_order() {
    let mut sandbox = machine("layouts/nvidia");
    sandbox.copy(era("13.0"), "../system/usr/local/cuda-13.0");
    sandbox.copy(
        repository(
            "fixtures/toolkits/layouts/wheels-12-and-13/usr/local/lib/python3.12/site-packages",
        ),
        "site",
    );
    fs_err::create_dir_all(sandbox.root().join("data/cudrive/toolkits")).unwrap();
    sandbox.copy(era("12.2"), "../data/cudrive/toolkits/12.2");
    symlink(era("9.2").join("bin/nvcc"), sandbox.path("bin/nvcc"));
    sandbox
        .set("CUDRIVE_TOOLKIT", era("7.5"))
        .set("CUDA_HOME", repository(WHEELS))
        .set("CUDA_PATH", era("8.0"))
        .set("CUDA_ROOT", "gone")
        .set("CUDAToolkit_ROOT", era("9.0").join("bin"))
        .set(
            "CONDA_PREFIX",
            repository("fixtures/toolkits/layouts/conda/opt/conda"),
        )
        .set("PYTHONPATH", "site")
        .prepend_path(era("9.1").join("bin"))
        .prepend_path("bin");
    assert_snapshot!(columns(&listed(sandbox.cudrive("list --json")), &["/version", "/origin", "/selected"]), @r"
    7.5.18 | CUDRIVE_TOOLKIT | true
    8.0.61 | CUDA_PATH | false
    9.0.176 | CUDAToolkit_ROOT | false
    9.2.148 | PATH | false
    9.1.85 | PATH | false
    12.9.86 | CONDA_PREFIX | false
    13.0.88 | PYTHONPATH | false
    12.4.131 | /usr/local/cuda | false
    13.0.88 | system | false
    12.2.140 | cudrive install | false
    11.8.89 | CUDA_HOME | false
    12.9.86 | PYTHONPATH | false
    ");
    sandbox
        .cudrive("list")
        .ok()
        .says(&["gone (from CUDA_ROOT) does not exist"]);
}

#[test]
fn a_toolkit_without_nvcc_is_selected_when_named() {
    let sandbox = machine("eras");
    let wheels = selected(
        sandbox
            .cudrive("list --json --toolkit")
            .arg(repository(WHEELS)),
    );
    assert_eq!(
        columns(&[wheels], &["/version", "/frontend"]),
        "11.8.89 | clang\n"
    );
}

#[test]
fn a_requirement_takes_the_first_match() {
    let sandbox = machine("eras");
    for (requirement, version) in [
        ("9", "9.2.148"),
        ("9.1", "9.1.85"),
        (">=10,<12", "11.8.89"),
        (">=11", "12.2.140"),
        ("13.0.3", "13.0.88"),
    ] {
        assert_eq!(
            selected(sandbox.cudrive("list --json --toolkit").arg(requirement))["version"],
            version
        );
    }
    sandbox.copy(era("8.0"), "12");
    assert_eq!(
        selected(sandbox.cudrive("list --json --toolkit ./12"))["version"],
        "8.0.61"
    );
}

#[test]
fn a_setting_that_cannot_be_met_is_an_error() {
    let sandbox = without_compilers(machine("layouts/jetson"));
    assert_snapshot!(sandbox.cudrive("list --toolkit 12,4").run(), @r"
    status: 2
    --- stderr
    cudrive: error: --toolkit: `12,4` is not a CUDA version or range
      fix: did you mean 12.4? 12.4 means 12.4.x, and a range looks like '>=12.4,<13'
    ");
    assert_snapshot!(sandbox.cudrive("list --toolkit 12.4").run(), @r"
    status: 1
    --- stdout
      VERSION  LAYOUT  FRONT END  TARGETS    PTX  FROM    ROOT
      12.6.68  nvidia  nvidia     sm_50..90  8.5  system  [SANDBOX]/system/usr/local/cuda-12.6

    error   no CUDA toolkit matches 12.4 (from --toolkit) [no-toolkit]
            fix: run `cudrive install 12.4`, or name a toolkit with --toolkit=PATH

    1 error.
    ");
    sandbox
        .cudrive("list --toolkit nowhere")
        .exits(1)
        .says(&["nowhere (from --toolkit) does not exist"]);
    sandbox
        .cudrive("list --toolkit .")
        .exits(1)
        .says(&["holds no CUDA toolkit"]);
}

#[test]
fn cudrive_under_the_name_of_nvcc_is_no_toolkit() {
    let mut sandbox = Sandbox::new();
    symlink(CUDRIVE, sandbox.path("link/bin/nvcc"));
    sandbox.script("script/bin/nvcc", &format!("exec '{CUDRIVE}' \"$@\""));
    sandbox.prepend_path("link/bin").prepend_path("script/bin");
    let report = sandbox.cudrive("list --json").ok().json();
    assert!(
        report["toolkits"][0].is_null() && report["skipped"][0].is_null(),
        "{report}"
    );
}

#[test]
fn a_wrapper_script_counts_as_the_nvcc_that_it_calls() {
    let mut sandbox = Sandbox::new();
    sandbox.script(
        "bin/nvcc",
        &format!(
            "exec '{}' \"$@\"",
            Toolkit::Wheels13_0.program("nvcc").display()
        ),
    );
    sandbox.prepend_path("bin");
    assert_eq!(
        columns(
            &listed(sandbox.cudrive("list --json")),
            &["/layout", "/origin"]
        ),
        "wheels | PATH\n"
    );
}

#[test]
fn the_hpc_sdk_launcher_stands_for_its_releases() {
    let sdk = repository("fixtures/toolkits/layouts/hpc-sdk/opt/nvidia/hpc_sdk/Linux_x86_64/24.5");
    let mut sandbox = Sandbox::new();
    sandbox.prepend_path(sdk.join("compilers/bin"));
    assert_eq!(
        selected(sandbox.cudrive("list --json"))["version"],
        "12.4.131"
    );
    sandbox.set("NVHPC_CUDA_HOME", sdk.join("cuda/11.8"));
    assert_eq!(
        selected(sandbox.cudrive("list --json"))["version"],
        "11.8.89"
    );
}
