//! A source's leading run of `#include <...>`, and how much of it may be precompiled.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::guard;
use crate::cache::files::{Files, to_path};
use crate::cache::scan::comment_length;

/// With less text than this, loading one more file costs about what parsing would.
const WORTH_PRECOMPILING: u64 = 300 * 1024;

/// Skips white space and comments. A spliced comment is left for the compiler to make sense of.
fn skip_space(mut text: &[u8]) -> &[u8] {
    loop {
        text = text.trim_ascii_start();
        match comment_length(text) {
            Some(length) if !text[..length].trim_ascii_end().ends_with(b"\\") => {
                text = &text[length..]
            }
            _ => return text,
        }
    }
}

/// The names of the `#include <...>` lines that nothing but comments comes before.
pub fn includes(source: &[u8]) -> Vec<PathBuf> {
    let mut text = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    let next = || {
        let directive = skip_space(text).strip_prefix(b"#")?.trim_ascii_start();
        let (name, rest) = directive
            .strip_prefix(b"include")?
            .trim_ascii_start()
            .strip_prefix(b"<")?
            .split_once_str(">")?;
        text = rest;
        (!name.contains(&b'\n')).then(|| to_path(name))
    };
    std::iter::from_fn(next).collect()
}

/// Where names lead. The order of the search is not known, so every file of a name counts.
pub struct Headers<'a> {
    pub files: &'a Files,
    pub search_path: &'a [PathBuf],
    /// The directories of the project, whose headers change too often to be precompiled.
    pub own_dirs: Vec<PathBuf>,
}

impl Headers<'_> {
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

    /// The part of a leading run that is the system's or the toolkit's, less what has been `read`.
    pub fn eligible(&self, run: Vec<PathBuf>, read: &HashSet<&Path>) -> Vec<PathBuf> {
        let mut eligible = Vec::new();
        for name in run {
            let candidates = self.candidates(&name);
            let is_own = candidates
                .iter()
                .any(|(dir, _)| dir.is_relative() || self.own_dirs.iter().any(|own| own == dir));
            let is_guarded = |(_, path): &(_, PathBuf)| {
                std::fs::read(path).is_ok_and(|text| guard::is_guarded(&text))
            };
            if candidates.is_empty()
                || is_own
                || name.is_absolute()
                || !(guard::is_standard(&name) || candidates.iter().all(is_guarded))
            {
                break;
            }
            if candidates
                .iter()
                .all(|(_, path)| read.contains(path.as_path()))
            {
                continue;
            }

            eligible.push(name);
        }
        eligible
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
        ] {
            assert_eq!(
                includes(source.as_bytes()),
                expected.iter().map(PathBuf::from).collect::<Vec<_>>(),
                "{source}"
            );
        }
    }
}
