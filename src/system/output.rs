//! Writing to standard output.

use std::io::{self, Write};

use crate::error::{Error, Result};

/// A reader that has gone away is no error; a full disk is.
pub fn write_output(out: &mut dyn Write, text: &[u8]) -> Result<()> {
    stream_output(out, |out| out.write_all(text))
}

/// As [`write_output`], for a text that `write` makes piece by piece, and that is never held whole.
pub fn stream_output(
    out: &mut dyn Write,
    write: impl FnOnce(&mut io::BufWriter<&mut dyn Write>) -> io::Result<()>,
) -> Result<()> {
    let mut out = io::BufWriter::with_capacity(64 << 10, out);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::new(format!(
            "cannot write to standard output: {error}"
        ))),
        _ => Ok(()),
    }
}
