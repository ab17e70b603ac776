//! What a finished step leaves to be told.

use std::time::{Duration, SystemTime};

use bstr::ByteSlice;

use crate::cache::Verdict;
use crate::error::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Exited(u8),
    Signalled(i32),
}

impl Status {
    pub const SUCCESS: Self = Self::Exited(0);

    pub fn is_success(self) -> bool {
        self == Self::SUCCESS
    }

    /// The exit status that nvcc, which runs tools through a shell, would pass on.
    pub fn code(self) -> u8 {
        match self {
            Self::Exited(code) => code,
            Self::Signalled(signal) => 128 + signal as u8,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Done {
    pub status: Status,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// When the work began, after any wait for a slot or for memory.
    pub start: SystemTime,
    pub wall: Duration,
    /// `None` if no tool ran.
    pub usage: Option<Usage>,
    /// `None` if the cache is off.
    pub cache: Option<Account>,
}

/// What `--explain` and `--trace` say of the cache's part in a step.
#[derive(Debug, Clone)]
pub struct Account {
    pub verdict: Verdict,
    /// What became of precompiled headers, and after a miss the key's fields.
    pub details: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub struct Usage {
    pub cpu: Duration,
    pub peak_memory: u64,
}

impl Done {
    /// A silent success that began at `start` and ends now.
    pub fn since(start: SystemTime) -> Self {
        Self {
            status: Status::SUCCESS,
            stdout: Vec::new(),
            stderr: Vec::new(),
            start,
            wall: start.elapsed().unwrap_or_default(),
            usage: None,
            cache: None,
        }
    }

    pub fn failed(error: &Error, code: u8) -> Self {
        Self {
            status: Status::Exited(code),
            stderr: error.render().into(),
            ..Self::since(SystemTime::now())
        }
    }

    /// Whether the tool got SIGKILL, as from the kernel when memory runs out. gcc and clang outlive
    /// the compiler that they start, and only say so.
    pub fn was_killed(&self) -> bool {
        let reports = [
            "Killed signal terminated program",
            "unable to execute command: Killed",
        ];
        self.status.code() == Status::Signalled(libc::SIGKILL).code()
            || (!self.status.is_success()
                && reports.iter().any(|text| self.stderr.contains_str(text)))
    }
}
