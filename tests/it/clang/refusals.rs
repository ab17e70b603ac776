//! What clang cannot do is refused, with the way out.

use super::{NEWEST, with_clang};
use crate::support::{Toolkit, Toolkit::*};

fn refusals(clang: u32, toolkit: Toolkit, lines: &[&str]) -> String {
    let sandbox = with_clang(clang, toolkit);
    let refusal = |line: &&str| {
        let text = sandbox.cudrive(line).exits(1).stderr;
        assert!(!sandbox.path("k.o").exists());
        format!("$ {line}\n{}", sandbox.filter(&text))
    };
    lines.iter().map(refusal).collect()
}

#[test]
fn options_that_only_nvcc_can_do() {
    let lines = [
        "-dc -dlto k.cu",
        "-dc -gencode arch=compute_80,code=lto_80 k.cu",
        "-c -Xcudafe --no_exceptions k.cu",
        "-c -arch=sm_100f k.cu",
    ];
    insta::assert_snapshot!(refusals(NEWEST, Wheels13_0, &lines), @r"
    $ -dc -dlto k.cu
    cudrive: error: the clang front end cannot do -dlto: only cicc writes LTO IR
      fix: drop it, or use --frontend=nvidia
    $ -dc -gencode arch=compute_80,code=lto_80 k.cu
    cudrive: error: the clang front end cannot make lto_80: only cicc writes LTO IR
      fix: ask for sm_NN in its place, or use --frontend=nvidia on a toolkit with nvcc
    $ -c -Xcudafe --no_exceptions k.cu
    cudrive: error: the clang front end cannot do -Xcudafe: cudafe++ does not run, so only options about its messages are accepted
      fix: drop it, or use --frontend=nvidia
    $ -c -arch=sm_100f k.cu
    cudrive: error: clang 22 (/usr/bin/clang++-22) cannot write PTX for sm_100f [clang-lacks-target]
      fix: name clang 23 or later with --clang
           or use -gencode arch=compute_100,code=sm_100f
           or use --frontend=nvidia
    ");
}

#[test]
fn what_an_old_clang_or_the_wheels_lack() {
    let lines = [
        "-c -arch=sm_90 k.cu",
        "-dc k.cu",
        "-cudart static k.cu",
        "-c -Xfatbin -no-asm k.cu",
    ];
    insta::assert_snapshot!(refusals(14, Wheels11_8, &lines), @r"
    $ -c -arch=sm_90 k.cu
    cudrive: error: clang 14 (/usr/bin/clang++-14) cannot write PTX for sm_90 [clang-lacks-target]
      fix: name clang 16 or later with --clang
           or use -gencode arch=compute_86,code=sm_90
           or use a toolkit that has nvcc (`cudrive install 13`)
    $ -dc k.cu
    cudrive: error: relocatable device code (-rdc, -dc, -dlink) needs nvlink, and CUDA 11.8.89 at [TOOLS]/wheels-11.8/nvidia/cuda_nvcc (from CUDRIVE_TOOLKIT) has none
      fix: compile whole programs (-rdc=false), or use a toolkit that has nvlink (`cudrive install 13`)
    $ -cudart static k.cu
    cudrive: error: CUDA 11.8.89 at [TOOLS]/wheels-11.8/nvidia/cuda_nvcc (from CUDRIVE_TOOLKIT) has no static runtime
      fix: drop -cudart static, and the shared one is linked
    $ -c -Xfatbin -no-asm k.cu
    cudrive: error: -Xfatbin -no-asm needs fatbinary, and CUDA 11.8.89 at [TOOLS]/wheels-11.8/nvidia/cuda_nvcc (from CUDRIVE_TOOLKIT) has none
      fix: drop it, or use a toolkit that has nvcc (`cudrive install 13`)
    ");
}

#[test]
fn calls_that_nvcc_refuses_too() {
    let lines = [
        "-c",
        "-c k.cu -fPIC",
        "-c k.cu -Os",
        "-c k.cu -std=gnu++17",
        "-c k.cu main.cpp -o k.o",
        "-c factor.h",
        "-cubin -arch=compute_80 k.cu",
    ];
    insta::assert_snapshot!(refusals(NEWEST, Wheels12_9, &lines), @r"
    $ -c
    cudrive: error: No input files specified
      fix: see `cudrive --help`
    $ -c k.cu -fPIC
    cudrive: error: Unknown option '-fPIC'
      fix: write -Xcompiler -fPIC if it is the host compiler's; the nearest of nvcc's is -ptx
    $ -c k.cu -Os
    cudrive: error: Value 's' is not defined for option 'optimize'
      fix: -O takes a number
    $ -c k.cu -std=gnu++17
    cudrive: error: Value 'gnu++17' is not defined for option 'std'
      fix: -std takes c++03, c++11, c++14, c++17, c++20, c++23
    $ -c k.cu main.cpp -o k.o
    cudrive: error: A single input file is required for a non-link phase when an outputfile is specified
      fix: name a directory with -odir, or make one call per file
    $ -c factor.h
    cudrive: error: Don't know what to do with 'factor.h'
      fix: give it a suffix such as .cu, or name its language with -x
    $ -cubin -arch=compute_80 k.cu
    cudrive: error: -cubin needs exactly one target, and a cubin needs a real one
      fix: name one, such as -arch=sm_80
    ");
}

#[test]
fn the_way_out_for_a_target_works_and_idle_options_pass() {
    let sandbox = with_clang(14, Wheels11_8);
    let idle = "-Xcudafe --diag_suppress=177 -device-stack-protector=false";
    let line = format!("-cubin -gencode arch=compute_86,code=sm_90 {idle} k.cu");
    sandbox.cudrive(&line).silent();
    assert_eq!(sandbox.device_code("k.cubin").cubins[0].target, "sm_90");
}

#[test]
fn an_attribute_that_clang_would_ignore_is_an_error() {
    let sandbox = with_clang(19, Wheels12_9);
    let source = "__managed__ int unused;
        __global__ void __cluster_dims__(2, 1, 1) a() {}
        __global__ void b(const __grid_constant__ int) {}
        __global__ void __maxnreg__(32) c() {}";
    sandbox.write("k.cu", source);
    sandbox.cudrive("-w -arch=sm_90 -c k.cu").exits(1).says(&[
        "k.cu:1:1: error: clang has no __managed__ variables: use cudaMallocManaged",
        "clang has no __cluster_dims__",
        "__grid_constant__ needs clang 20",
        "clang has no __maxnreg__",
    ]);
}

#[test]
fn an_attribute_that_clang_has_reaches_the_ptx() {
    let sandbox = with_clang(NEWEST, Wheels12_9);
    let source = "struct S { int a[8]; }; __device__ __noinline__ void use(const S *);
        __global__ void __launch_bounds__(64) k(const __grid_constant__ S s) { use(&s); }";
    sandbox.write("k.cu", source);
    sandbox.cudrive("-arch=sm_90 -ptx k.cu").silent();
    let ptx = sandbox.text("k.ptx");
    assert!(
        ptx.contains(".maxntid 64") && ptx.contains("cvta.param"),
        "{ptx}"
    );
}

#[test]
fn gccs_idle_flags_are_dropped_and_its_others_get_a_cure() {
    let sandbox = with_clang(NEWEST, Wheels12_9);
    let idle = "-fno-gnu-unique,-fno-canonical-system-headers,-fno-ipa-icf,-fno-tree-pre";
    sandbox
        .cudrive(&format!("-c k.cu -Xcompiler {idle}"))
        .silent();
    insta::assert_snapshot!(sandbox.cudrive("-c k.cu -Xcompiler -fabi-version=11").run(), @r"
    status: 1
    --- stderr
    clang++-22: error: unknown argument: '-fabi-version=11'
    cudrive: error: clang 22 (/usr/bin/clang++-22) also compiles the host side of CUDA sources, and does not take -fabi-version=11 [bad-argument]
      fix: drop it for those sources
           or use a toolkit that has nvcc (`cudrive install 13`)
    ");
}
