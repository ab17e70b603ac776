//! Programs linked against NVIDIA's own runtime.

use std::path::Path;

use crate::support::{CUDRIVE, Sandbox, Toolkit, matrix, repository, tool};

#[test]
fn the_13_0_wheels_link_though_their_nvcc_cannot() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("main.cpp", "#include <cuda_runtime.h>\nint main() { int version; cudaRuntimeGetVersion(&version); return version != 13000; }\n");
    sandbox
        .command(Toolkit::Wheels13_0.program("nvcc"), "main.cpp")
        .exits(1)
        .says(&["cannot find -lcudadevrt"]);

    sandbox.cudrive("k.cu main.cpp -o static").silent();
    sandbox.command("./static", "").silent();
    sandbox
        .cudrive("k.cu main.cpp -cudart shared -o shared")
        .silent();
    sandbox
        .command("./shared", "")
        .env("LD_LIBRARY_PATH", Toolkit::Wheels13_0.lib_dir())
        .silent();
}

#[test]
fn the_wheels_optimise_at_link_time_though_their_nvcc_cannot() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.cudrive("-arch=sm_80 -dlto -dc k.cu").silent();
    sandbox
        .nvcc("-arch=sm_80 -dlto -dlink k.o")
        .exits(1)
        .says(&["library load error"]);
    sandbox
        .cudrive("-arch=sm_80 -dlto -dlink -cubin k.o -o k.cubin")
        .silent();
    assert!(sandbox.device_code("k.cubin").defines("_Z1kPf"));
}

#[test]
fn the_example_says_when_there_is_no_gpu() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox
        .cudrive("-o saxpy")
        .arg(repository("examples/saxpy.cu"))
        .silent();
    sandbox
        .command("./saxpy", "")
        .env("CUDA_VISIBLE_DEVICES", "")
        .ok()
        .says(&["no usable GPU", "did not run"]);
}

#[test]
fn relocatable_code_links_after_a_device_link_that_outlives_a_recompile() {
    let sandbox = Sandbox::on(Toolkit::WheelsNewest);
    let host_link = |objects: &str| {
        let line = format!("{objects} main.cpp -lcudart_static -L");
        sandbox
            .command("g++", &line)
            .arg(sandbox.toolkit().lib_dir())
    };
    sandbox.cudrive("-arch=sm_80 -dc k.cu -o k.o").silent();
    host_link("k.o")
        .exits(1)
        .says(&["__cudaRegisterLinkedBinary_"]);
    sandbox.cudrive("-arch=sm_80 k.o main.cpp -o app").silent();

    sandbox.cudrive("-arch=sm_80 -dlink k.o -o d.o").silent();
    host_link("k.o d.o").silent();
    sandbox
        .cudrive("-arch=sm_80 -dc k.cu -o k.o --no-cache")
        .silent();
    host_link("k.o d.o").silent();
}

/// No kernel runs here: any GPU is hidden, and each program must start and say so.
#[test]
fn the_gpu_tests_build_and_fail_clearly_without_a_gpu() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let tools = Toolkit::Wheels12_9
        .root()
        .parent()
        .map(Path::to_owned)
        .unwrap();
    let script = |line: &str| {
        let command = sandbox.command(repository("scripts/gpu"), line);
        command
            .env("CUDRIVE", CUDRIVE)
            .env("CUDRIVE_CLANG", tool("clang++-22"))
            .env("CUDRIVE_TEST_TOOLS", &tools)
            .env("CUDA_VISIBLE_DEVICES", "")
    };
    for filter in matrix(&["mixed-nvidia-clang"], &["-"]) {
        script("build programs sm_80")
            .arg(filter)
            .ok()
            .says(&["building"]);
    }
    for program in sandbox.files("programs") {
        let command = sandbox.command(Path::new("programs").join(program), "");
        command
            .env("CUDA_VISIBLE_DEVICES", "")
            .exits(2)
            .says(&["no usable GPU"]);
    }
    script("run programs").exits(1).says(&["No kernel was run"]);
}
