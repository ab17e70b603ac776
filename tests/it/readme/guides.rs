//! The guides, each followed from top to bottom in one shell.

use super::*;
use crate::support::{Output, extra};

const SETUP_PY: &str = "from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension
setup(name='k', ext_modules=[CUDAExtension('k', ['k.cu'])], cmdclass={'build_ext': BuildExtension})
";

/// It says which compiler built it. `torch/extension.h` would take minutes.
const EXTENSION: &str = r#"#include <c10/cuda/CUDAStream.h>
#include <Python.h>
__global__ void scale(float *p) { p[threadIdx.x] *= 2; }
void launch(float *p) { scale<<<1, 1, 0, c10::cuda::getCurrentCUDAStream()>>>(p); }
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "k", __VERSION__};
PyMODINIT_FUNC PyInit_k() { return PyModule_Create(&module); }
"#;

fn follow(sandbox: &Sandbox, guide: &Page) -> Output {
    let script = guide.commands().join("\n");
    let shell = sandbox.paste(&script);
    shell.env("CUDRIVE_CLANG", tool("clang++-22")).ok()
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn speed_up_a_cmake_project() {
    let guide = Page::read("docs/cmake.md");
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    add_cmake(&mut sandbox);
    sandbox.copy(repository("examples/clients"), ".");
    let lists = sandbox.text("CMakeLists.txt").replace("all-major", "80");
    sandbox.write("CMakeLists.txt", lists);
    sandbox.write("cudrive.toml", guide.block("toml"));
    sandbox.copy(".", "../second");

    follow(&sandbox, &guide).says(&["full hits", "Slowest files"]);
    for program in ["build/app", "build-clang/app"] {
        assert_eq!(sandbox.paste(program).ok().stdout, "fill 2, apply 2\n");
    }

    // In the other checkout, the three CUDA sources and the device link are full hits.
    let [configure, build, ..] = guide.commands()[..] else {
        panic!("the guide does not begin with a build");
    };
    let script = format!("{configure}\ncudrive cache stats --zero\n{build}");
    sandbox.paste(&script).cwd("../second").ok();
    let counts = sandbox.cudrive("cache stats --json").ok().json();
    assert_eq!(counts["full_hits"], 4, "{counts}");
}

#[test]
#[ignore = "needs PyTorch; `scripts/test --full` runs it"]
fn build_a_pytorch_extension() {
    let mut sandbox = Sandbox::new();
    let venv = extra("pytorch");
    // The environment is shared with other tests, so pip installs beside it.
    (sandbox.use_real_pip().prepend_path(venv.join("bin")))
        .set("VIRTUAL_ENV", venv)
        .set("PIP_TARGET", "installed")
        .set("PIP_UPGRADE", "1");
    sandbox.write("setup.py", SETUP_PY);
    sandbox.write("k.cu", EXTENSION);

    follow(&sandbox, &Page::read("docs/pytorch.md")).says(&["scale(float*)", "sm_90 (H100)"]);
    let import = sandbox.command("python3", "-c 'import torch, k; print(k.__doc__)'");
    import.cwd("installed").ok().says(&["Clang"]);
}
