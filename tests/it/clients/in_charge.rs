//! Clients that find nvcc by themselves, put ccache in front of it, or ask a GPU for the target.

use std::path::Path;

use super::*;
use crate::support::{KERNEL, extra, tool};

const ARCH_LISTS: &str = "printenv CUDAARCHS TORCH_CUDA_ARCH_LIST CUDA_COMPUTE_CAP";

/// A machine with no GPU, an A100 named in its place, and a ccache on PATH that logs its calls.
fn with_ccache(toolkit: Toolkit) -> Sandbox {
    let mut sandbox = Sandbox::on(toolkit);
    let log = sandbox.write("ccache.log", "");
    let script = format!(
        "echo \"$*\" >>{}\nexec {} \"$@\"",
        log.display(),
        tool("ccache").display()
    );
    sandbox.script("bin/ccache", &script);
    let trace = sandbox.path("trace.json");
    sandbox
        .prepend_path("bin")
        .set("CUDRIVE_NATIVE", "A100")
        .set("CUDRIVE_TRACE", trace);
    sandbox
}

/// Asserts that cudrive itself compiled a kernel for the A100 into `file`, and ccache saw none.
#[track_caller]
fn assert_in_charge(sandbox: &Sandbox, file: impl AsRef<Path>) {
    assert!(
        sandbox
            .trace("trace.json")
            .iter()
            .any(|span| span.kind == "ptxas")
    );
    assert_eq!(sandbox.text("ccache.log"), "");
    let cubins = sandbox.device_code(file).cubins;
    assert_eq!(
        Vec::from_iter(cubins.iter().map(|it| &it.target)),
        ["sm_80"]
    );
}

#[test]
fn the_named_gpus_reach_each_client_in_its_own_spelling() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.set("CUDRIVE_NATIVE", "sm_90a,A100,120,compute_100f");
    let lists = sandbox.cudrive(&format!("env -- {ARCH_LISTS}")).ok().stdout;
    assert_eq!(
        lists,
        "90a-real;80-real;120;100f-virtual\n9.0a;8.0;12.0+PTX;10.0+PTX\n80\n"
    );

    sandbox.script(
        "../system/usr/bin/nvidia-smi",
        "echo '580.65.06, 8.6, NVIDIA A10'",
    );
    assert_eq!(
        sandbox
            .cudrive(&format!("env -- {ARCH_LISTS}"))
            .exits(1)
            .stdout,
        ""
    );
}

#[test]
fn the_users_values_stay_and_an_earlier_envs_do_not() {
    let mut sandbox = with_ccache(Toolkit::Wheels13_0);
    let script = format!(
        r#"eval "$(cudrive env)"; CUDA_COMPUTE_CAP=75
        eval "$(CUDRIVE_NATIVE=H100 cudrive env)"; {ARCH_LISTS}
        eval "$(CUDRIVE_NATIVE= cudrive env)"; {ARCH_LISTS} || echo fewer"#
    );
    assert_eq!(
        sandbox.paste(&script).ok().stdout,
        "90-real\n9.0\n75\n75\nfewer\n"
    );

    let names = "NVCC PYTORCH_NVCC TORCH_NO_COMPILER_WRAPPER CMAKE_C_COMPILER_LAUNCHER \
        CUDAARCHS TORCH_CUDA_ARCH_LIST CUDA_COMPUTE_CAP";
    for name in names.split(' ') {
        sandbox.set(name, "mine");
    }
    let kept = sandbox.cudrive(&format!("env -- printenv {names}")).ok();
    assert_eq!(kept.stdout, "mine\n".repeat(7));
}

#[test]
fn a_second_env_keeps_what_the_user_added_to_the_linkers_path() {
    let script = r#"eval "$(cudrive env)"; LIBRARY_PATH=$LIBRARY_PATH:$CUDA_HOME/lib64
        test "$(cudrive env -- printenv LIBRARY_PATH)" = "$LIBRARY_PATH""#;
    Sandbox::on(Toolkit::Wheels13_0).paste(script).ok();
}

