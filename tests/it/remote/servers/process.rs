//! The process of a server.

use std::net::{SocketAddr, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group, set_parent_process_death_signal};
use tempfile::TempDir;

/// It only turns a hang into a failure.
const TIME_LIMIT: Duration = Duration::from_secs(300);

/// A running server with its directory. It ends with the thread that started it, at the latest.
pub struct Process {
    child: Child,
    directory: TempDir,
}

impl Process {
    /// Starts `program` in a new directory and an emptied environment, once `prepare` has filled both.
    pub fn start(program: impl AsRef<Path>, prepare: impl FnOnce(&mut Command, &Path)) -> Self {
        let directory = TempDir::with_prefix("server").unwrap();
        let log = std::fs::File::create(directory.path().join("log")).unwrap();
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(&directory)
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("HOME", directory.path())
            .env("TMPDIR", directory.path())
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .process_group(0);
        prepare(&mut command, directory.path());
        // SAFETY: the closure makes one system call, and allocates nothing.
        unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
        let child = command.spawn().unwrap();
        Self { child, directory }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn await_listening(&mut self, address: SocketAddr) {
        self.await_until(|| TcpStream::connect(address).is_ok());
    }

    pub fn await_until(&mut self, is_ready: impl Fn() -> bool) {
        let start = Instant::now();
        while !is_ready() {
            if self.child.try_wait().unwrap().is_some() || start.elapsed() > TIME_LIMIT {
                let log = fs_err::read_to_string(self.path("log")).unwrap();
                panic!("the server did not start:\n{log}");
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        let _ = self.child.wait();
    }
}
