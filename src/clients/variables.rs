//! The variables that lead a build to a view.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::config::{Environment, Pin};
use crate::error::{Error, Result};
use crate::provision::View;

/// Environment variables to set, as names and values.
pub type Variables = Vec<(&'static str, OsString)>;

/// Where a shell looks for programs when `PATH` is not set.
const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// The variables that make a build use `view`.
pub fn variables(view: &View, env: &Environment) -> Result<Variables> {
    let root = || view.root.clone().into_os_string();
    let path = env.var("PATH").unwrap_or(DEFAULT_PATH.as_ref());
    // LD_LIBRARY_PATH would beat the directories that a program names for itself, and so hide a
    // wheel's newer library. With this one the linker writes the view into what it builds.
    let run_path = env
        .var("LD_RUN_PATH")
        .into_iter()
        .flat_map(std::env::split_paths);
    let mut variables = vec![
        ("CUDA_HOME", root()),
        ("CUDA_PATH", root()),
        ("CUDAToolkit_ROOT", root()),
        ("CUDACXX", view.bin().join("nvcc").into()),
        ("PATH", in_front(view.bin(), std::env::split_paths(path))?),
        ("LD_RUN_PATH", in_front(view.lib(), run_path)?),
    ];
    variables.extend(linker_flags(&view.lib(), env).map(|flags| ("LDFLAGS", flags)));
    // Few builds set these. Left as they are, Meson would warn of the first, and a plain `cudrive`
    // would follow the second to another toolkit than the view's.
    let stale = ["CUDA_ROOT", "CUDRIVE_TOOLKIT"]
        .into_iter()
        .filter(|name| env.var(name).is_some());
    variables.extend(stale.map(|name| (name, root())));
    Ok(variables)
}

/// `LDFLAGS` with a run path to `lib`, for links that have one of their own, as CMake's do: the
/// linker then ignores `LD_RUN_PATH`. nvcc, gcc and clang all take this spelling. Builds disagree
/// on how to quote in it, so a path that needs quotes is left out.
fn linker_flags(lib: &Path, env: &Environment) -> Option<OsString> {
    const FLAG: &[u8] = b"-Xlinker -rpath=";
    let old = env.var("LDFLAGS").unwrap_or_default().as_bytes();
    let mut pieces = old.split_str(FLAG);
    let mut flags = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let (dir, rest) = piece.split_once_str(" ").unwrap_or((piece, b""));
        match is_of_a_view(OsStr::from_bytes(dir).as_ref(), lib) {
            true => flags.extend(rest),
            false => flags.extend([FLAG, piece].concat()),
        }
    }
    let lib = lib.as_os_str().as_bytes();
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+@".contains(byte);
    if lib.iter().all(is_plain) {
        flags = [flags.trim_ascii_end(), b" ", FLAG, lib].concat();
    }
    (flags != old).then(|| OsStr::from_bytes(flags.trim_ascii()).to_owned())
}

/// Whether `dir` lies directly in a view. `known` does.
fn is_of_a_view(dir: &Path, known: &Path) -> bool {
    dir.is_absolute()
        && (dir.ancestors().nth(2) == known.ancestors().nth(2)
            || dir.with_file_name(Pin::FILE).is_file())
}

/// A search path with `first` in front, and without the directories of any other view.
fn in_front(first: PathBuf, rest: impl Iterator<Item = PathBuf>) -> Result<OsString> {
    let rest = rest.filter(|dir| !is_of_a_view(dir, &first));
    std::env::join_paths(std::iter::once(first.clone()).chain(rest)).map_err(|_| {
        Error::new(format!(
            "{} has a colon in its name, so no search path can hold it",
            first.display()
        ))
        .fix("set XDG_DATA_HOME to a directory without one")
    })
}
