//! `install torch` and `--toolkit=torch`.

use std::path::PathBuf;

use super::index::{THIRTEEN, online, release, with_index};
use super::selected;
use crate::support::{Sandbox, extra};

const SITE: &str = "venv/lib/python3.12/site-packages";

/// A skeleton PyTorch for CUDA 13.0.1, with cuSOLVER, cuSPARSE and cuDNN beside it, but no cuBLAS.
fn with_torch() -> Sandbox {
    let mut sandbox = with_index();
    release(&sandbox, "13.0.1", "13.0.88", THIRTEEN);
    sandbox.write(format!("{SITE}/torch/version.py"), "cuda = '13.0'\n");
    for file in [
        "torch/include/torch/extension.h",
        "cuda_toolkit-13.0.1.dist-info/METADATA",
        "nvidia/cu13/include/cusolverDn.h",
        "nvidia/cu13/include/cusparse.h",
        "nvidia/cu13/lib/libcudart.so.13",
        "nvidia/cudnn/include/cudnn.h",
    ] {
        sandbox.write(format!("{SITE}/{file}"), "");
    }
    let venv = sandbox.path("venv");
    sandbox.set("VIRTUAL_ENV", venv);
    sandbox
}

fn selected_root(sandbox: &Sandbox, options: &str) -> PathBuf {
    let toolkit = selected(sandbox.cudrive(&format!("list --json {options}")));
    toolkit["root"].as_str().unwrap().into()
}

#[test]
fn the_cure_for_no_toolkit_takes_pytorchs_update_and_only_what_it_lacks() {
    let sandbox = with_torch();
    let before = sandbox.files("venv");
    let fix = sandbox.cudrive("doctor").exits(1).fix("no-toolkit");
    (sandbox.paste(fix.quoted()).ok()).says(&["(update 13.0.1)", "[cublas,cudart,nvcc,nvvm]"]);
    sandbox.cudrive("doctor --deny warnings").ok();
    sandbox
        .cudrive("check --no-probe --toolkit=torch --with cudnn")
        .ok();
    let header = selected_root(&sandbox, "").join("include/cusparse.h");
    assert!(
        header
            .canonicalize()
            .unwrap()
            .starts_with(sandbox.path(SITE))
    );
    assert_eq!(sandbox.files("venv"), before);

    // A library that arrives later is linked, and needs no installer.
    sandbox.write(format!("{SITE}/nvidia/nccl/include/nccl.h"), "");
    let check = "cudrive check --no-probe --with nccl";
    let fix = sandbox.paste(check).exits(1).fix("component-missing");
    let cured = sandbox.paste(&format!("{}\n{check}", fix.line()));
    cured.env("PATH", "/usr/bin").env("PIP_FIND_LINKS", "").ok();

    sandbox.cudrive("install torch --remove").ok();
    assert_eq!(sandbox.files("venv").len(), before.len() + 1);
    sandbox
        .cudrive("check --toolkit=torch")
        .exits(1)
        .says(&["no toolkit is of CUDA 13.0"]);
}

#[test]
fn doctor_and_check_agree_on_pytorch_and_their_cure_reuses_an_install() {
    let mut sandbox = with_torch();
    sandbox.write(format!("{SITE}/nvidia/cu13/include/cublas_v2.h"), "");
    sandbox.cudrive("install 13.0").ok();
    sandbox.set("PIP_FIND_LINKS", "");
    let reports = |options: &str| {
        ["doctor", "check --no-probe"].map(|command| {
            sandbox
                .cudrive(&format!("{command} --deny warnings {options}"))
                .run()
        })
    };

    let [doctor, check] = reports("");
    check.says(&["lacks cublas_v2.h, cusolverDn.h, cusparse.h"]);
    assert_eq!((doctor.status, check.status), (1, 1));
    assert_eq!(
        doctor.fix("component-missing").line(),
        check.fix("component-missing").line()
    );

    let twelve = format!("--toolkit={}", super::super::era("12.2").display());
    let [doctor, check] = reports(&twelve);
    let fix = check.says(&["refuses to build"]).fix("torch-mismatch");
    assert_eq!(fix.line(), doctor.fix("torch-mismatch").line());
    sandbox.paste(fix.quoted()).ok();
    assert_eq!(
        reports(fix.starting_at("--toolkit")).map(|it| it.status),
        [0, 0]
    );

    // The setting alone links the libraries, where an install of the release is there.
    sandbox.cudrive("install torch --remove").ok();
    sandbox.write("cudrive.toml", "toolkit = 'torch'\n");
    assert_eq!(reports("").map(|it| it.status), [0, 0]);
}

