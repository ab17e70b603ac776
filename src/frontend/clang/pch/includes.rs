//! A source's leading run of `#include <...>`, and how much of it may be precompiled.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::inputs::scan::comment_length;
use crate::inputs::{Files, to_path};
use crate::system::Stamp;

/// The least text that is precompiled. With less, loading one more file costs about what parsing would.
const WORTH_PRECOMPILING: u64 = 300 * 1024;

/// How much of a source is searched for leading includes.
const SEARCHED_BYTES: u64 = 64 * 1024;

/// The `#include <...>` lines of a source that nothing but comments comes before.
#[derive(PartialEq, Eq)]
pub struct LeadingIncludes {
    /// Each name, and where its line ends.
    includes: Vec<(PathBuf, usize)>,
    stamp: Stamp,
}

impl LeadingIncludes {
    pub fn read(source: &Path) -> Option<Self> {
        let file = std::fs::File::open(source).ok()?;
        let stamp = Stamp::of(&file.metadata().ok()?);
        let mut text = Vec::new();
        file.take(SEARCHED_BYTES).read_to_end(&mut text).ok()?;
        let includes = includes(&text);
        Some(Self { includes, stamp })
    }

    pub fn names(&self) -> impl Iterator<Item = &PathBuf> {
        self.includes.iter().map(|(name, _)| name)
    }

    /// The bytes up to the end of the first `count` includes.
    pub fn length_of(&self, count: usize) -> usize {
        self.includes[..count].last().map_or(0, |&(_, end)| end)
    }
}

/// What follows the comment that `text` starts with. `None` if clang could warn about it or splice it.
fn after_comment(text: &[u8]) -> Option<&[u8]> {
    let (comment, rest) = text.split_at(comment_length(text)?);
    let inside = comment[2..].trim_ascii_end();
    let is_odd = ["/*", "??", "\0"]
        .iter()
        .any(|odd| inside.contains_str(odd))
        || inside.contains(&b'\r') && inside.replace("\r\n", "").contains(&b'\r')
        || inside
            .lines()
            .any(|line| line.trim_ascii_end().ends_with(b"\\"))
        || !inside.is_utf8();
    (!is_odd).then_some(rest)
}

fn skip_blanks(text: &[u8]) -> &[u8] {
    text.trim_start_with(|c| c == ' ' || c == '\t')
}

fn includes(source: &[u8]) -> Vec<(PathBuf, usize)> {
    let mut text = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    let next = || {
        while let Some(rest) = after_comment(text.trim_ascii_start()) {
            text = rest;
        }
        let directive = skip_blanks(text.trim_ascii_start().strip_prefix(b"#")?);
        let (name, mut rest) = skip_blanks(directive.strip_prefix(b"include")?)
            .strip_prefix(b"<")?
            .split_once_str(">")?;
        while let Some(after) = after_comment(skip_blanks(rest)) {
            rest = after;
        }
        let end = skip_blanks(rest);
        text = end.strip_prefix(b"\n").or(end.strip_prefix(b"\r\n"))?;
        (!name.contains(&b'\n')).then(|| (to_path(name), source.len() - text.len()))
    };
    std::iter::from_fn(next).collect()
}

/// The places where included names can lead. The order of the search is not known, so every file of a name counts.
pub struct HeaderPlaces<'a> {
    pub files: &'a Files,
    pub search_path: &'a [PathBuf],
    /// The directories of the project, whose headers change too often to be precompiled.
    pub own_dirs: Vec<PathBuf>,
}

impl HeaderPlaces<'_> {
    /// Each file that `name` may stand for, with its directory.
    fn candidates(&self, name: &Path) -> Vec<(&Path, PathBuf)> {
        let places = self
            .search_path
            .iter()
            .map(|dir| (dir.as_path(), dir.join(name)));
        let exists = |path: &Path| {
            self.files
                .first_status(path.as_os_str())
                .is_some_and(|status| status.kind.is_file())
        };
        places.filter(|(_, path)| exists(path)).collect()
    }

    /// Whether the name can only stand for a header of the system or the toolkit.
    pub fn is_stable(&self, name: &Path) -> bool {
        let candidates = self.candidates(name);
        let is_own = |dir: &Path| dir.is_relative() || self.own_dirs.iter().any(|own| own == dir);
        name.is_relative()
            && !candidates.is_empty()
            && !candidates.iter().any(|(dir, _)| is_own(dir))
    }

    /// Whether `names` bring in enough text beyond what has been `read`. Conditions are ignored.
    pub fn are_heavy(&self, names: &[PathBuf], read: &HashSet<&Path>) -> bool {
        let mut waiting = names.to_vec();
        let mut seen = HashSet::new();
        let mut weight = 0;
        while let Some(name) = waiting.pop().filter(|_| weight < WORTH_PRECOMPILING) {
            for (_, path) in self.candidates(&name) {
                let is_new = !read.contains(path.as_path()) && seen.insert(path.clone());
                let Some(status) = self.files.first_status(path.as_os_str()).filter(|_| is_new)
                else {
                    continue;
                };
                weight += status.stamp.size;
                let scan = self.files.scan(&path, status.stamp).unwrap_or_default();
                for included in scan
                    .names
                    .iter()
                    .map(|name| Path::new(OsStr::from_bytes(name)))
                {
                    waiting.extend([included.to_owned(), name.with_file_name(included)]);
                }
            }
        }
        weight >= WORTH_PRECOMPILING
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_run_ends_at_anything_that_could_change_a_header() {
        for (source, expected) in [
            (
                "\u{feff}/* a\r\n*/ #include <a>\r\n// b\r\n # include<b/c.h> // c\r\nint i;\n#include <d>",
                &["a", "b/c.h"][..],
            ),
            ("#include <a>\n#define X\n#include <b>", &["a"]),
            ("#include <a>\n#include \"b\"\n#include <c>", &["a"]),
            ("#if 1\n#include <a>\n#endif", &[]),
            ("// spliced \\\n#include <a>", &[]),
            ("/* #include <a>", &[]),
            ("/* /* warns */\n#include <a>\n", &[]),
            ("#include <a>\n#include <b> junk\n", &["a"]),
        ] {
            let (names, ends): (Vec<_>, Vec<_>) = includes(source.as_bytes()).into_iter().unzip();
            assert_eq!(
                names,
                expected.iter().map(PathBuf::from).collect::<Vec<_>>(),
                "{source}"
            );
            assert!(
                ends.iter().all(|&end| source[..end].ends_with('\n')),
                "{source}"
            );
        }
    }
}
