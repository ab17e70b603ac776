//! `cudrive profile -- COMMAND`.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::{codes, column};
use crate::support::{CUDRIVE, Sandbox, Toolkit};

/// The cache is off, so that no tool has to be hashed.
fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.set("CUDRIVE_CACHE", "off");
    sandbox
}

#[test]
fn a_makefile_that_calls_nvcc_is_profiled_and_equal_names_stay_apart() {
    let sandbox = sandbox();
    sandbox.write("sub/main.cpp", "int other;\n");
    let rules = "all:\n\tnvcc -c main.cpp\n\tcd sub && nvcc -c main.cpp && nvcc -c ../main.cpp -o again.o\n";
    sandbox.write("Makefile", rules);
    sandbox.cudrive("-c main.cpp --trace t.json").silent();

    let output = sandbox
        .cudrive("profile --json --trace t.json -- make")
        .ok();
    assert!(
        output.stderr.starts_with("nvcc -c main.cpp\n"),
        "{output:?}"
    );
    let report = output.json();
    let files = report["files"].as_array().unwrap();
    let mut names = Vec::from_iter(
        files
            .iter()
            .map(|file| format!("{} {}", file["path"], file["output"])),
    );
    names.sort();
    assert_eq!(
        names.join(", ").replace('"', ""),
        "main.cpp main.o, main.cpp sub/again.o, sub/main.cpp sub/main.o"
    );
    assert_eq!(
        column(&files[0]["steps"], "kind"),
        json!(["host-compile", "publish"])
    );
    let step = &files[0]["steps"][0];
    assert!(
        step["cpu_seconds"].as_f64() > Some(0.0) && step["peak_bytes"].as_u64() > Some(1 << 20)
    );
    assert_eq!(
        (&report["compiles"], &report["findings"]),
        (&json!(3), &json!([]))
    );

    let kept = sandbox.cudrive("profile t.json --json").ok().json();
    assert_eq!(kept["compiles"], 4);
}

#[test]
fn a_failed_build_keeps_its_output_and_its_status() {
    let sandbox = sandbox();
    sandbox.write("bad.cpp", "nonsense");
    let build = "profile --html p.html -- sh -c 'echo building; nvcc -c bad.cpp || exit 7'";
    let output = sandbox.cudrive(build).exits(7);
    output.says(&[
        "'nonsense' does not name a type",
        "Failed         host-compile of bad.cpp",
    ]);
    assert!(
        output.stdout.starts_with("building\n1 source in 1 step"),
        "{output:?}"
    );
    assert!(sandbox.path("p.html").exists());

    sandbox
        .cudrive("profile -- false")
        .exits(1)
        .says(&["the build ended with status 1"]);
    sandbox
        .cudrive("profile -- absent-tool")
        .exits(127)
        .says(&["cannot run `absent-tool`"]);
    sandbox.write("crlf.json", "[\r\n]\r\n");
    for (options, words) in [
        ("--trace crlf.json", "give --trace a new file"),
        ("--html absent/p.html", "create its directory first"),
        ("--html bad.cpp/p.html", "Not a directory"),
        ("--html absent/", "Is a directory"),
        ("--html t.json --trace t.json", "is also the trace"),
        ("--trace bad.cpp", "not a list of events"),
    ] {
        let refused = sandbox.cudrive(&format!("profile {options} -- touch built"));
        refused.exits(2).says(&[words]);
        assert!(!sandbox.path("built").exists());
    }
}

#[test]
fn a_build_that_fails_before_any_compile_has_no_cut_trace() {
    let output = sandbox().cudrive("profile --json -- false").exits(1);
    assert_eq!(codes(&output), json!(["build-failed"]));
    assert_eq!(output.json()["is_cut"], false);
}

#[test]
fn a_command_without_the_two_dashes_is_told_where_they_go() {
    let sandbox = sandbox();
    sandbox.write("build/Makefile", "");
    for (line, cure) in [
        ("profile make", "`cudrive profile -- COMMAND`"),
        ("profile build", "`cudrive profile -- COMMAND`"),
        ("profile make all", "cudrive profile -- make"),
        ("profile ninja -C build", "cudrive profile -- make"),
        ("env ninja -C build", "cudrive env -- make"),
        ("profile --htlm p.html", "'--html'"),
    ] {
        let refused = sandbox.cudrive(line).exits(2);
        refused.says(&[cure]);
        assert!(!refused.stderr.contains("'-- -"), "{refused:?}");
    }
}

#[test]
fn a_build_that_was_set_up_with_another_nvcc_is_told_how_to_use_cudrive() {
    let mut sandbox = sandbox();
    sandbox.script(
        "configure",
        r#"printf 'all:\n\t%s -c main.cpp\n' "$CUDACXX" >Makefile"#,
    );
    sandbox.set("CUDACXX", Toolkit::Wheels13_0.program("nvcc"));
    sandbox.command("./configure", "").silent();
    let fix = sandbox
        .cudrive("profile -- make")
        .ok()
        .fix("nothing-traced");
    sandbox.cudrive("profile --deny warnings -- true").exits(1);

    let adopt = fix.after("after `").trim_end_matches('`');
    sandbox.paste(&format!("{adopt}; ./configure")).silent();
    // The build now has its own way to the toolkit.
    sandbox.unset("CUDRIVE_TOOLKIT").unset("CUDACXX");
    let again = sandbox
        .paste(&fix.quoted().replace("profile", "profile --json"))
        .ok();
    assert_eq!(codes(&again), json!([]));
    assert_eq!(column(&again.json()["files"], "path"), json!(["main.cpp"]));
}

#[test]
fn an_interrupt_ends_the_build_and_its_profile_is_still_shown() {
    for signal in [Signal::INT, Signal::TERM] {
        let sandbox = sandbox();
        let build = "nvcc -c main.cpp; echo compiled; exec sleep 600";
        // A shell makes its background jobs, perhaps this test, ignore SIGINT.
        let command = sandbox.command("env", "--default-signal");
        let mut command = command
            .args([CUDRIVE, "profile", "--", "sh", "-c", build])
            .into_std();
        let mut profile = command.stdout(Stdio::piped()).spawn().unwrap();
        let (mut stdout, mut text) = (
            BufReader::new(profile.stdout.take().unwrap()),
            String::new(),
        );
        stdout.read_line(&mut text).unwrap();
        kill_process(Pid::from_child(&profile), signal).unwrap();
        stdout.read_to_string(&mut text).unwrap();
        assert!(text.starts_with("compiled\n1 source in 2 steps"), "{text}");
        assert_eq!(profile.wait().unwrap().signal(), Some(signal.as_raw()));
    }
}
