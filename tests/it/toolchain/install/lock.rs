//! `with`, `--platform` and `cudrive.lock`.

use super::index::{THIRTEEN, online, release, tagged_wheel, wheel, with_index};
use super::selected;
use crate::support::{Sandbox, matrix};

/// Makes the sandbox a machine on which nothing is installed yet.
fn move_to_machine(sandbox: &mut Sandbox, name: &str) {
    let data = sandbox.root().join(name);
    sandbox.set("XDG_DATA_HOME", data);
}

/// The directory of the install that is selected.
fn home(sandbox: &Sandbox) -> std::path::PathBuf {
    let toolkit = selected(sandbox.cudrive("list --json"));
    std::path::Path::new(toolkit["root"].as_str().unwrap()).join("../..")
}

#[test]
fn another_machine_gets_exactly_what_the_lock_pins() {
    let mut sandbox = with_index();
    wheel(
        &sandbox,
        "nvidia-nccl-cu13",
        "2.28.3",
        "",
        &["nccl/include/nccl.h"],
    );
    let arm = ["cu13/include/cuda_runtime.h", "cu13/lib/for-arm"];
    tagged_wheel(
        &sandbox,
        "nvidia-cuda-runtime",
        "13.0.88",
        "manylinux_2_27_aarch64",
        "",
        &arm,
    );
    sandbox.write("cudrive.toml", "toolkit = '13.0'\nwith = ['NCCL']\n");
    sandbox.write("src/empty", "");
    let lock = sandbox
        .cudrive("install --lock --platform aarch64")
        .cwd("src");
    lock.ok().says(&["Wrote"]);
    let text = sandbox.text("cudrive.lock");
    assert!(text.contains("2.28.3") && !text.contains('/'), "{text}");

    // What is published later changes nothing.
    release(&sandbox, "13.0.4", "13.0.99", THIRTEEN);
    wheel(
        &sandbox,
        "nvidia-nccl-cu13",
        "2.30.1",
        "",
        &["nccl/include/nccl.h"],
    );
    move_to_machine(&mut sandbox, "second");
    sandbox.set("CUDA_HOME", super::super::era("13.0"));
    for command in ["-c k.cu", "env -- true"] {
        (sandbox.cudrive(command).run()).says(&["pins is not installed", "`cudrive install`"]);
    }
    let fix = sandbox
        .cudrive("check --no-probe")
        .exits(1)
        .fix("lock-unmet");
    sandbox
        .paste(fix.line())
        .ok()
        .says(&["13.0.88 (update 13.0.3)"]);
    sandbox.cudrive("env -- true").silent();
    sandbox.cudrive("check --no-probe").ok().says(&["nccl"]);
    let home = home(&sandbox);
    assert!(home.join("nvidia_nccl_cu13-2.28.3.dist-info").is_dir());
    assert!(
        home.join("platforms/aarch64/nvidia/cu13/lib/for-arm")
            .is_file()
    );
    assert!(!home.join("platforms/aarch64/nvidia/cu13/bin").exists());
    let offline = sandbox.cudrive("install").env("PATH", "/nowhere");
    offline.ok().says(&["Already installed"]);
    (sandbox.cudrive("install --with cublas").exits(2)).says(&[
        "does not pin cublas",
        "`cudrive install --with cublas --lock`",
    ]);
    assert_eq!(sandbox.text("cudrive.lock"), text);

    move_to_machine(&mut sandbox, "third");
    wheel(
        &sandbox,
        "nvidia-nccl-cu13",
        "2.28.3",
        "",
        &["nccl/include/other.h"],
    );
    sandbox
        .cudrive("install")
        .exits(2)
        .says(&["another file than cudrive.lock pins"]);
    assert_eq!(sandbox.files("../third/cudrive/toolkits").len(), 1);

    sandbox.write("cudrive.lock", text.replace("2.28.3", "2.30.1"));
    for (command, status) in [("install", 2), ("check", 2), ("doctor", 2), ("-c k.cu", 1)] {
        sandbox
            .cudrive(command)
            .exits(status)
            .says(&["cudrive.lock is damaged"]);
    }
}

