//! Turns what a worker has made into what the tool would have made here.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use bstr::ByteSlice;

use super::call::{MARK, Obstacle, PortableCall, WORKER_DIR, WORKER_SCRATCH, is_plain};
use crate::cache::Messages;
use crate::inputs::{PtxSource, SourceDate};
use crate::plan::{File, FileType, PtxRole};

/// This machine's names for the two directories that a tool can record.
pub struct Homecoming<'a> {
    pub call: &'a PortableCall<'a>,
    pub cwd: &'a Path,
    pub scratch: &'a Path,
}

impl Homecoming<'_> {
    /// An output's local content.
    pub fn output(&self, file: &File, content: Vec<u8>) -> Result<Vec<u8>, Obstacle> {
        let writes_lines =
            self.call.step.policy.ptx == PtxRole::Writes && self.call.names_sources();
        let content = match file.file_type {
            FileType::Stub => content.replace(WORKER_SCRATCH, self.scratch.as_os_str().as_bytes()),
            FileType::Ptx | FileType::Other if writes_lines => self.with_local_sources(&content)?,
            _ => content,
        };
        unmarked(content)
    }

    /// The local messages. As there, they name scratch files without their directory.
    pub fn messages(&self, stdout: &[u8], stderr: &[u8]) -> Result<Messages, Obstacle> {
        let local = |text: &[u8]| {
            let mut text = text.replace(format!("{WORKER_SCRATCH}/"), "");
            for file in &self.call.step.inputs {
                if let Some((here, there)) = file.outside_scratch().zip(self.call.worker_path(file))
                {
                    text = text.replace(there, here.as_os_str().as_bytes());
                }
            }
            unmarked(text)
        };
        Ok(Messages {
            stdout: local(stdout)?,
            stderr: local(stderr)?,
        })
    }

    /// PTX whose sources count from this machine's working directory, and not from the worker's.
    fn with_local_sources(&self, ptx: &[u8]) -> Result<Vec<u8>, Obstacle> {
        let (mut local, worker_dir) = (Vec::with_capacity(ptx.len()), format!("/{WORKER_DIR}/"));
        for line in ptx.lines_with_terminator() {
            let date = PtxSource::of(line).map(|source| source.date);
            let parts = date.and_then(|_| {
                let (start, path) = line.split_once_str("\"")?;
                Some((start, path.split_once_str(&worker_dir)?.1))
            });
            match (date, parts) {
                (Some(SourceDate::Real), _) => return Err("the tool notes sources' dates".into()),
                (_, Some((start, rest))) => {
                    let dir = self.recorded_cwd()?.as_os_str().as_bytes();
                    local.extend([start, b"\"", dir, b"/", rest].concat());
                }
                _ => local.extend(line),
            }
        }
        Ok(local)
    }

    /// The working directory as cicc names it: by `PWD`, if that leads there.
    fn recorded_cwd(&self) -> Result<&Path, Obstacle> {
        let identity = |dir: &Path| dir.metadata().ok().map(|meta| (meta.dev(), meta.ino()));
        let dir = (self.call.tool.var("PWD").map(Path::new))
            .filter(|dir| dir.is_absolute() && identity(dir) == identity(self.cwd))
            .unwrap_or(self.cwd);
        match is_plain(dir) && !dir.as_os_str().as_bytes().ends_with(b"/") {
            true => Ok(dir),
            false => Err("the tool may spell the working directory in another way".into()),
        }
    }
}

fn unmarked(content: Vec<u8>) -> Result<Vec<u8>, Obstacle> {
    match content.contains_str(MARK) {
        true => Err("the result names the worker's directory".into()),
        false => Ok(content),
    }
}
