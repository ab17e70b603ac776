//! Cross-compiling for aarch64. The programs run under qemu, against the recording runtime.

use std::os::unix::fs::symlink;

use crate::support::{
    CROSS_COMPILER, Sandbox, Toolkit, aarch64_recorder, extra, matrix, repository, tool,
};

const FRONT_ENDS: &[&str] = &["nvidia", "clang"];

/// The launches of `caller.cu` and `callee.cu`.
const LAUNCHES: [&str; 2] = [
    "same_name(int) <<<1x1x1, 1x1x1, 0>>> 1",
    "same_name(int) <<<2x1x1, 1x1x1, 0>>> 2",
];

/// The CUDA 13.0 wheels with those for aarch64 added, and the test programs.
fn with_aarch64_wheels(front_end: &str) -> Sandbox {
    println!("front end {front_end}");
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let platforms = sandbox.linked_toolkit().join("platforms");
    fs_err::create_dir(&platforms).unwrap();
    symlink(extra("wheels-13.0-aarch64"), platforms.join("aarch64")).unwrap();
    sandbox.copy(repository("tests/programs"), ".");
    sandbox.set("CUDRIVE_FRONTEND", front_end);
    sandbox
}

/// Builds the two units with a device link, and asserts that the program launches both kernels.
#[track_caller]
fn assert_builds_and_launches(sandbox: &Sandbox) {
    let cross = |line| sandbox.cudrive(&format!("-ccbin {CROSS_COMPILER} -arch=sm_87 {line}"));
    cross("-dc caller.cu callee.cu").silent();
    cross("caller.o callee.o").arg(aarch64_recorder()).silent();
    assert_eq!(sandbox.record_aarch64("a.out").details("launch"), LAUNCHES);
    // With NVIDIA's own runtime the program starts too, and its launches fail for want of a driver.
    cross("caller.o callee.o -o real").silent();
    sandbox.qemu().arg("real").silent();
}

#[test]
fn both_front_ends_build_programs_that_launch_their_kernels() {
    for front_end in matrix(&["clang"], FRONT_ENDS) {
        assert_builds_and_launches(&with_aarch64_wheels(front_end));
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn cmake_takes_the_platforms_runtime_and_driver_stub() {
    let project = "cmake_minimum_required(VERSION 3.25)\nproject(p CXX CUDA)\n\
        find_package(CUDAToolkit REQUIRED)\nadd_executable(app caller.cu callee.cu)\n\
        set_target_properties(app PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_RUNTIME_LIBRARY Shared)\n\
        target_link_libraries(app CUDA::cudart)\n\
        add_executable(driver driver.cpp)\ntarget_link_libraries(driver CUDA::cuda_driver)\n";
    let all = [
        ("cmake", "nvidia"),
        ("cmake", "clang"),
        ("cmake-3.25", "nvidia"),
    ];
    for (cmake, front_end) in all {
        let sandbox = with_aarch64_wheels(front_end);
        sandbox.write("CMakeLists.txt", project);
        sandbox.write(
            "driver.cpp",
            "#include <cuda.h>\nint main() { return cuInit(0); }\n",
        );
        let options = format!(
            "-B build -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CUDA_ARCHITECTURES=87 \
             -DCMAKE_CXX_COMPILER={CROSS_COMPILER}"
        );
        let configure = sandbox.cudrive("env --").arg(tool(cmake));
        configure
            .args(options.split(' '))
            .env("CUDAHOSTCXX", CROSS_COMPILER)
            .ok();
        assert_eq!(
            sandbox.command(tool(cmake), "--build build").ok().stderr,
            ""
        );
        assert_eq!(
            sandbox.record_aarch64("build/app").details("launch"),
            LAUNCHES
        );
        let driver = sandbox.command("readelf", "-hd build/driver").ok();
        driver.says(&["AArch64", "[libcuda.so.1]"]);
    }
}

/// NVIDIA's cross packages add a directory to `targets`, under either of two names.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_platform_in_targets_is_taken_under_either_name() {
    for name in ["sbsa-linux", "aarch64-linux"] {
        let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
        let tree = |site: std::path::PathBuf| site.join("nvidia/cu13");
        let script = format!(
            "mkdir -p cuda/targets/x86_64-linux cuda/targets/{name}; cd cuda; cp -as \"$0/bin\" \"$0/nvvm\" .
             ln -s \"$0/include\" \"$0/lib\" targets/x86_64-linux; ln -s \"$0/include\" \"$1/lib\" targets/{name}"
        );
        let trees = [Toolkit::Wheels13_0.root(), extra("wheels-13.0-aarch64")].map(tree);
        sandbox
            .command("sh", "-ec")
            .arg(script)
            .args(trees)
            .silent();
        let root = sandbox.path("cuda");
        sandbox.set("CUDRIVE_TOOLKIT", root);
        let line = format!("-ccbin {CROSS_COMPILER} -arch=sm_87 k.cu main.cpp");
        sandbox.cudrive(&line).silent();
        sandbox.qemu().arg("a.out").silent();
    }
}

#[test]
fn a_toolkit_without_the_platform_says_how_to_add_it() {
    let all = [Toolkit::Conda12_9, Toolkit::Wheels13_0];
    for toolkit in Toolkit::matrix(&all[..1], &all) {
        let mut sandbox = Sandbox::on(toolkit);
        sandbox.linked_toolkit();
        sandbox
            .use_real_pip()
            .copy(repository("tests/programs"), ".");
        let check = || sandbox.cudrive(&format!("check --no-probe --ccbin {CROSS_COMPILER}"));
        let fix = check().exits(1).fix("platform-missing");
        let failed = sandbox
            .cudrive(&format!("-ccbin {CROSS_COMPILER} k.cu main.cpp"))
            .run();
        assert_eq!(failed.fix("platform-missing").line(), fix.line());
        assert_eq!(failed.stderr.matches("fix: ").count(), 1, "{failed:?}");

        sandbox.paste(fix.line()).ok();
        check().ok();
        assert_builds_and_launches(&sandbox);
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_library_is_added_for_the_platform_as_the_message_says() {
    for is_installed_by_cudrive in [false, true] {
        let mut sandbox = with_aarch64_wheels("nvidia");
        sandbox.use_real_pip();
        let link = |sandbox: &Sandbox, libraries| {
            let line = format!("-ccbin {CROSS_COMPILER} main.cpp {libraries}");
            sandbox.cudrive(&line).run()
        };
        if is_installed_by_cudrive {
            sandbox.set("CUDRIVE_TOOLKIT", "13.0");
            sandbox.cudrive("install").ok();
            let fix = link(&sandbox, "").fix("platform-missing");
            assert_eq!(fix.line(), "cudrive install 13.0 --platform aarch64");
            sandbox.paste(fix.line()).ok();
            assert_builds_and_launches(&sandbox);
        }
        let fix = link(&sandbox, "-lcufile").fix("platform-missing");
        sandbox.paste(fix.line()).ok();
        let linked = link(&sandbox, "-lcufile");
        assert_eq!(linked.status, 0, "{linked:?}");
    }
}
