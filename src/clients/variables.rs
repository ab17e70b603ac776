//! The variables that lead a build to a view.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::defaults;
use crate::config::{Environment, Pin};
use crate::error::{Error, Result};
use crate::provision::View;
use crate::toolchain::{Machine, Toolchain};

/// Changes to the environment: each name with its new value, or with `None` to unset it.
pub type Variables = Vec<(&'static str, Option<OsString>)>;

/// Where a shell looks for programs when `PATH` is not set.
const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// The variables that make a build use `view`.
pub fn variables(machine: &Machine, toolchain: &Toolchain, view: &View) -> Result<Variables> {
    let leading = leading_to(view, machine.env)?.into_iter();
    let gpus = toolchain.named_gpus(machine)?;
    Ok((leading.map(|(name, value)| (name, Some(value))))
        .chain(defaults::changes(machine, view, &gpus))
        .collect())
}

/// The variables that say where the toolkit is. These replace what was there.
fn leading_to(view: &View, env: &Environment) -> Result<Vec<(&'static str, OsString)>> {
    let root = || view.root.clone().into_os_string();
    let path = env.var("PATH").unwrap_or(DEFAULT_PATH.as_ref());
    let dirs = |name| env.var(name).into_iter().flat_map(std::env::split_paths);
    let mut variables = vec![
        ("CUDA_HOME", root()),
        ("CUDA_PATH", root()),
        ("CUDAToolkit_ROOT", root()),
        ("CUDACXX", view.bin().join("nvcc").into()),
        (
            "PATH",
            in_front(view, view.bin(), std::env::split_paths(path))?,
        ),
        // LD_LIBRARY_PATH would beat the directories that a program names for itself, and so hide a
        // wheel's newer library. With this one the linker writes the view into what it builds.
        (
            "LD_RUN_PATH",
            in_front(view, view.lib(), dirs("LD_RUN_PATH"))?,
        ),
        // For `-lcuda` in a link that ignores LDFLAGS. The loader never reads this one.
        (
            "LIBRARY_PATH",
            in_front(view, view.stubs(), dirs("LIBRARY_PATH"))?,
        ),
    ];
    variables.extend(linker_flags(view, env).map(|flags| ("LDFLAGS", flags)));
    // Few builds set these. Left as they are, Meson would warn of the first, and a plain `cudrive`
    // would follow the second to another toolkit than the view's.
    let stale = ["CUDA_ROOT", "CUDRIVE_TOOLKIT"]
        .into_iter()
        .filter(|name| env.var(name).is_some());
    variables.extend(stale.map(|name| (name, root())));
    Ok(variables)
}

/// `LDFLAGS` with the view's directories, in spellings that nvcc, gcc and clang all take. Builds
/// disagree on how to quote in it, so a path that needs quotes is left out.
///
/// The run path is for links that have one of their own, as CMake's do: the linker then ignores
/// `LD_RUN_PATH`. The stubs serve `-lcuda`, and a link against a library that needs the driver.
/// CMake takes a directory in `LDFLAGS` for the system's, and so keeps the stubs out of run paths.
fn linker_flags(view: &View, env: &Environment) -> Option<OsString> {
    let added = [
        ("-Xlinker -rpath=", view.lib()),
        ("-L", view.stubs()),
        ("-Xlinker -rpath-link=", view.stubs_by_soname()),
    ];
    let old = env.var("LDFLAGS").unwrap_or_default().as_bytes();
    let mut flags = (added.iter()).fold(old.to_vec(), |flags, (flag, _)| {
        without_views(&flags, flag.as_bytes(), view)
    });
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+@".contains(byte);
    for (flag, dir) in &added {
        let dir = dir.as_os_str().as_bytes();
        if dir.iter().all(is_plain) {
            flags = [flags.trim_ascii_end(), b" ", flag.as_bytes(), dir].concat();
        }
    }
    (flags != old).then(|| OsStr::from_bytes(flags.trim_ascii()).to_owned())
}

/// `flags`, less each `flag` whose directory is of a view.
fn without_views(flags: &[u8], flag: &[u8], view: &View) -> Vec<u8> {
    let mut pieces = flags.split_str(flag);
    let mut kept = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let (dir, rest) = piece.split_once_str(" ").unwrap_or((piece, b""));
        let dir = Path::new(OsStr::from_bytes(dir));
        // A `-L` for the libraries themselves is the user's own.
        let is_ours = flag != b"-L" || is_stubs(dir, view);
        match is_ours && is_of_a_view(dir, view) {
            true => kept.extend(rest),
            false => kept.extend([flag, piece].concat()),
        }
    }
    kept
}

/// Whether `dir` lies in a view: in one beside `known`, or in one that is still there.
fn is_of_a_view(dir: &Path, known: &View) -> bool {
    let is_view =
        |above: &Path| above.parent() == known.root.parent() || above.join(Pin::FILE).is_file();
    dir.is_absolute() && dir.ancestors().skip(1).any(is_view)
}

fn is_stubs(dir: &Path, view: &View) -> bool {
    dir.file_name() == view.stubs().file_name()
}

/// A search path with `first` in front, and without the directories of any other view. Stubs
/// replace only stubs: a view's libraries are on the linker's path because the user put them there.
fn in_front(view: &View, first: PathBuf, rest: impl Iterator<Item = PathBuf>) -> Result<OsString> {
    let is_replaced = |dir: &Path| !is_stubs(&first, view) || is_stubs(dir, view);
    let rest = rest.filter(|dir| !(is_replaced(dir) && is_of_a_view(dir, view)));
    std::env::join_paths(std::iter::once(first.clone()).chain(rest)).map_err(|_| {
        Error::new(format!(
            "{} has a colon in its name, so no search path can hold it",
            first.display()
        ))
        .fix("set XDG_DATA_HOME to a directory without one")
    })
}
