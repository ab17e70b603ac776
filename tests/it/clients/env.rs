//! `cudrive env` in real shells.

use std::os::unix::fs::symlink;

use insta::assert_snapshot;

use super::*;
use crate::support::{CUDRIVE, tool};

const NAMES: [&str; 6] = [
    "CUDA_HOME",
    "CUDA_PATH",
    "CUDAToolkit_ROOT",
    "CUDACXX",
    "PATH",
    "LD_RUN_PATH",
];

/// A script for `shell`, in which `$C` is cudrive.
fn run_in(sandbox: &Sandbox, shell: &str, script: &str) -> String {
    let output = sandbox
        .command(tool(shell), "-c")
        .arg(script)
        .env("C", CUDRIVE)
        .ok();
    assert_eq!(output.stderr, "");
    output.stdout
}

fn view_of(sandbox: &Sandbox) -> String {
    sandbox
        .cudrive("env -- printenv CUDA_HOME")
        .ok()
        .stdout
        .trim_end()
        .into()
}

#[test]
fn the_options_that_concern_a_compile_reach_those_of_the_build() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let source = sandbox.write("src/a.cpp", "const char *here = __FILE__;\n");
    let build = format!("cd src && nvcc -c {} 2>log", source.display());
    let env = "$C env --base-dir=. --no-cache --explain --trace t.json";
    for (compiles, script) in [
        (1, format!("{env} -- sh -c '{build}'")),
        (2, format!("eval \"$({env})\"; {build}")),
    ] {
        run_in(&sandbox, "bash", &script);
        let object = String::from_utf8_lossy(&sandbox.read("src/a.o")).into_owned();
        assert!(object.contains("src/a.cpp\0") && !object.contains("/src/a.cpp"));
        assert!(String::from_utf8_lossy(&sandbox.read("src/log")).contains("host-compile"));
        let profile = sandbox.cudrive("profile t.json --json").ok().json();
        assert_eq!(profile["compiles"], compiles);
        assert!(profile["files"][0]["steps"][0]["cache"].is_null());
    }
}

#[test]
fn the_variables_lead_to_the_view() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let script = sandbox.cudrive("env").ok().stdout;
    let (script, _) = script.split_once("export CUDRIVE_ENV_DEFAULTS=").unwrap();
    assert_snapshot!(script.replace(&view_of(&sandbox), "[VIEW]"), @r"
    export CUDA_HOME='[VIEW]'
    export CUDA_PATH='[VIEW]'
    export CUDAToolkit_ROOT='[VIEW]'
    export CUDACXX='[VIEW]/bin/nvcc'
    export PATH='[VIEW]/bin:/usr/bin:/bin'
    export LD_RUN_PATH='[VIEW]/lib64'
    export LIBRARY_PATH='[VIEW]/lib64/stubs'
    export LDFLAGS='-Xlinker -rpath=[VIEW]/lib64 -L[VIEW]/lib64/stubs -Xlinker -rpath-link=[VIEW]/lib64/stubs/by-soname'
    export CUDRIVE_TOOLKIT='[VIEW]'
    export CUDAPATH='[VIEW]'
    export CUDA_DIR='[VIEW]'
    export NVCC='[VIEW]/bin/nvcc'
    export PYTORCH_NVCC='[VIEW]/bin/nvcc'
    export TORCH_NO_COMPILER_WRAPPER='1'
    ");
}

