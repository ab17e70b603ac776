//! The names of precompiled headers, as the user's compile would spell them.
//!
//! clang makes a header's name absolute and drops its `.` parts when it precompiles it. Names reach
//! messages, debug information and `std::source_location`, so they are changed back. Layers are built
//! with [`HERE`] as the working directory's name. That marks every name that was relative, and lets
//! a layer serve in any directory that has the same headers.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::inputs::to_path;
use crate::plan::STEADY_CWD;

/// A name of the working directory.
pub const HERE: &str = STEADY_CWD;
/// What a layer's text puts before a relative name. No name that clang has tidied begins like this.
pub const FROM_HERE: &str = "/proc/self/cwd//";

/// The first clang that spells a directory as it was asked for. Older ones use the name under which they
/// first met it, which a layer changes.
pub const FIRST_TO_KEEP_SPELLINGS: u64 = 17;

/// A header whose name in a layer is not the one under which it was included.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Renamed {
    pub stored: OsString,
    pub spelt: OsString,
}

impl Renamed {
    /// `None` if clang keeps the name.
    pub fn of(spelt: &Path) -> Option<Self> {
        let start = if spelt.is_relative() { HERE } else { "" };
        let mut stored = start.as_bytes().to_vec();
        let spelt = spelt.as_os_str();
        for part in spelt
            .as_bytes()
            .split_str("/")
            .filter(|part| !matches!(*part, [] | b"."))
        {
            stored.push(b'/');
            stored.extend(part);
        }
        (stored != spelt.as_bytes()).then(|| Self {
            stored: OsString::from_vec(stored),
            spelt: spelt.to_owned(),
        })
    }
}

/// The name that the user's compile gives to a header which was found as `name` while a layer was built.
pub fn as_spelt(name: &[u8]) -> PathBuf {
    to_path(name.strip_prefix(FROM_HERE.as_bytes()).unwrap_or(name))
}

/// A name as clang lists it in a Make rule, which is without a leading `./`.
pub fn as_listed(name: &Path) -> PathBuf {
    let mut name = name.as_os_str().as_bytes();
    while let Some(rest) = name.strip_prefix(b"./") {
        name = rest.trim_start_with(|c| c == '/');
    }
    to_path(name)
}

/// The name under which clang finds `name` beside the file `includer`.
pub fn beside(includer: &Path, name: &Path) -> PathBuf {
    let dir = match includer.as_os_str().as_bytes().rsplit_once_str("/") {
        Some((dir, _)) => dir.trim_end_with(|c| c == '/'),
        None => b".",
    };
    to_path(&[dir, b"/", name.as_os_str().as_bytes()].concat())
}

/// What a pass's own flags do to the names of files.
pub struct NameFlags {
    /// The beginnings of names that its prefix maps replace.
    mapped: Vec<Vec<u8>>,
    /// Whether a flag decides already if `__FILE__` is tidied.
    decides_tidying: bool,
    /// Whether names reach the output past any map, as under a sanitizer.
    ignores_maps: bool,
}

impl NameFlags {
    pub fn of<'a>(words: impl Iterator<Item = &'a [u8]> + Clone, ignores_maps: bool) -> Self {
        const TIDYING: [&str; 4] = [
            "-ffile-prefix-map=",
            "-fmacro-prefix-map=",
            "-ffile-reproducible",
            "-fno-file-reproducible",
        ];
        let mapped = |word: &[u8]| {
            Some(
                word.split_once_str("-prefix-map=")?
                    .1
                    .split_str("=")
                    .next()?
                    .to_vec(),
            )
        };
        Self {
            mapped: words.clone().filter_map(mapped).collect(),
            decides_tidying: words
                .into_iter()
                .any(|word| TIDYING.iter().any(|flag| word.starts_with_str(flag))),
            ignores_maps,
        }
    }

    /// Whether [`Self::restoring`] gives the header its name back. Only one map applies to a name, so
    /// none of the pass's own may be meant for it.
    pub fn can_restore(&self, name: &Renamed, clang: u64) -> bool {
        let spelt = name.spelt.as_bytes();
        let is_mapped = self.mapped.iter().any(|start| spelt.starts_with(start));
        clang >= FIRST_TO_KEEP_SPELLINGS
            && !self.ignores_maps
            && !is_mapped
            && !spelt.contains(&b'=')
    }

    /// The flags with which clang writes the spelt names into its output.
    pub fn restoring<'a>(&self, names: impl Iterator<Item = &'a Renamed>) -> Vec<OsString> {
        let mut pairs = Vec::from_iter(names.map(|name| [&*name.stored, &*name.spelt]));
        if pairs.is_empty() {
            return Vec::new();
        }
        pairs.push([FROM_HERE.as_ref(), "".as_ref()]);
        // Where one name begins with another, the later map applies.
        pairs.sort_unstable();
        let map = |[from, to]: [&OsStr; 2]| {
            OsString::from_iter(["-ffile-prefix-map=".as_ref(), from, "=".as_ref(), to])
        };
        // A map also has clang drop the `.` parts of `__FILE__`, unless it is told not to.
        let keeps_dots = !self.decides_tidying;
        pairs
            .into_iter()
            .map(map)
            .chain(keeps_dots.then(|| "-fno-file-reproducible".into()))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_and_untidy_names_are_renamed() {
        let stored = |name: &str| Renamed::of(name.as_ref()).map(|name| name.stored);
        assert_eq!(stored("/usr/../a.h"), None);
        assert_eq!(stored("/src/.//a.h").unwrap(), "/src/a.h");
        assert_eq!(stored("./../a.h").unwrap(), "/proc/self/cwd/../a.h");
    }

    #[test]
    fn a_quoted_name_keeps_the_spelling_of_its_includers_directory() {
        for (includer, name) in [
            ("k.cu", "./a.h"),
            ("src/.//k.cu", "src/./a.h"),
            ("/k.cu", "/a.h"),
        ] {
            assert_eq!(beside(includer.as_ref(), "a.h".as_ref()).as_os_str(), name);
        }
    }
}
