//! The one error type: a cause, and the cure where one is known.

mod limit;

use std::path::Path;
use std::{fmt, io};

pub use limit::Limit;

/// A result whose error is, by default, cudrive's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Something that stops a command. The command decides the exit status.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    pub cause: String,
    pub fix: Option<String>,
}

impl Error {
    pub fn new(cause: impl fmt::Display) -> Self {
        Self {
            cause: cause.to_string(),
            fix: None,
        }
    }

    #[must_use]
    pub fn fix(mut self, fix: impl fmt::Display) -> Self {
        self.fix = Some(fix.to_string());
        self
    }

    pub fn cannot_run(program: impl AsRef<Path>, error: &io::Error) -> Self {
        use io::ErrorKind::{ArgumentListTooLong, NotFound};
        Self::new(format!(
            "cannot run {}: {error}",
            program.as_ref().display()
        ))
        .fix(match error.kind() {
            NotFound => "install it, or see `cudrive doctor` for what the toolchain lacks",
            ArgumentListTooLong => {
                "move macros into a header for -include, or objects into an archive"
            }
            _ => "check that it is a program for this machine, and that you may run it",
        })
        .unless_limited(error)
    }

    pub fn cannot_write(file: &Path, error: &io::Error) -> Self {
        use io::ErrorKind::{NotADirectory, NotFound, QuotaExceeded, StorageFull};
        // tempfile's errors go on to name the draft, which means nothing to the user.
        let text = error.to_string();
        let cause = text.split(" at path ").next().unwrap_or_default();
        Self::new(format!("cannot write {}: {cause}", file.display()))
            .fix(match error.kind() {
                NotFound | NotADirectory => "create its directory first",
                StorageFull | QuotaExceeded => "free some space on that disk",
                _ => "choose an output that you can write to",
            })
            .unless_limited(error)
    }

    /// Replaces the cure with raising a limit of the system, where one is the cause.
    #[must_use]
    pub fn unless_limited(self, error: &io::Error) -> Self {
        match Limit::behind(error) {
            Some(limit) => self.fix(limit.fix()),
            None => self,
        }
    }

    /// Puts where it happened in front of the cause.
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.cause = format!("{place}: {}", self.cause);
        self
    }

    /// The text for standard error.
    pub fn render(&self) -> String {
        match &self.fix {
            Some(fix) => format!("cudrive: error: {}\n  fix: {fix}\n", self.cause),
            None => format!("cudrive: error: {}\n", self.cause),
        }
    }
}

/// Files are opened through `fs_err`, whose errors name the path.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(&error).unless_limited(&error)
    }
}
