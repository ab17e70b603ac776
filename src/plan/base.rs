//! A step's base directory, and the names that files have under it.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use serde::Serialize;

use crate::text::os_text;

/// A name for the working directory that is the same everywhere. Tools take their directory from
/// `PWD` where that leads to the right place, so this is what they record.
pub const STEADY_CWD: &str = "/proc/self/cwd";

/// The directory from which the paths in a step's output count.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Base {
    #[serde(serialize_with = "os_text")]
    pub dir: PathBuf,
    /// Whether cudafe++ and cicc get this unit's text with [relative names](Self::relative_name).
    pub renames_sources: bool,
}

impl Base {
    pub fn new(dir: PathBuf) -> Self {
        Self {
            dir,
            renames_sources: false,
        }
    }

    /// The rest of a path that is spelt from the base directory, as a prefix map leaves it.
    pub fn below<'a>(&self, path: &'a [u8]) -> Option<&'a [u8]> {
        let rest = path.strip_prefix(self.dir.as_os_str().as_bytes())?;
        rest.strip_prefix(b"/")
    }

    /// The name under which cudafe++ and cicc know a file, if it is not the real one. A name that is
    /// relative already gains `./`, so that [`Self::real_name`] can tell the two apart.
    pub fn relative_name(&self, real: &[u8]) -> Option<Vec<u8>> {
        match (self.below(real), real) {
            (Some([b'/' | b'<', ..] | [b'.', b'/', ..]), _) => None,
            (Some(rest), _) => Some(rest.to_vec()),
            (None, [b'/' | b'<', ..]) => None,
            (None, _) => Some([b"./", real].concat()),
        }
    }

    /// The reverse of [`Self::relative_name`]. The stub, which the tools name themselves, has no other.
    pub fn real_name(&self, relative: &[u8]) -> Option<Vec<u8>> {
        match relative {
            [b'/' | b'<', ..] | [] => None,
            [b'.', b'/', real @ ..] => Some(real.to_vec()),
            _ if relative.ends_with(b".cudafe1.stub.c") => None,
            _ => Some([self.dir.as_os_str().as_bytes(), b"/", relative].concat()),
        }
    }
}

#[test]
fn every_name_comes_back() {
    let base = Base::new("/a".into());
    for real in [
        "/a/k.cu",
        "/ab/k.cu",
        "k.cu",
        "./k.cu",
        "/a/./k",
        "/a//k",
        "<built-in>",
    ] {
        let relative = base.relative_name(real.as_bytes()).unwrap_or(real.into());
        assert_eq!(
            base.real_name(&relative).unwrap_or(relative),
            real.as_bytes()
        );
    }
    assert_eq!(base.relative_name(b"/a/src/k.cu").unwrap(), b"src/k.cu");
}
