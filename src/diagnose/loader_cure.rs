//! The commands that make the dynamic loader take another copy of a library.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::text::joined;
use crate::text::shell::pasteable;
use crate::toolchain::{FoundLibrary, Loader, Route};

/// One line for a shell, which takes `hiders` out of the loader's variables and puts `first`, if
/// given, at the front of `LD_LIBRARY_PATH`. `None` where no variable helps.
pub fn shell_line(
    loader: &Loader,
    hiders: &[&FoundLibrary],
    first: Option<&Path>,
) -> Option<String> {
    let has = |route: Route| hiders.iter().any(|hider| hider.route == route);
    if has(Route::PreloadFile) {
        return None;
    }
    let mut preload = loader.preload.clone();
    preload.retain(|entry| !has(Route::Preload(entry.clone())));
    let mut path = loader.library_path.clone();
    path.retain(|entry| !has(Route::LibraryPath(entry.clone())));
    path.splice(..0, first.map(OsString::from));
    let commands = [
        (preload != loader.preload).then(|| assignment("LD_PRELOAD", &preload)),
        (path != loader.library_path).then(|| assignment("LD_LIBRARY_PATH", &path)),
    ];
    Some(joined(commands.into_iter().flatten(), "; ")).filter(|line| !line.is_empty())
}

/// How root gets `hider` out of every program's way, where the system itself puts it there.
pub fn for_the_system(hider: &FoundLibrary) -> Option<String> {
    let (what, file) = match &hider.route {
        Route::Preload(_) | Route::LibraryPath(_) => return None,
        Route::PreloadFile => {
            let (path, file) = (pasteable(&hider.path), &hider.route);
            return Some(format!("take {path} out of {file}, as root"));
        }
        Route::Cache(Some(file)) => (hider.path.parent()?, file),
        Route::Cache(None) | Route::DefaultDirectory => return Some(move_away(hider)),
    };
    // A directory of the distribution's holds every other library too.
    if !["compat", "stubs"].iter().any(|it| what.ends_with(it)) {
        return Some(move_away(hider));
    }
    let (what, file) = (pasteable(what), pasteable(file));
    Some(format!(
        "take {what} out of {file} and run `ldconfig`, as root"
    ))
}

fn move_away(hider: &FoundLibrary) -> String {
    let file = pasteable(&hider.real_path);
    format!("uninstall {file} and run `ldconfig`, as root")
}

fn assignment(variable: &str, entries: &[OsString]) -> String {
    match entries.join(OsStr::new(":")) {
        list if list.is_empty() => format!("unset {variable}"),
        list => format!("export {variable}={}", pasteable(list)),
    }
}