#[test]
fn native_with_no_gpu_points_to_the_setting() {
    for front_end in ["nvidia", "clang"] {
        let sandbox = Sandbox::on(Toolkit::Wheels13_0);
        let line = format!("--frontend={front_end} -arch=native -c main.cpp");
        let said = sandbox.cudrive(&line).ok().stderr;
        let [warning, hint] = Vec::from_iter(said.lines())[..] else {
            panic!("{said}");
        };
        assert!(warning.contains("Cannot find valid GPU"), "{said}");
        let setting = hint.rsplit(' ').next().unwrap();
        sandbox.paste(&format!("{setting} cudrive {line}")).silent();
    }
}

/// The project chooses ccache on the condition that ggml has.
#[test]
fn cmake_takes_the_target_and_a_project_adds_no_ccache() {
    let sandbox = with_ccache(Toolkit::Wheels13_0);
    let project = "cmake_minimum_required(VERSION 3.25)\nproject(p C CUDA)\nfind_program(CACHE_PROGRAM ccache)\n\
        if(NOT (CMAKE_C_COMPILER_LAUNCHER OR CMAKE_CXX_COMPILER_LAUNCHER))\n\
        set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE ${CACHE_PROGRAM})\nendif()\nadd_library(k k.cu)\n";
    sandbox.write("CMakeLists.txt", project);
    sandbox
        .cudrive("env --")
        .arg(tool("cmake"))
        .args(["-B", "build"])
        .ok();
    sandbox.command(tool("cmake"), "--build build").ok();
    assert_in_charge(&sandbox, "build/libk.a");
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn pytorch_with_and_without_ninja() {
    for use_ninja in ["True", "False"] {
        let sandbox = with_ccache(Toolkit::Wheels13_0);
        let setup = format!(
            "from setuptools import setup\nfrom torch.utils.cpp_extension import BuildExtension, CUDAExtension\n\
             setup(name='k', ext_modules=[CUDAExtension('k', ['k.cu'], libraries=['cuda'])],\n\
             cmdclass={{'build_ext': BuildExtension.with_options(use_ninja={use_ninja}, no_python_abi_suffix=True)}})\n"
        );
        sandbox.write("setup.py", setup);
        let python = sandbox
            .cudrive("env --")
            .arg(extra("pytorch").join("bin/python3"));
        python.args(["setup.py", "build_ext", "--inplace"]).ok();
        assert_in_charge(&sandbox, "k.so");
    }
}

/// CuPy prefers an nvcc among its Python packages to the one on PATH.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn cupy_beside_the_wheels_nvcc() {
    let toolkit = Toolkit::Wheels13_0;
    let sandbox = with_ccache(toolkit);
    sandbox
        .command(tool("python3"), "-m venv --without-pip venv")
        .silent();
    let script = format!(
        "import os, site\n\
             os.symlink({:?}, site.getsitepackages()[0] + '/nvidia')\n\
             from cupy.cuda import compiler\n\
             open('k.cubin', 'wb').write(compiler.compile_using_nvcc({KERNEL:?}, arch='80'))",
        toolkit.root().join("nvidia")
    );
    let python = sandbox.cudrive("env -- venv/bin/python3 -c").arg(script);
    python.env("PYTHONPATH", extra("cupy")).ok();
    assert_in_charge(&sandbox, "k.cubin");
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn rusts_cudaforge() {
    let mut sandbox = with_ccache(Toolkit::Wheels13_0);
    let manifest =
        "[package]\nname = 'k'\nedition = '2024'\n[build-dependencies]\ncudaforge = '0.1.6'\n";
    let build = r#"fn main() {
            let builder = cudaforge::KernelBuilder::new().source_files(["k.cu"]);
            builder.build_lib(std::env::current_dir().unwrap().join("libk.a")).unwrap();
        }"#;
    sandbox.write("Cargo.toml", manifest);
    sandbox.write("build.rs", build);
    sandbox.write("src/lib.rs", "");
    let cargo = sandbox.use_cargo();
    sandbox.cudrive("env --").arg(cargo).arg("check").ok();
    assert_in_charge(&sandbox, "libk.a");
}
