//! `doctor`, `check`, and the cures under a failed compile.

mod agreement;
mod check;
mod cures;
mod doctor;
mod drivers;
mod ledger;
mod loader;
mod mixed;
mod pasted;
mod surroundings;

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::support::{Cmd, Output, Sandbox, Toolkit, repository, tool};

/// A skeleton toolkit's root.
fn era(release: &str) -> PathBuf {
    repository(format!("fixtures/toolkits/eras/usr/local/cuda-{release}"))
}

/// A machine with one skeleton toolkit, in `cuda`, and no other compiler than a gcc 4.
fn on_era(release: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.copy(era(release), "cuda");
    for part in [
        "bin/cudafe++",
        "bin/fatbinary",
        "nvvm/bin/cicc",
        "include/crt/host_defines.h",
    ] {
        sandbox.write(Path::new("cuda").join(part), "");
    }
    recorded_gcc(&sandbox, "bin/gcc", 4);
    link(&sandbox, tool("tee"), "bin/tee");
    let bin = sandbox.path("bin");
    sandbox.set("CUDRIVE_TOOLKIT", "cuda").set("PATH", bin);
    sandbox
}

/// A script that only says which gcc it is, so that snapshots hold on every machine.
fn recorded_gcc(sandbox: &Sandbox, name: &str, major: u32) {
    let macros = format!("#define __GNUC__ {major}\\n#define __GNUC_MINOR__ 1\\n");
    sandbox.script(name, &format!("printf '{macros}'"));
}

/// A real g++ 12 that claims to be g++ 13.
fn too_new_gcc(sandbox: &Sandbox) {
    let real = tool("g++-12");
    let body = format!(r#"exec {} -U__GNUC__ -D__GNUC__=13 "$@""#, real.display());
    sandbox.script("new/g++", &body);
}

/// The files of a loaded kernel module with one GPU.
fn load_module(sandbox: &Sandbox, version: &str, model: &str) {
    let banner = format!("NVRM version: NVIDIA UNIX x86_64 Kernel Module  {version}  Tue Oct  8\n");
    sandbox.write("../system/proc/driver/nvidia/version", banner);
    sandbox.write(
        "../system/proc/driver/nvidia/gpus/0000:01:00.0/information",
        format!("Model: \t\t {model}\nIRQ:   \t\t 77\n"),
    );
}

fn link(sandbox: &Sandbox, target: impl AsRef<Path>, name: impl AsRef<Path>) {
    let path = sandbox.path(name);
    fs_err::create_dir_all(path.parent().unwrap()).unwrap();
    symlink(target, path).unwrap();
}

/// Runs a line that must fail, through a shell.
#[track_caller]
fn fails(sandbox: &Sandbox, line: &str) -> Output {
    let output = sandbox.paste(&format!("cudrive {line}")).run();
    assert_ne!(output.status, 0, "{output:?}");
    output
}

#[track_caller]
fn works(sandbox: &Sandbox, line: &str) {
    sandbox.paste(&format!("cudrive {line}")).ok();
}

/// `severity code` of each finding, quirks aside.
fn verdicts(output: &Output) -> Vec<String> {
    let report = output.json();
    let findings = report["findings"].as_array().unwrap().iter();
    findings
        .filter(|finding| finding["code"] != "quirk")
        .map(|finding| format!("{} {}", finding["severity"], finding["code"]).replace('"', ""))
        .collect()
}

/// The message and the fix of the first finding with this code.
#[track_caller]
fn finding(output: &Output, code: &str) -> (String, String) {
    let report = output.json();
    let mut findings = report["findings"].as_array().unwrap().iter();
    let Some(found) = findings.find(|finding| finding["code"] == code) else {
        panic!("no finding {code}: {output:?}");
    };
    let text = |field: &str| found[field].as_str().unwrap().to_owned();
    (text("message"), text("fix"))
}
