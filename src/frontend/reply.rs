//! Text that a front end wants printed.

use std::process::Output;

/// What to print on each stream, and the status to exit with.
pub struct Reply {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// `None` where the text is that of a tool which a signal ended.
    pub status: Option<u8>,
}

impl Reply {
    /// A success that prints nothing.
    pub const SILENT: Self = Self {
        stdout: Vec::new(),
        stderr: Vec::new(),
        status: Some(0),
    };
}

impl From<Output> for Reply {
    fn from(output: Output) -> Self {
        Self {
            stdout: output.stdout,
            stderr: output.stderr,
            status: output.status.code().map(|code| code as u8),
        }
    }
}

/// The answer to a query such as `--version`.
pub enum Answer {
    Reply(Reply),
    /// The text of `cudrive --help`, which stands in for that of an nvcc that is not there.
    OwnHelp,
}
