//! Runs a program in a sandbox, and judges what came back.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::Sandbox;

/// Long enough for any one command on a loaded machine; it only turns a hang into a failure.
const TIME_LIMIT: Duration = Duration::from_secs(600);

#[must_use = "a command does nothing until it is run"]
pub struct Cmd<'a> {
    sandbox: &'a Sandbox,
    command: Command,
    stdin: Vec<u8>,
}

impl<'a> Cmd<'a> {
    pub(super) fn new(sandbox: &'a Sandbox, command: Command) -> Self {
        Self {
            sandbox,
            command,
            stdin: Vec::new(),
        }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Runs in another directory, relative to the sandbox's working directory.
    pub fn cwd(mut self, directory: impl AsRef<Path>) -> Self {
        let directory = self.sandbox.path(directory);
        self.command.current_dir(&directory).env("PWD", directory);
        self
    }

    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.stdin = input.into();
        self
    }

    /// For tests that spawn the process themselves, to signal it or to race it.
    pub fn into_std(self) -> Command {
        self.command
    }

    /// Runs to the end, whatever the status.
    pub fn run(self) -> Output {
        let words = std::iter::once(self.command.get_program()).chain(self.command.get_args());
        let line = words
            .collect::<Vec<_>>()
            .join(OsStr::new(" "))
            .display()
            .to_string();
        let output = assert_cmd::Command::from_std(self.command)
            .write_stdin(self.stdin)
            .timeout(TIME_LIMIT)
            .output()
            .unwrap_or_else(|error| panic!("cannot run `{line}`: {error}"));
        let status = output
            .status
            .code()
            .unwrap_or_else(|| -output.status.signal().unwrap());
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let snapshot = self.sandbox.filter(&snapshot(status, &stdout, &stderr));
        Output {
            status,
            stdout,
            stderr,
            line,
            snapshot,
        }
    }

    /// Runs, and asserts the exit status.
    #[track_caller]
    pub fn exits(self, status: i32) -> Output {
        let output = self.run();
        assert!(
            output.status == status,
            "expected status {status}: {output:?}"
        );
        output
    }

    /// Runs, and asserts success.
    #[track_caller]
    pub fn ok(self) -> Output {
        self.exits(0)
    }

    /// Runs, and asserts success with nothing printed.
    #[track_caller]
    pub fn silent(self) {
        let output = self.ok();
        assert!(
            output.stdout.is_empty() && output.stderr.is_empty(),
            "expected silence: {output:?}"
        );
    }
}

fn snapshot(status: i32, stdout: &str, stderr: &str) -> String {
    let mut text = format!("status: {status}\n");
    for (name, stream) in [("stdout", stdout), ("stderr", stderr)] {
        if !stream.is_empty() {
            text += &format!("--- {name}\n{stream}");
        }
    }
    text
}

/// What a finished command left. Displays as a snapshot, with paths filtered.
pub struct Output {
    /// The exit status, or minus the signal that ended the process.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    line: String,
    snapshot: String,
}

impl Output {
    /// Asserts that each of `parts` is on stdout or stderr.
    #[track_caller]
    pub fn says(&self, parts: &[&str]) -> &Self {
        for part in parts {
            assert!(
                self.stdout.contains(part) || self.stderr.contains(part),
                "expected `{part}`: {self:?}"
            );
        }
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("stdout is not JSON ({error}): {self:?}"),
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.snapshot)
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`\n{}", self.line, self.snapshot)
    }
}
