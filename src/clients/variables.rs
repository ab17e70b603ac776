//! The variables that lead a build to a view.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::config::{Environment, Pin};
use crate::error::{Error, Result};
use crate::provision::View;

pub type Variables = Vec<(&'static str, OsString)>;

/// Where a shell looks for programs when `PATH` is not set.
const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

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
    // Few builds set these. Left as they are, Meson would warn of the first, and a plain `cudrive`
    // would follow the second to another toolkit than the view's.
    let stale = ["CUDA_ROOT", "CUDRIVE_TOOLKIT"]
        .into_iter()
        .filter(|name| env.var(name).is_some());
    variables.extend(stale.map(|name| (name, root())));
    Ok(variables)
}

/// A search path with `first` in front, and without the directories of any other view.
fn in_front(first: PathBuf, rest: impl Iterator<Item = PathBuf>) -> Result<OsString> {
    let views = first.ancestors().nth(2);
    let is_of_a_view = |dir: &Path| {
        dir.is_absolute()
            && (dir.ancestors().nth(2) == views || dir.with_file_name(Pin::FILE).is_file())
    };
    let rest = rest.filter(|dir| !is_of_a_view(dir));
    std::env::join_paths(std::iter::once(first.clone()).chain(rest)).map_err(|_| {
        Error::new(format!(
            "{} has a colon in its name, so no search path can hold it",
            first.display()
        ))
        .fix("set XDG_DATA_HOME to a directory without one")
    })
}
