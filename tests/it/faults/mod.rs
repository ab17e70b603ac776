//! A compile in hostile surroundings: signals, full disks, odd names, too little memory.

mod bad_input;
mod jobs;
mod limits;
mod names;
mod signals;
mod surroundings;
mod wrappers;

use std::time::{Duration, Instant};

use crate::support::{CUDRIVE, Cmd, Sandbox, Toolkit};

fn sandbox() -> Sandbox {
    Sandbox::on(Toolkit::Wheels13_0)
}

/// cudrive, bound by file permissions even when the tests run as root.
fn unprivileged<'a>(sandbox: &'a Sandbox, line: &str) -> Cmd<'a> {
    if rustix::process::geteuid().is_root() {
        sandbox.command(
            "setpriv",
            &format!("--bounding-set=-dac_override,-dac_read_search '{CUDRIVE}' {line}"),
        )
    } else {
        sandbox.cudrive(line)
    }
}

/// A shell script in which `"$0"` is cudrive.
fn shell<'a>(sandbox: &'a Sandbox, script: &str) -> Cmd<'a> {
    sandbox
        .command("bash", "-o pipefail -c")
        .args([script, CUDRIVE])
}

#[track_caller]
fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_secs(90),
            "waited in vain until {what}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}
