//! Every clang on every toolkit.

use super::{CLANGS, link, with_clang};
use crate::support::{Sandbox, Toolkit, Toolkit::*, matrix, tool};

/// By default each clang and each toolkit appears; with `--full`, each pair.
fn pairs(default: &[(u32, Toolkit)]) -> Vec<(u32, Toolkit)> {
    let installed = Toolkit::matrix(Toolkit::ALL, Toolkit::ALL);
    let on_each = |&clang: &u32| installed.iter().map(move |&toolkit| (clang, toolkit));
    let mut pairs = matrix(default, &Vec::from_iter(CLANGS.iter().flat_map(on_each)));
    pairs.retain(|(_, toolkit)| installed.contains(toolkit));
    pairs
}

#[test]
fn each_pair_builds_a_program_that_launches_its_kernels() {
    for (clang, toolkit) in pairs(&[
        (14, Wheels11_8),
        (14, WheelsNewest),
        (19, Wheels12_9),
        (19, Conda12_0),
        (22, Wheels13_0),
        (23, Conda12_9),
    ]) {
        let sandbox = with_clang(clang, toolkit);
        let compile = "-arch=sm_80 -DN=4 --extended-lambda -c features.cu";
        sandbox.cudrive(compile).silent();
        link(&sandbox, "features.o").silent();
        insta::allow_duplicates! {
            insta::assert_snapshot!(sandbox.record("app").details("launch").join("\n"), @r"
            plain(float*, int) <<<1x1x1, 32x1x1, 0>>> 0x1000 1
            internal(int) <<<2x1x1, 1x1x1, 0>>> 2
            unmangled <<<3x2x1, 4x4x2, 0>>>
            outer::nested(double) <<<4x1x1, 1x1x1, 0>>> 4.5
            (anonymous namespace)::anonymous(int) <<<5x1x1, 1x1x1, 0>>> 5
            void generic<int>(int) <<<6x1x1, 1x1x1, 64>>> 6
            void generic<float>(float) <<<7x1x1, 1x1x1, 64>>> 7.5
            void apply<main::{lambda(int)#1}>(main::{lambda(int)#1}, int) <<<8x1x1, 1x1x1, 0>>> _ 8
            ");
        }
        // With the real runtime and no GPU, each call fails and the program goes on to its end.
        let link = "-arch=sm_80 features.o -o real -nodlink";
        sandbox.cudrive(link).silent();
        sandbox.command("./real", "").silent();
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn the_toolkits_header_libraries_compile() {
    for (clang, toolkit) in pairs(&[(22, Wheels11_8)]) {
        // This CUB needs PTX 8.0, which is newer than clang 14.
        let cccl = match (clang, toolkit) {
            (14, WheelsNewest) => "",
            _ => "-DCCCL",
        };
        let sandbox = with_clang(clang, toolkit);
        let line = format!("-arch=sm_80 {cccl} -c clang/libraries.cu");
        sandbox.cudrive(&line).silent();
        let code = sandbox.device_code("libraries.o");
        assert!(code.defines("_Z6groupsPiPK7__half2P13__nv_bfloat16"));
        assert_eq!(code.defines("_Z9block_sumPi"), !cccl.is_empty());
    }
}

#[test]
fn wheels_with_no_nvcc_compile_with_the_clang_on_path() {
    let mut sandbox = Sandbox::on(Wheels12_9);
    fs_err::create_dir(sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink(tool("clang++-19"), sandbox.path("bin/clang++")).unwrap();
    sandbox.set("PATH", sandbox.path("bin"));
    sandbox.cudrive("-arch=sm_80 -DN=4 -c k.cu").silent();
    let code = sandbox.device_code("k.o");
    assert_eq!(code.cubins[0].target, "sm_80");
    assert!(code.defines("_Z1kPf"));
    let refusal = sandbox.cudrive("--frontend=nvidia -c k.cu").exits(1);
    refusal.says(&["12.9", "front end"]);
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_clang_older_than_the_toolkit_is_silent() {
    for (clang, toolkit) in [(14, Conda12_9), (19, Wheels13_0)] {
        let sandbox = with_clang(clang, toolkit);
        sandbox.cudrive("-arch=sm_80 -c k.cu").silent();
        assert!(sandbox.device_code("k.o").defines("_Z1kPf"));
    }
}

#[test]
fn the_newest_clang_reaches_targets_newer_than_its_default_ptx() {
    let sandbox = with_clang(22, Wheels13_0);
    let line = "-c k.cu -gencode arch=compute_110,code=sm_110a";
    sandbox.cudrive(line).silent();
    assert_eq!(sandbox.device_code("k.o").cubins[0].target, "sm_110a");
}

#[test]
fn clang_23_writes_ptx_for_family_targets() {
    let sandbox = with_clang(23, WheelsNewest);
    sandbox.cudrive("-ptx k.cu -arch=compute_100f").silent();
    assert!(sandbox.text("k.ptx").contains(".target sm_100f"));
}

/// No such clang exists, so clang 22 goes by its name. The second also has the flag that replaces
/// the classic offload driver in LLVM's main branch.
#[test]
fn a_clang_newer_than_the_table_is_treated_as_the_newest_in_it() {
    let mut sandbox = with_clang(22, Wheels13_0);
    let real = tool("clang++-22");
    std::os::unix::fs::symlink(&real, sandbox.path("clang++-98")).unwrap();
    sandbox.set("CUDRIVE_CLANG", "./clang++-98");
    sandbox
        .cudrive("-arch=sm_80 -dc caller.cu callee.cu")
        .silent();
    link(&sandbox, "caller.o callee.o").silent();
    assert_eq!(sandbox.record("app").details("launch").len(), 2);

    sandbox.script("clang++-99", "echo '  --cuda-emit-nvcc-abi  Text.'");
    sandbox.set("CUDRIVE_CLANG", "./clang++-99");
    let words = super::planned(&sandbox, "-dc k.cu", "clang-host").concat();
    assert!(words.contains(&"--cuda-emit-nvcc-abi".into()), "{words:?}");
    assert!(!words.contains(&"--no-offload-new-driver".into()));
}
