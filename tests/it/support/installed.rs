//! Finds what `scripts/setup` installed, and accounts for what it could not.

use std::env;
use std::io::Write;
use std::path::PathBuf;

/// The directory that `scripts/setup` fills.
pub fn directory() -> PathBuf {
    let var = |name| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let directory = var("CUDRIVE_TEST_TOOLS").unwrap_or_else(|| {
        var("XDG_CACHE_HOME")
            .unwrap_or_else(|| env::home_dir().unwrap().join(".cache"))
            .join("cudrive-test-tools")
    });
    directory.canonicalize().unwrap_or(directory)
}

/// The cases to run: `default`, or `full` under `scripts/test --full`.
pub fn matrix<T: Clone>(default: &[T], full: &[T]) -> Vec<T> {
    match env::var_os("CUDRIVE_TEST_FULL") {
        Some(_) => full.to_vec(),
        None => default.to_vec(),
    }
}

/// A directory that `scripts/setup` has filled, such as `wheels-13.0-aarch64`.
#[track_caller]
pub fn extra(name: &str) -> PathBuf {
    let directory = directory().join(name);
    if !directory.join(".installed").exists() {
        missing(name);
    }
    directory
}

/// An installed program, such as `clang++-19` or `cuobjdump`.
#[track_caller]
pub fn tool(name: &str) -> PathBuf {
    match which::which(directory().join("bin").join(name)).or_else(|_| which::which(name)) {
        Ok(program) => program,
        Err(_) => missing(name),
    }
}

/// Ends the test, which cannot go on without `what`.
#[track_caller]
pub fn missing(what: &str) -> ! {
    leave_out("needs", what);
    panic!("left out: {what} cannot be installed on this machine")
}

/// Lets the test go on without `what`, where `scripts/test` will say so.
#[track_caller]
pub fn go_on_without(what: &str) {
    leave_out("ran without", what);
}

/// `scripts/test` names a file for these lines only when it found no way to install something.
#[track_caller]
fn leave_out(relation: &str, what: &str) {
    let Some(report) = env::var_os("CUDRIVE_TEST_LEFT_OUT") else {
        panic!("{what} is not installed; run scripts/setup");
    };
    let line = format!(
        "{} {relation} {what}\n",
        std::thread::current().name().unwrap_or("a test")
    );
    let mut report = fs_err::File::options().append(true).open(report).unwrap();
    report.write_all(line.as_bytes()).unwrap();
}
