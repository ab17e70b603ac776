//! Keeping a pass from reading the statements that its layers hold.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::precompiler::Precompiler;
use super::run::{Holder, Statement};

/// The beginning of a name that the copy of a file declares. A second reading of the copy, which would
/// lack the includes, is then an error.
pub const READ_ONCE: &str = "cudrive_read_once_";

impl Precompiler<'_> {
    /// The flags with which a pass skips all up to the end of `last`. clang can skip the very beginning
    /// of the source itself. For any other part, it gets a copy of the file in which that part is blank.
    pub(super) fn skipping(&self, last: &Statement) -> Option<Vec<OsString>> {
        let outer = std::iter::successors(last.holder.included_by.as_ref(), |it| {
            it.holder.included_by.as_ref()
        });
        let ends = outer.map(|statement| (&statement.holder, statement.bytes.start));
        let mut flags = Vec::new();
        for (holder, end) in [(&last.holder, last.bytes.end)].into_iter().chain(ends) {
            if end == holder.start {
                continue;
            } else if holder.start == 0 {
                flags.push(format!("-preamble-bytes={end},1").into());
                continue;
            }
            let (_, copy) = self.new_file();
            write_copy(holder, &self.files().absolute(&holder.path), end, &copy).ok()?;
            let name =
                Some(holder.path.as_os_str()).filter(|name| !name.as_bytes().contains(&b';'))?;
            flags.extend([
                "-remap-file".into(),
                OsString::from_iter([name, ";".as_ref(), copy.as_ref()]),
            ]);
        }
        Some(
            flags
                .into_iter()
                .flat_map(|flag| ["-Xclang".into(), flag])
                .collect(),
        )
    }
}

/// Copies a file, with only the line breaks of its statements up to `end`.
fn write_copy(holder: &Holder, original: &Path, end: usize, copy: &Path) -> io::Result<()> {
    let (mut original, mut copy) = (File::open(original)?, File::create(copy)?);
    let mut head = vec![0; end];
    original.read_exact(&mut head)?;
    let mut breaks = head.split_off(holder.start);
    breaks.retain(|&byte| byte == b'\n');
    let declaration = format!("struct {READ_ONCE}{} {{}};", holder.descent().len());
    copy.write_all(&[&head, declaration.as_bytes(), &breaks].concat())?;
    io::copy(&mut original, &mut copy).map(drop)
}
