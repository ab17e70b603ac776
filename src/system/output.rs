//! Writing to standard output.

use std::io::{self, Write};

use crate::error::{Error, Result};

/// A reader that has gone away is no error; a full disk is.
pub fn write_output(out: &mut dyn Write, text: &[u8]) -> Result<()> {
    match out.write_all(text).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::new(format!(
            "cannot write to standard output: {error}"
        ))),
        _ => Ok(()),
    }
}
