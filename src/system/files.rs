//! Reading a machine's files, where anything unreadable counts as absent.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;

/// No version file, profile or leading part of a header that matters is longer.
const TEXT_LIMIT: u64 = 64 << 10;

/// The last component, or nothing if it is not text.
pub fn name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

/// A program as named from `dir`. A bare name stays as it is, to be looked up on `PATH`.
pub fn program_from(dir: &Path, program: &Path) -> PathBuf {
    match program.components().nth(1) {
        Some(_) => dir.join(program),
        None => program.to_owned(),
    }
}

/// The path with each `..` worked out by its spelling. Links stay, as they do in a build's commands.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain
}

/// The entries of `dir` whose names pass `wanted`, sorted.
pub fn children_where(dir: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let mut children: Vec<PathBuf> = std::fs::read_dir(dir)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_name().to_str().is_some_and(&wanted))
        .map(|entry| entry.path())
        .collect();
    children.sort();
    children
}

/// Opens a regular file only: opening a pipe would wait for ever.
pub fn open(path: &Path) -> Option<File> {
    path.is_file().then(|| File::open(path).ok())?
}

/// The start of a text file, without a byte-order mark.
pub fn text(path: &Path) -> Option<String> {
    let mut bytes = Vec::with_capacity(16 << 10);
    open(path)?.take(TEXT_LIMIT).read_to_end(&mut bytes).ok()?;
    Some(
        bytes
            .to_str_lossy()
            .trim_start_matches('\u{feff}')
            .to_owned(),
    )
}
