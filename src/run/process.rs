//! One tool, from its step to its exit.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use rustix::{pty, termios};

use super::events::Usage;
use super::group::Group;
use super::outcome::{ExitStatus, Outcome};
use crate::cache::Messages;
use crate::config::Environment;
use crate::error::{Error, Result};
use crate::plan::{Action, Arg, Order, Piece, Step};

/// The settings with which glibc's `malloc` grows the heap by 16 MiB at a time, in huge pages, and keeps
/// blocks of up to 32 MiB there. An older glibc passes over the names that it does not know.
pub const HUGE_PAGES: (&str, &str) = (
    "GLIBC_TUNABLES",
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216:glibc.malloc.mmap_threshold=33554432",
);

/// The step's command, with its scratch files in `dir`.
pub fn command(step: &Step, dir: &Path, env: &Environment) -> Result<Command> {
    let (program, args) = match &step.action {
        Action::Spawn(spawn) => (
            spawn.program.spelling(),
            (spawn.args.iter().chain(&step.on_miss.args))
                .map(|arg| arg.show(dir))
                .collect(),
        ),
        Action::Shell(line) => (Path::new("/bin/sh"), shell_args(line, dir)),
        Action::Builtin(_) | Action::Expand(_) => {
            return Err(Error::new(format!("{} is no program", step.title())));
        }
    };
    let mut command = Command::new(program);
    command
        .args(args)
        .current_dir(&env.cwd)
        .env_clear()
        .envs(step.policy.huge_pages.then_some(HUGE_PAGES))
        .envs(&env.vars)
        .envs(step.env.iter().cloned());
    if step.policy.order != Order::Exec {
        command.stdin(standard_input(step, dir)?);
    }
    Ok(command)
}

/// A tool's standard input. It is nothing, or the scratch directory for a tool that reaches it by its steady name.
fn standard_input(step: &Step, dir: &Path) -> io::Result<Stdio> {
    let is_steady = |arg: &Arg| {
        arg.0
            .iter()
            .any(|piece| matches!(piece, Piece::SteadyPath(_)))
    };
    match &step.action {
        Action::Spawn(spawn) if spawn.args.iter().any(is_steady) => Ok(File::open(dir)?.into()),
        _ => Ok(Stdio::null()),
    }
}

/// The arguments of `sh` for a line. Names reach the script as positional parameters, so nothing in them is ever run.
fn shell_args(line: &Arg, dir: &Path) -> Vec<OsString> {
    let (mut script, mut parameters) = (OsString::new(), Vec::new());
    for piece in &line.0 {
        if let Piece::Text(text) = piece {
            script.push(text);
        } else {
            parameters.push(Arg(vec![piece.clone()]).show(dir));
            script.push(format!("\"${{{}}}\"", parameters.len()));
        }
    }
    ["-c".into(), script, "sh".into()]
        .into_iter()
        .chain(parameters)
        .collect()
}

/// Runs a command to its end, with its messages held back. There is no usage if it could not be started.
pub fn run(command: Command, group: &Group, terminal: bool) -> (Outcome, Option<Usage>) {
    let program = command.get_program().to_owned();
    capture(command, group, terminal).unwrap_or_else(|error| {
        // As the shell that nvcc starts tools with.
        let code = if error.kind() == io::ErrorKind::PermissionDenied {
            126
        } else {
            127
        };
        (
            Outcome::failure(&Error::cannot_run(program, &error), code),
            None,
        )
    })
}

fn capture(
    mut command: Command,
    group: &Group,
    terminal: bool,
) -> io::Result<(Outcome, Option<Usage>)> {
    // Files in memory need no reader thread, and a full disk cannot lose their text.
    let in_memory = || memfd_create("cudrive", MemfdFlags::CLOEXEC).map(File::from);
    let (stdout, stderr) = (in_memory()?, in_memory()?);
    let (screen, tool_side) = terminal.then(pseudo_terminal).and_then(Result::ok).unzip();
    command
        .stdout(stdout.try_clone()?)
        .stderr(tool_side.map_or_else(|| stderr.try_clone(), Ok)?);
    let child = group.spawn(&mut command)?;
    drop(command);
    if let Some(screen) = screen {
        drain(&screen, &child, &stderr)?;
    }
    let (status, usage) = wait(&child)?;
    let messages = Messages {
        stdout: contents(stdout)?,
        stderr: contents(stderr)?,
    };
    Ok((Outcome::new(status, messages), Some(usage)))
}

/// Copies what the tool writes to its terminal until it exits. A server that it started may keep
/// the terminal open for longer.
fn drain(mut screen: &File, tool: &Child, mut text: &File) -> io::Result<()> {
    rustix::io::ioctl_fionbio(screen, true)?;
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    loop {
        let has_exited = waitid(WaitId::Pid(Pid::from_child(tool)), peek)?.is_some();
        let is_open = io::copy(&mut screen, &mut text)
            .is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock);
        if has_exited || !is_open {
            return Ok(());
        }
        let _ = poll(
            &mut [PollFd::new(screen, PollFlags::IN)],
            Some(&Timespec {
                tv_sec: 0,
                tv_nsec: 50_000_000,
            }),
        );
    }
}

/// Opens a pseudo-terminal, and returns cudrive's side and the tool's.
fn pseudo_terminal() -> io::Result<(File, File)> {
    let flags = pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY | pty::OpenptFlags::CLOEXEC;
    let screen = pty::openpt(flags)?;
    pty::unlockpt(&screen)?;
    let tool_side = pty::ioctl_tiocgptpeer(&screen, flags)?;
    let mut modes = termios::tcgetattr(&tool_side)?;
    modes.make_raw();
    termios::tcsetattr(&tool_side, termios::OptionalActions::Now, &modes)?;
    Ok((screen.into(), tool_side.into()))
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut text)?;
    Ok(text)
}

/// Waits for a tool to end. `Child::wait` does not report the peak of memory.
fn wait(child: &Child) -> io::Result<(ExitStatus, Usage)> {
    let mut raw = 0;
    // SAFETY: `rusage` is plain integers.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to live values, and the process is a child of ours not yet reaped.
    while unsafe { libc::wait4(child.id().cast_signed(), &mut raw, 0, &mut usage) } < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    let exit = std::process::ExitStatus::from_raw(raw);
    let status = exit.signal().map_or_else(
        || ExitStatus::Exited(exit.code().unwrap_or(1) as u8),
        ExitStatus::Signalled,
    );
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    Ok((
        status,
        Usage {
            cpu: time(usage.ru_utime) + time(usage.ru_stime),
            peak_memory: usage.ru_maxrss as u64 * 1024,
        },
    ))
}