#[test]
fn odd_characters_stay_text_in_every_shell() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let odd = sandbox.root().join("a b'c\"d\\e$(touch x)`touch y`;*é\n!");
    sandbox.set("XDG_DATA_HOME", odd).set("LC_ALL", "C.UTF-8");
    let show = format!("printenv {}", NAMES.join(" "));
    let expected = sandbox.cudrive(&format!("env -- {show}")).ok().stdout;
    assert!(expected.contains("$(touch x)"));
    for (shell, adopt) in [
        ("sh", r#"eval "$("$C" env)""#),
        ("bash", r#"eval "$("$C" env --shell bash)""#),
        ("zsh", r#"eval "$("$C" env --shell zsh)""#),
        ("fish", "$C env --shell fish | source"),
    ] {
        let script = format!("{adopt}; {adopt}; {show}");
        assert_eq!(run_in(&sandbox, shell, &script), expected, "{shell}");
    }
    assert_eq!(
        sandbox.files("."),
        ["k.cu", "main.cpp"].map(std::path::PathBuf::from)
    );
}

#[test]
fn a_second_toolkit_leaves_nothing_of_the_first() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox
        .set("LD_RUN_PATH", "/opt/lib")
        .set("LDFLAGS", "-Xlinker -rpath=/opt/lib -lm")
        .set("CUDA_ROOT", "/old")
        .set("SECOND", Toolkit::WheelsNewest.root());
    let second = r#"eval "$("$C" env --toolkit="$SECOND")"; env | sort"#;
    let after_first = format!(r#"eval "$("$C" env)"; {second}"#);
    let environment = run_in(&sandbox, "bash", second);
    assert_eq!(run_in(&sandbox, "bash", &after_first), environment);
    assert!(environment.contains("lib64:/opt/lib\n") && !environment.contains("/old"));
}

#[test]
fn github_gets_its_two_files_appended_to() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("env", "EARLIER=1\n");
    sandbox
        .set("GITHUB_ENV", "env")
        .set("GITHUB_PATH", "path")
        .set("LD_RUN_PATH", "/a\nINJECTED=1");
    sandbox.cudrive("env --shell github").silent();
    let view = view_of(&sandbox);
    assert_eq!(sandbox.text("path"), format!("{view}/bin\n"));
    let text = sandbox.text("env").replace(&view, "[VIEW]");
    let (text, _) = text.split_once("LIBRARY_PATH=").unwrap();
    assert_snapshot!(text.replace(text.lines().last().unwrap(), "[END]"), @r"
    EARLIER=1
    CUDA_HOME=[VIEW]
    CUDA_PATH=[VIEW]
    CUDAToolkit_ROOT=[VIEW]
    CUDACXX=[VIEW]/bin/nvcc
    PATH=[VIEW]/bin:/usr/bin:/bin
    LD_RUN_PATH<<[END]
    [VIEW]/lib64:/a
    INJECTED=1
    [END]
    ");
}

#[test]
fn a_command_keeps_its_status_and_its_options() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox
        .cudrive("env -- sh -c 'echo $0; exit 7' --toolkit=x")
        .exits(7)
        .says(&["--toolkit=x"]);
    assert_snapshot!(sandbox.cudrive("env -- absent").run(), @r"
    status: 127
    --- stderr
    cudrive: error: cannot run `absent`: No such file or directory (os error 2)
      fix: name an installed program after --
    ");
}

#[test]
fn wheels_and_conda_link_through_cudrive_and_through_the_variables() {
    for toolkit in Toolkit::matrix(
        &[Toolkit::Wheels13_0, Toolkit::Conda12_9],
        Toolkit::WITH_NVCC,
    ) {
        let sandbox = Sandbox::on(toolkit);
        let script = r#"set -e
            "$C" -arch=sm_80 k.cu main.cpp -o static
            eval "$("$C" env --shell bash)"
            nvcc -arch=sm_80 -cudart shared k.cu main.cpp -o shared -Xlinker -rpath,/elsewhere
            $CUDA_HOME/bin/nvcc -arch=sm_80 -c k.cu
            g++ -I$CUDA_HOME/include -include cuda_runtime.h main.cpp k.o -L$CUDA_HOME/lib64 -lcudart
            ./static && ./shared && ./a.out && echo started"#;
        assert_eq!(run_in(&sandbox, "bash", script), "started\n");
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_cmake_program_with_a_run_path_of_its_own_starts() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("own.cpp", "int own() { return 0; }\n");
    sandbox.write("main.cpp", "int own();\nint main() { return own(); }\n");
    let project = "cmake_minimum_required(VERSION 3.25)\nproject(p CXX CUDA)\n\
        add_library(own SHARED own.cpp)\nadd_executable(app main.cpp k.cu)\n\
        set_target_properties(app PROPERTIES CUDA_RUNTIME_LIBRARY Shared)\n\
        target_link_libraries(app own)\n";
    sandbox.write("CMakeLists.txt", project);
    let build = r#""$0" -B build && "$0" --build build"#;
    sandbox
        .cudrive("env -- sh -c")
        .arg(build)
        .arg(tool("cmake"))
        .ok();
    sandbox.command("build/app", "").silent();
}

#[test]
fn a_newer_library_that_a_program_brings_is_not_hidden() {
    let mut sandbox = Sandbox::on(Toolkit::Conda12_0);
    let wheel = "venv/lib/python3.12/site-packages/nvidia/cuda_runtime";
    sandbox.write(format!("{wheel}/.keep"), "");
    sandbox.write("venv/pyvenv.cfg", "");
    sandbox.copy(
        Toolkit::Wheels12_9.root().join("nvidia/cuda_runtime/lib"),
        format!("{wheel}/lib"),
    );
    let source = "int cudaGetDriverEntryPointByVersion();\nvoid *volatile newer = cudaGetDriverEntryPointByVersion;\nint main() {}\n";
    sandbox.write("app.c", source);
    let link = format!(
        "app.c {wheel}/lib/libcudart.so.12 -Wl,--enable-new-dtags,-rpath,$ORIGIN/{wheel}/lib"
    );
    sandbox.command("gcc", &link).silent();
    sandbox.cudrive("env -- ./a.out").silent();

    let (venv, old) = (sandbox.path("venv"), Toolkit::Conda12_0.lib_dir());
    sandbox
        .set("VIRTUAL_ENV", venv)
        .set("LD_LIBRARY_PATH", format!("/opt/my lib:{}", old.display()));
    sandbox.command("./a.out", "").exits(127);
    let report = sandbox.cudrive("doctor --json").ok().json();
    let mut findings = report["findings"].as_array().unwrap().iter();
    let hidden = findings.find(|it| it["code"] == "hidden-library").unwrap();
    assert!(
        hidden["message"]
            .as_str()
            .unwrap()
            .contains("libcudart.so.12")
    );
    let fix = hidden["fix"].as_str().unwrap();
    let script = format!(
        r#"{fix}; ./a.out && "$C" doctor --json | grep -c hidden-library; printenv LD_LIBRARY_PATH"#
    );
    assert_eq!(run_in(&sandbox, "bash", &script), "0\n/opt/my lib\n");
}

#[test]
fn a_link_named_nvcc_serves_make() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("bin/.keep", "");
    symlink(CUDRIVE, sandbox.path("bin/nvcc")).unwrap();
    sandbox.prepend_path("bin");
    sandbox.write("Makefile", "k.o: k.cu\n\tnvcc -arch=sm_80 -c $<\n");
    sandbox.command(tool("make"), "").ok();
    assert!(sandbox.device_code("k.o").defines("_Z1kPf"));
}

#[test]
fn a_configured_compiler_keeps_its_toolchain_in_a_new_shell_and_after_an_upgrade() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let old = sandbox.copy(CUDRIVE, "old-cudrive");
    let configured = sandbox
        .command(&old, "env --frontend=clang -- printenv CUDACXX")
        .ok()
        .stdout;
    fs_err::remove_file(old).unwrap();

    sandbox
        .set("CUDRIVE_TOOLKIT", Toolkit::WheelsNewest.root())
        .set("CUDRIVE_FRONTEND", "nvidia")
        .prepend_path(std::path::Path::new(CUDRIVE).parent().unwrap());
    let compile = sandbox.command(configured.trim_end(), "--explain -arch=sm_80 -c k.cu");
    compile
        .ok()
        .says(&["toolkit: CUDA 13.0", "front end: clang"]);
}
