//! What a signal must not leave behind: running tools, scratch files, unfinished outputs and job slots.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, Once};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

use crate::system::{Stamp, is_ignored, lock};

/// All that a fatal signal has to undo.
pub struct Registry {
    /// The process groups of running tools.
    pub groups: Vec<Pid>,
    paths: Vec<Unfinished>,
    /// Each gives back what a run holds of a jobserver's slots, which make would miss for good.
    pub refunds: Vec<Box<dyn Fn() + Send>>,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    groups: Vec::new(),
    paths: Vec::new(),
    refunds: Vec::new(),
});

/// Waits for ever if a fatal signal is being handled, which ends the process.
pub fn block_if_signalled() {
    drop(registry());
}

/// Locks the registry. After a fatal signal this never returns, so nothing new is started or reported.
pub fn registry() -> MutexGuard<'static, Registry> {
    static WATCH: Once = Once::new();
    WATCH.call_once(watch);
    lock(&REGISTRY)
}

/// A file or directory that is being written.
#[derive(Clone, PartialEq)]
struct Unfinished {
    path: PathBuf,
    /// An old file that is still as it was is left alone.
    old: Option<Stamp>,
}

impl Unfinished {
    fn remove(&self) {
        if Stamp::at(&self.path) != self.old {
            let _ =
                std::fs::remove_file(&self.path).or_else(|_| std::fs::remove_dir_all(&self.path));
        }
    }
}

/// A guard on a file or directory, which a fatal signal removes while the guard lives.
pub struct Pending(Unfinished);

impl Pending {
    /// Makes something on disk, with no moment in which a signal would miss it.
    pub fn make<T: AsRef<Path>>(make: impl FnOnce() -> io::Result<T>) -> io::Result<(T, Self)> {
        let mut registry = registry();
        let made = make()?;
        let unfinished = Unfinished {
            path: made.as_ref().to_owned(),
            old: None,
        };
        registry.paths.push(unfinished.clone());
        Ok((made, Self(unfinished)))
    }

    /// Guards a file that a tool is about to write.
    pub fn output(path: PathBuf) -> Self {
        let unfinished = Unfinished {
            old: Stamp::at(&path),
            path,
        };
        registry().paths.push(unfinished.clone());
        Self(unfinished)
    }

    pub fn abandon(self) {
        self.0.remove();
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        let paths = &mut registry().paths;
        if let Some(at) = paths.iter().position(|path| *path == self.0) {
            paths.remove(at);
        }
    }
}

/// Starts the thread that handles signals. If they cannot be watched, a later run clears what they leave, as after SIGKILL.
fn watch() {
    let wanted = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP]
        .into_iter()
        .filter(|&signal| !is_ignored(signal));
    let Ok(mut signals) = Signals::new::<_, libc::c_int>([]) else {
        return;
    };
    // A signal is caught only once there is a thread to act on it.
    let catcher = signals.handle();
    if std::thread::Builder::new()
        .spawn(move || signals.forever().for_each(handle))
        .is_ok()
    {
        wanted.for_each(|signal| _ = catcher.add_signal(signal));
    }
}

fn handle(signal: libc::c_int) {
    let registry = registry();
    let send = |signal| {
        registry
            .groups
            .iter()
            .for_each(|&group| _ = kill_process_group(group, signal))
    };
    if signal == SIGTSTP {
        // The tools are in a group of their own, which the terminal's Ctrl-Z does not reach.
        send(Signal::STOP);
        let _ = emulate_default_handler(signal);
        return send(Signal::CONT);
    }
    send(Signal::KILL);
    registry.groups.iter().for_each(|&group| await_end(group));
    registry.paths.iter().for_each(Unfinished::remove);
    registry.refunds.iter().for_each(|refund| refund());
    let _ = emulate_default_handler(signal);
}

/// Waits for a killed group to be gone, but not for long: an orphan may never be reaped.
pub fn await_end(group: Pid) {
    let _ = rustix::process::waitpid(Some(group), rustix::process::WaitOptions::empty());
    for _ in 0..50 {
        if test_kill_process_group(group).is_err() {
            return;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}
