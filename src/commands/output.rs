//! What every command gives back: text on the standard streams, and an exit status.

use std::io::{self, Write};

use crate::error::Result;

/// A subcommand's exit status for a wrong call or unreadable input.
pub const WRONG_CALL: u8 = 2;

/// A compile's exit status for an error of the driver's own, as nvcc's.
pub const NVCC_ERROR: u8 = 1;

/// Writes to standard output. A reader that has gone away is no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    crate::system::write_output(&mut io::stdout(), text.as_ref())
}

/// Writes to standard error, where a failure has nowhere left to be reported.
pub fn warn(text: impl AsRef<[u8]>) {
    let _ = io::stderr().write_all(text.as_ref());
}
