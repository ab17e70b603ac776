//! CMake, Meson, Make and Rust's `cc` crate build `examples/clients`.

use super::*;
use crate::support::tool;

const NINJA: &str = "Ninja";
const MAKE: &str = "Unix Makefiles";

/// The default run takes the first of `cases`. In the full run, each CMake and each generator
/// meets every setup.
fn cmake(program: &str, cases: [(&str, Setup); 4]) {
    for (generator, setup) in matrix(&cases[..1], &cases) {
        cmake_with(program, generator, setup);
    }
}

fn cmake_with(program: &str, generator: &str, setup: Setup) {
    let cmake = tool(program);
    for project in Project::each(&[setup], &[setup]) {
        let configure = format!("-B build -G '{generator}' -DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
        let configured = project
            .adopted(&cmake, &configure)
            .env("CUDAHOSTCXX", tool("g++-11"))
            .ok();
        configured.says(&["The CUDA compiler identification is NVIDIA"]);
        let commands = project.sandbox.text("build/compile_commands.json");
        assert!(commands.contains("g++-11"), "{commands}");

        // A new shell, which knows nothing of cudrive.
        let build = || project.sandbox.command(&cmake, "--build build -j2").ok();
        build();
        project.assert_runs("build/app", 2);
        assert_eq!(project.targets_of("build/app", "apply"), ["sm_80"]);
        let majors = project.targets_of("build/libfill.so", "fill");
        for target in ["sm_80", "sm_90", "sm_100", "sm_120"] {
            assert!(majors.contains(&target.into()), "{majors:?}");
        }
        let needs = |file| {
            project
                .sandbox
                .command("readelf", "-d")
                .arg(file)
                .ok()
                .stdout
        };
        assert!(needs("build/libfill.so").contains("libcudart.so"));
        assert!(!needs("build/app").contains("libcudart.so"));

        assert!(!build().stdout.contains("Building"));
        project.set_scale(3);
        let rebuilt = build();
        assert!(!rebuilt.stdout.contains("multiply"), "{rebuilt:?}");
        project.assert_runs("build/app", 3);
    }
}

#[test]
fn newest_cmake() {
    cmake(
        "cmake",
        [
            (NINJA, WHEELS_WITHOUT_NVCC),
            (NINJA, CONDA),
            (MAKE, WHEELS),
            (MAKE, WHEELS_CLANG),
        ],
    );
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn cmake_3_25() {
    cmake(
        "cmake-3.25",
        [
            (MAKE, CONDA),
            (MAKE, WHEELS_WITHOUT_NVCC),
            (NINJA, WHEELS),
            (NINJA, WHEELS_CLANG),
        ],
    );
}

/// Configures with `options`, and builds with the Ninja that `ninja` gives.
fn meson(mut project: Project, options: &str, ninja: fn(&Project) -> Cmd) {
    let meson = tool("meson").canonicalize().unwrap();
    project
        .sandbox
        .set("PYTHONPATH", meson.ancestors().nth(2).unwrap());
    let configured = project
        .adopted(&meson, &format!("setup build {options}"))
        .ok();
    configured.says(&["Run-time dependency CUDA", "found: YES"]);
    ninja(&project).ok();
    project.assert_runs("build/app", 2);
    assert_eq!(project.targets_of("build/app", "apply"), ["sm_80"]);
    assert_eq!(project.targets_of("build/libfill.so", "fill"), ["sm_80"]);
    ninja(&project).ok().says(&["no work to do"]);
}

#[test]
fn meson_finds_nvcc_on_path() {
    for project in Project::each(&[WHEELS], &[WHEELS, CONDA_CLANG]) {
        meson(project, "", |project| {
            project.adopted(tool("ninja"), "-C build -j2")
        });
    }
}

/// Meson records the bare name `nvcc` unless a machine file gives the path.
#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn meson_with_a_native_file_builds_in_a_new_shell() {
    for project in Project::each(&[WHEELS_WITHOUT_NVCC], &[WHEELS_WITHOUT_NVCC, CONDA]) {
        let nvcc = project.adopted("printenv", "CUDACXX").ok().stdout;
        project.sandbox.write(
            "cuda.ini",
            format!("[binaries]\ncuda = '{}'\n", nvcc.trim_end()),
        );
        meson(project, "--native-file cuda.ini", |project| {
            project.sandbox.command(tool("ninja"), "-C build -j2")
        });
    }
}

#[test]
fn make() {
    for project in Project::each(&[CONDA], BOTH_WAYS) {
        let build = || project.adopted(tool("make"), "-j2").ok();
        assert_eq!(build().stderr, "");
        project.assert_runs("./app", 2);
        assert_eq!(project.targets_of("app", "apply"), ["sm_80"]);
        build().says(&["is up to date"]);
        project.set_scale(3);
        assert!(!build().stdout.contains("multiply.cu"));
        project.assert_runs("./app", 3);
    }
}

#[test]
fn rust_cc() {
    // Shared between the setups, so that `cc` is built once.
    let target = tempfile::tempdir().unwrap();
    let app = target.path().join("debug/app");
    for mut project in Project::each(&[WHEELS], BOTH_WAYS) {
        // `cc` is a build dependency of cudrive itself, so the registry has it offline.
        let cargo = project.sandbox.use_cargo();
        project.sandbox.set("CARGO_TARGET_DIR", target.path());
        project.adopted(cargo, "clean --offline -p app").ok();
        let built = project.adopted(cargo, "build --offline").ok();
        assert!(!built.stderr.contains("warning"), "{built:?}");
        let app = app.to_str().unwrap();
        project.assert_runs(app, 2);
        for kernel in ["fill", "apply"] {
            assert_eq!(project.targets_of(app, kernel), ["sm_80"]);
        }
    }
}
