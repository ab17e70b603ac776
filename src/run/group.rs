//! The process group that a run's tools share, so that they and their own children can be ended.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, Signal, kill_process_group};

use super::cleanup::{await_end, registry};
use crate::system::lock;

/// The process group of one compile's tools.
#[derive(Default)]
pub struct Group {
    /// The group's leader, started with the first tool. It reads a pipe that closes when cudrive
    /// dies, even by SIGKILL, and then kills the group. A parent-death signal would reach gcc but
    /// not its cc1plus.
    keeper: Mutex<Option<Child>>,
    cancelled: AtomicBool,
}

impl Group {
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let mut keeper = lock(&self.keeper);
        if self.is_cancelled() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let mut registry = registry();
        let leader = match &mut *keeper {
            Some(keeper) => keeper,
            None => {
                let started = keeper.insert(start_keeper()?);
                registry.groups.push(Pid::from_child(started));
                started
            }
        };
        command.process_group(leader.id().cast_signed()).spawn()
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::SeqCst)
    }

    /// Kills what runs, and lets nothing more start.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::SeqCst);
        if let Some(keeper) = self.take_keeper() {
            let _ = kill_process_group(Pid::from_child(&keeper), Signal::KILL);
            await_end(Pid::from_child(&keeper));
        }
    }

    fn take_keeper(&self) -> Option<Child> {
        let keeper = lock(&self.keeper).take()?;
        registry()
            .groups
            .retain(|&group| group != Pid::from_child(&keeper));
        Some(keeper)
    }
}

impl Drop for Group {
    /// Ends the keeper alone: a server that a compiler's wrapper has started may live on.
    fn drop(&mut self) {
        if let Some(mut keeper) = self.take_keeper() {
            let _ = keeper.kill().and_then(|()| keeper.wait());
        }
    }
}

fn start_keeper() -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", "read -r _; kill -s KILL 0", "cudrive-keeper"])
        .env_clear()
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}
