//! Running a tool for a short answer.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::Output;
use std::time::Duration;

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Pid, Signal, kill_process_group, set_parent_process_death_signal};

/// Runs `command` with both streams captured. Its exit status is the caller's to judge. After
/// `limit` it is killed, with all that it started, and the error is `TimedOut`.
pub fn run(command: &duct::Expression, limit: Duration) -> io::Result<Output> {
    // Pipes would each need a thread to read them, which a limit on processes can deny.
    let capture = || memfd_create("cudrive", MemfdFlags::CLOEXEC).map(File::from);
    let (stdout, stderr) = (capture()?, capture()?);
    let handle = command
        .stdout_file(stdout.try_clone()?)
        .stderr_file(stderr.try_clone()?)
        .unchecked()
        .before_spawn(|command| {
            command.process_group(0);
            // In its own group a tool misses the terminal's Ctrl-C, so it dies with cudrive.
            // SAFETY: the closure makes one system call, and allocates nothing.
            unsafe {
                command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?))
            };
            Ok(())
        })
        .start()?;
    if let Some(output) = handle.wait_timeout(limit)? {
        return Ok(Output {
            status: output.status,
            stdout: read_all(stdout)?,
            stderr: read_all(stderr)?,
        });
    }
    for group in handle
        .pids()
        .into_iter()
        .filter_map(|pid| Pid::from_raw(pid.cast_signed()))
    {
        // The group may have ended by itself since.
        let _ = kill_process_group(group, Signal::KILL);
    }
    Err(io::Error::new(
        io::ErrorKind::TimedOut,
        format!("no answer within {} s", limit.as_secs()),
    ))
}

fn read_all(mut file: File) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut text)?;
    Ok(text)
}
