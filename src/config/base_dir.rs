//! The base directory, from which the paths in a compile's output count.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::system::files::without_dots;
use crate::text::starts_with_any;

/// The entries that mark the top of a repository.
const REPOSITORY_MARKS: [&str; 3] = [".git", ".hg", ".jj"];
/// How pip names a temporary directory that holds one project.
const PIP_PROJECT: &str = "pip-req-build-";
/// How pip and Python's `build` name a temporary directory with a directory for each project in it.
const PIP_PARENTS: [&str; 4] = [
    "pip-install-",
    "pip-wheel-",
    "pip-download-",
    "build-via-sdist-",
];

/// A value of `--base-dir`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BaseDir {
    /// Each source's repository, or pip's build directory.
    Auto,
    /// An absolute path with no `.` or `..` in it.
    Fixed(PathBuf),
}

impl BaseDir {
    /// Reads a value. A relative path counts from `from`.
    pub(super) fn parse(value: &Path, from: &Path) -> Result<Self> {
        if value.as_os_str().eq_ignore_ascii_case("auto") {
            return Ok(Self::Auto);
        }
        let dir = without_dots(&from.join(value));
        let problem = match () {
            () if !dir.is_dir() => "is not a directory",
            () if dir.parent().is_none() => "would cover the system's headers too",
            () if !can_be_mapped(&dir) => "has `=` in its path, which compilers cannot map",
            () => return Ok(Self::Fixed(dir)),
        };
        let cause = format!("the base directory {} {problem}", dir.display());
        Err(Error::new(cause).fix("name the top of the project, or `auto`"))
    }

    /// The base directory of the source at the absolute path `source`, if it has one.
    pub fn of(&self, source: &Path) -> Option<PathBuf> {
        match self {
            Self::Fixed(dir) => Some(link_to(dir, source).unwrap_or_else(|| dir.clone())),
            Self::Auto => (without_dots(source).ancestors().skip(1))
                .find(|dir| is_repository(dir) || is_built_by_pip(dir))
                .filter(|dir| dir.parent().is_some() && can_be_mapped(dir))
                .map(Path::to_owned),
        }
    }

    /// The directory that a user would choose for `source`: that of `auto`, or else the lowest one
    /// that holds both the source and `cwd`.
    pub fn likely(source: &Path, cwd: &Path) -> Option<PathBuf> {
        let source = without_dots(&cwd.join(source));
        let common = || cwd.ancestors().find(|dir| source.starts_with(dir));
        let below_root = |dir: &&Path| dir.parent().is_some() && can_be_mapped(dir);
        (Self::Auto.of(&source)).or_else(|| common().filter(below_root).map(Path::to_owned))
    }
}

/// The name for `dir` in the path of a source that reaches it only through a symbolic link.
///
/// Prefix maps go by spelling. CMake spells paths as the shell's `$PWD` does, whereas a setting of `.`
/// counts from the real directory.
fn link_to(dir: &Path, source: &Path) -> Option<PathBuf> {
    let source = Some(without_dots(source)).filter(|source| !source.starts_with(dir))?;
    (source.ancestors().skip(1))
        .find(|above| above.canonicalize().is_ok_and(|real| real == dir) && can_be_mapped(above))
        .map(Path::to_owned)
}

/// Whether a prefix map can name the directory. gcc splits one at its last `=`, and clang at its first.
fn can_be_mapped(dir: &Path) -> bool {
    !dir.as_os_str().as_bytes().contains(&b'=')
}

fn is_repository(dir: &Path) -> bool {
    (REPOSITORY_MARKS.iter()).any(|mark| dir.join(mark).exists())
}

fn is_built_by_pip(dir: &Path) -> bool {
    let begins = |name: Option<&OsStr>, starts| name.is_some_and(|it| starts_with_any(it, starts));
    begins(dir.file_name(), &[PIP_PROJECT])
        || begins(dir.parent().and_then(Path::file_name), &PIP_PARENTS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auto_takes_the_nearest_repository_or_directory_of_pip() {
        let top = tempfile::tempdir().unwrap();
        fs_err::create_dir_all(top.path().join("repo/.git")).unwrap();
        fs_err::create_dir_all(top.path().join("repo/worktree")).unwrap();
        fs_err::write(top.path().join("repo/worktree/.git"), "gitdir: ..").unwrap();
        for (source, base) in [
            ("repo/build/../src/k.cu", "repo"),
            ("repo/worktree/k.cu", "repo/worktree"),
            ("repo/pip-req-build-x1/src/k.cu", "repo/pip-req-build-x1"),
            ("pip-install-x1/ext_9f/src/k.cu", "pip-install-x1/ext_9f"),
        ] {
            let found = BaseDir::Auto.of(&top.path().join(source));
            assert_eq!(found, Some(top.path().join(base)), "{source}");
        }
    }
}
