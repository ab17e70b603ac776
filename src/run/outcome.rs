//! How a step has ended.

use bstr::ByteSlice;

use crate::cache::Messages;
use crate::error::Error;
use crate::inputs::PrecompiledHeaders;

/// How a tool's process has ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExitStatus {
    Exited(u8),
    Signalled(i32),
}

impl ExitStatus {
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

/// What a runner gives back for a step. Times and memory travel as events.
#[derive(Debug, Clone)]
pub struct Outcome {
    pub status: ExitStatus,
    pub messages: Messages,
    /// What the step has read through precompiled headers, which its own list of headers lacks.
    pub precompiled: PrecompiledHeaders,
}

impl Outcome {
    pub fn new(status: ExitStatus, messages: Messages) -> Self {
        Self {
            status,
            messages,
            precompiled: PrecompiledHeaders::default(),
        }
    }

    pub fn success(messages: Messages) -> Self {
        Self::new(ExitStatus::SUCCESS, messages)
    }

    pub fn failure(error: &Error, code: u8) -> Self {
        let (stdout, stderr) = (Vec::new(), error.render().into());
        Self::new(ExitStatus::Exited(code), Messages { stdout, stderr })
    }

    pub fn is_success(&self) -> bool {
        self.status.is_success()
    }

    /// The tool's own exit status. `None` if a signal ended it.
    pub fn exit_code(&self) -> Option<u8> {
        match self.status {
            ExitStatus::Exited(code) => Some(code),
            ExitStatus::Signalled(_) => None,
        }
    }

    /// Whether the tool got SIGKILL, as from the kernel when memory runs out. gcc and clang outlive
    /// the compiler that they start, and only say so.
    pub fn was_killed(&self) -> bool {
        let reports = [
            "Killed signal terminated program",
            "unable to execute command: Killed",
        ];
        self.status.code() == ExitStatus::Signalled(libc::SIGKILL).code()
            || (!self.is_success()
                && reports
                    .iter()
                    .any(|text| self.messages.stderr.contains_str(text)))
    }
}