#[test]
fn a_pytorch_that_is_not_named_has_no_say_over_a_toolkit_that_works() {
    let mut sandbox = with_torch();
    // The wheels of this release have no nvcc.
    sandbox.write(format!("{SITE}/torch/version.py"), "cuda = '12.4'\n");
    let list = "list --json --frontend=nvidia --install-toolkit";
    assert_eq!(selected(sandbox.cudrive(list))["version"], "13.1.80");

    sandbox.write(format!("{SITE}/torch/version.py"), "cuda = '13.0'\n");
    sandbox.set("PIP_FIND_LINKS", "");
    assert_eq!(selected(sandbox.cudrive(list))["version"], "13.1.80");

    // Nor does another environment's install make each command start Python.
    sandbox.write("../data/cudrive/toolkits/13.0-torch.00000000/empty", "");
    sandbox.script("bin/python3", "echo >python-ran");
    sandbox.set("VIRTUAL_ENV", "other").cudrive(list).ok();
    assert!(!sandbox.path("python-ran").exists());
}

#[test]
fn torch_is_a_directory_if_there_is_one_and_an_error_without_cuda() {
    let sandbox = with_torch();
    sandbox.write(format!("{SITE}/torch/version.py"), "cuda = None\n");
    sandbox
        .cudrive("install torch")
        .exits(2)
        .says(&["was built without CUDA"]);
    let elsewhere = sandbox
        .cudrive("--toolkit=torch -c k.cu")
        .env("VIRTUAL_ENV", "other");
    elsewhere
        .exits(1)
        .says(&["--toolkit: no PyTorch is installed"]);
    let copy = sandbox.copy(super::super::era("12.2"), "torch");
    assert_eq!(selected_root(&sandbox, "--toolkit=torch"), copy);
}

const SETUP_PY: &str = r#"
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(name="scale", ext_modules=[CUDAExtension("scale", ["scale.cu"])], cmdclass={"build_ext": BuildExtension})
"#;

/// Its first header includes those of cuBLAS, cuSOLVER and cuSPARSE.
const EXTENSION: &str = r#"
#include <ATen/cuda/CUDAContextLight.h>
#include <c10/cuda/CUDAStream.h>
#include <Python.h>
__global__ void scale(float *p) { p[threadIdx.x] *= 2; }
void launch(float *p) { scale<<<1, 1, 0, c10::cuda::getCurrentCUDAStream()>>>(p); }
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "scale"};
PyMODINIT_FUNC PyInit_scale() { return PyModule_Create(&module); }
"#;

#[test]
#[ignore = "needs PyTorch; `scripts/test --full` runs it"]
fn following_the_messages_builds_an_extension_for_a_real_pytorch_through_pip() {
    let mut sandbox = online();
    let venv = extra("pytorch");
    sandbox
        .prepend_path(venv.join("bin"))
        .set("VIRTUAL_ENV", venv);
    sandbox
        .set("TORCH_CUDA_ARCH_LIST", "8.0")
        .set("PIP_TARGET", "built");
    sandbox.write("setup.py", SETUP_PY);
    sandbox.write("scale.cu", EXTENSION);

    let fix = sandbox.cudrive("doctor").exits(1).fix("no-toolkit");
    let installed = sandbox.paste(fix.quoted()).ok();
    assert!(!installed.stderr.contains("cublas"), "{installed:?}");
    sandbox.cudrive("doctor --deny warnings").ok();
    sandbox
        .paste(installed.stdout.split('`').nth(1).unwrap())
        .ok();

    sandbox
        .cudrive("inspect built --gpu A100")
        .ok()
        .says(&["scale(float*)"]);
    sandbox
        .command("python3", "-c 'import torch, scale'")
        .cwd("built")
        .ok();
}
