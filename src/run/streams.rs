//! Standard output and standard error, as values.

use std::io::Write;

use crate::error::Result;
use crate::system::write_output;

/// Where the tools' messages go.
pub struct Streams<'a> {
    pub out: &'a mut (dyn Write + Send),
    pub err: &'a mut (dyn Write + Send),
    /// `err` is a terminal, so tools get one too and colour their messages.
    pub terminal: bool,
}

impl Streams<'_> {
    pub fn print(&mut self, text: &[u8]) -> Result<()> {
        write_output(self.out, text)
    }

    /// Writes to standard error. A failure to do so has nowhere left to be reported.
    pub fn tell(&mut self, text: impl AsRef<[u8]>) {
        let _ = self.err.write_all(text.as_ref());
    }
}
