//! The text of `nvcc --dryrun`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use super::dry_run_request::{SCRATCH_STAND_IN, STAND_IN_PREFIX};
use crate::args::CommandLine;
use crate::config::Environment;

/// How each line of a dry run begins, unless it is a message.
pub const LINE_PREFIX: &[u8] = b"#$ ";

/// One line of a dry run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DryRunLine<'a> {
    /// A warning of nvcc's own.
    Message,
    /// `NAME=value`, which is raw text and no shell syntax.
    Variable(&'a OsStr, &'a OsStr),
    /// `rm FILE`, with which nvcc deletes a scratch file early.
    Remove,
    /// The merge of the passes' header lists, which nvcc does itself: into this file, or onto standard output.
    FilterDependencies(Option<&'a [u8]>),
    /// Something else that nvcc does itself.
    Internal,
    /// A line for `/bin/sh -c`.
    Command(&'a [u8]),
}

impl<'a> DryRunLine<'a> {
    pub fn of(line: &'a [u8]) -> Self {
        let Some(text) = line.strip_prefix(LINE_PREFIX) else {
            return Self::Message;
        };
        let is_name = |name: &[u8]| {
            !name.is_empty()
                && name
                    .iter()
                    .all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        };
        if let Some((name, value)) = text.split_once_str("=").filter(|(name, _)| is_name(name)) {
            Self::Variable(OsStr::from_bytes(name), OsStr::from_bytes(value))
        } else if let Some(rest) = text.strip_prefix(b"-- Filter Dependencies --") {
            Self::FilterDependencies(rest.strip_prefix(b" > "))
        } else if text.starts_with(b"-- ") {
            Self::Internal
        } else if text.starts_with(b"rm ") {
            Self::Remove
        } else {
            Self::Command(text)
        }
    }
}

/// Gives nvcc's scratch files, `DIR/tmpxft_<pid>_00000000-<n>_NAME`, the form that they have under
/// `--keep`. The number stays where no stand-in makes the name unique.
pub fn with_stable_names(text: &[u8], temp_dir: &Path) -> Vec<u8> {
    let text = text.replace(
        [temp_dir.as_os_str().as_bytes(), b"/tmpxft_"].concat(),
        format!("{SCRATCH_STAND_IN}/tmpxft_"),
    );
    let mut parts = text.split_str("tmpxft_");
    let mut stable = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        let numbered = part
            .split_once_str("_00000000-")
            .filter(|(pid, _)| pid.iter().all(u8::is_ascii_hexdigit));
        match numbered.and_then(|(_, numbered)| Some((numbered, numbered.split_once_str("_")?.1))) {
            Some((_, name)) if name.starts_with(STAND_IN_PREFIX.as_bytes()) => stable.extend(name),
            Some((numbered, _)) => stable.extend(numbered),
            None => stable.extend([b"tmpxft_", part].concat()),
        }
    }
    stable
}

/// nvcc's `#$` lines as they would be had it been called through the view, with the flag variables set.
///
/// Build tools take `TOP/bin/nvcc` and `TOP/lib64` from these lines, and must find cudrive and a
/// runtime that links.
pub fn as_seen_through_view(text: &[u8], view_root: &Path, env: &Environment) -> Vec<u8> {
    let mut shown = Vec::new();
    for name in CommandLine::FLAG_VARIABLES {
        if let Some(value) = env.var(name) {
            shown.extend(
                [
                    LINE_PREFIX,
                    name.as_bytes(),
                    b"=\"",
                    value.as_bytes(),
                    b"\"\n",
                ]
                .concat(),
            );
        }
    }
    let top = [
        LINE_PREFIX,
        b"TOP=",
        view_root.as_os_str().as_bytes(),
        b"\n",
    ]
    .concat();
    for line in text.lines_with_terminator() {
        shown.extend(match DryRunLine::of(line) {
            DryRunLine::Variable(name, _) if name == "TOP" => top.as_slice(),
            _ => line,
        });
    }
    shown
}
