//! Rebuilds a recorded directory tree from its listing.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::support::Sandbox;

/// Makes the entries of `listing` under `root`, and returns their paths.
///
/// A `fetched` entry is a directory that came from NVIDIA's wheels. It is copied from `wheels`.
pub fn rebuild(sandbox: &Sandbox, listing: &str, root: &Path, wheels: &Path) -> Vec<PathBuf> {
    let mut lines = listing.lines().peekable();
    let mut entries = Vec::new();
    while let Some(line) = lines.next() {
        let (kind, rest) = line.split_once(' ').unwrap();
        let (name, target) = rest.split_once(" -> ").unwrap_or((rest, ""));
        let mut path = root.join(name);
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        match kind {
            "link" => fs_err::os::unix::fs::symlink(target, &path).unwrap(),
            "fetched" => {
                let original = of_same_package(wheels, &path);
                path.set_file_name(original.file_name().unwrap());
                sandbox.copy(original, &path);
            }
            "file" | "script" => {
                let mut text = String::new();
                while let Some(line) = lines.next_if(|line| line.starts_with('|')) {
                    text.extend([&line[1..], "\n"]);
                }
                if lines.next_if_eq(&"no-newline").is_some() {
                    text.pop();
                }
                // A child writes the file, for the reason that `Sandbox::script` gives.
                sandbox.command("tee", "").arg(&path).stdin(text).ok();
                let mode = if kind == "script" { 0o755 } else { 0o644 };
                fs_err::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
            }
            _ => panic!("a listing cannot hold `{line}`"),
        }
        entries.push(path);
    }
    entries
}

/// The entry of `wheels` that is named like `recorded`, apart from the number of its update.
fn of_same_package(wheels: &Path, recorded: &Path) -> PathBuf {
    let package = |path: &Path| {
        let name = path.file_name().unwrap().to_str().unwrap();
        name.split('-').next().unwrap().to_owned()
    };
    fs_err::read_dir(wheels)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|path| package(path) == package(recorded))
        .unwrap_or_else(|| panic!("{} has no {}", wheels.display(), package(recorded)))
}