#[test]
fn the_cure_for_a_missing_library_adds_it_to_the_install_or_the_lock() {
    for options in matrix(&[""], &["", "--lock"]) {
        let sandbox = with_index();
        sandbox.cudrive(&format!("install 13.0 {options}")).ok();
        sandbox.write("cudrive.toml", "with = ['cublas']\n");
        sandbox.cudrive("check --no-probe --with cudart").ok();
        let fix = sandbox
            .cudrive("check --no-probe")
            .exits(1)
            .fix("component-missing");
        let doctors = sandbox.cudrive("doctor").exits(1).fix("component-missing");
        assert_eq!(fix.line(), doctors.line());
        sandbox
            .paste(&format!(
                "{}\ncudrive check --no-probe --cuda 13.0",
                fix.line()
            ))
            .ok();
    }
}

#[test]
fn a_mistyped_library_is_named_with_its_place() {
    let sandbox = Sandbox::new();
    sandbox
        .cudrive("check --with cublas,ncl")
        .exits(2)
        .says(&["--with: `ncl`", "mean nccl?"]);
    sandbox.write("cudrive.toml", "with = ['cudn']\n");
    sandbox
        .cudrive("doctor")
        .exits(2)
        .says(&["cudrive.toml: with: `cudn`", "mean cudnn?"]);
}

#[test]
#[ignore = "downloads 400 MB; `scripts/test --full` runs it"]
fn real_wheels_are_locked_and_a_program_links_with_nccl() {
    let mut sandbox = online();
    sandbox.write("cudrive.toml", "toolkit = '13.0.1'\nwith = ['nccl']\n");
    sandbox.cudrive("install --lock").ok();
    move_to_machine(&mut sandbox, "second");
    sandbox.write(
        "app.cu",
        "#include <nccl.h>\nint main() { int v; return ncclGetVersion(&v); }\n",
    );
    let build = sandbox.cudrive("--install-toolkit app.cu -lnccl -o app");
    build.ok().says(&["13.0-lock."]);
    sandbox.cudrive("check --cuda 13.0.1").ok();
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn install_toolkit_adds_the_projects_libraries_and_follows_a_lock_for_pytorch() {
    let mut sandbox = with_index();
    sandbox.cudrive("install 13.0").ok();
    sandbox.write("cudrive.toml", "with = ['cublas']\n");
    sandbox
        .cudrive("check --no-probe --install-toolkit --cuda 13.0")
        .ok();

    sandbox.write("site/torch/version.py", "cuda = '13.0'\n");
    for header in ["cusparse.h", "cusolverDn.h"] {
        sandbox.write(format!("site/nvidia/cu13/include/{header}"), "");
    }
    sandbox
        .set("PYTHONPATH", "site")
        .cudrive("install torch --lock")
        .ok();
    move_to_machine(&mut sandbox, "second");
    let check = sandbox.cudrive("check --no-probe --install-toolkit --toolkit=torch");
    check.ok().says(&["13.0-lock.", "-torch."]);
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn wheels_in_a_python_environment_get_a_missing_library_from_pip() {
    let mut sandbox = with_index();
    sandbox.script("bin/pip", r#"exec pip3 "$@""#);
    sandbox
        .set("PIP_PREFIX", "venv")
        .set("VIRTUAL_ENV", "venv")
        .set("PIP_IGNORE_INSTALLED", "1");
    sandbox
        .paste("pip install 'cuda-toolkit[nvcc,nvvm,cudart]==13.0.3'")
        .ok();
    let check = "cudrive check --no-probe --cuda 13.0.3 --with cublas";
    let fix = sandbox.paste(check).exits(1).fix("component-missing");
    sandbox.paste(&format!("{}\n{check}", fix.line())).ok();
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_locked_toolkit_comes_first_even_without_nvcc_until_the_project_moves_on() {
    let mut sandbox = with_index();
    sandbox.set("CUDA_HOME", super::super::era("13.0"));
    sandbox.cudrive("install 12.4 --lock").ok();
    assert_eq!(
        selected(sandbox.cudrive("list --json"))["version"],
        "12.4.131"
    );

    let overridden = sandbox.cudrive("check --no-probe --toolkit=13.0").run();
    overridden.says(&["note    ", "fix: leave out --toolkit"]);
    sandbox.write("cudrive.toml", "toolkit = '13.0'\n");
    let fix = sandbox
        .cudrive("check --no-probe")
        .exits(1)
        .fix("lock-unmet");
    assert_eq!(fix.line(), "cudrive install --lock");
    sandbox
        .paste(&format!("{}\ncudrive check --no-probe", fix.line()))
        .ok();
}
