//! `/etc/ld.so.conf` and the files that it includes: the directories that `ldconfig` indexes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::system::files;
use crate::toolchain::search_root::SearchRoot;

/// What every distribution's `ld.so.conf` holds. It stands in where an image has only the directory.
const USUAL_CONTENT: &str = "include ld.so.conf.d/*.conf";

/// A directory of libraries, and the file that lists it.
pub struct ConfiguredDir {
    pub dir: PathBuf,
    pub listed_in: PathBuf,
}

/// The directories, best first.
pub fn directories(root: &SearchRoot) -> Vec<ConfiguredDir> {
    let top = root.system("etc/ld.so.conf");
    let text = root.text(&top).unwrap_or_else(|| USUAL_CONTENT.to_owned());
    let mut dirs = Vec::new();
    read(root, &top, &text, &mut HashSet::new(), &mut dirs);
    dirs
}

pub fn uncommented(line: &str) -> &str {
    line.split('#').next().unwrap_or_default().trim()
}

/// Adds the directories that `text`, the content of `file`, names. Files may include each other, so
/// those in `seen` are not read again.
fn read(
    root: &SearchRoot,
    file: &Path,
    text: &str,
    seen: &mut HashSet<PathBuf>,
    dirs: &mut Vec<ConfiguredDir>,
) {
    for line in text.lines().map(uncommented) {
        if let Some(("include", patterns)) = line.split_once(char::is_whitespace) {
            let beside = file.parent().unwrap_or(file);
            let pattern = |text| root.seen_from(beside, Path::new(text));
            let patterns = patterns.split_whitespace().map(pattern);
            for included in patterns.flat_map(|pattern| matching(root, &pattern)) {
                if root.resolve(&included).is_ok_and(|real| seen.insert(real))
                    && let Some(text) = root.text(&included)
                {
                    read(root, &included, &text, seen, dirs);
                }
            }
        } else if line.starts_with('/') {
            dirs.push(ConfiguredDir {
                dir: root.system(line),
                listed_in: file.to_owned(),
            });
        }
    }
}

/// The files that `pattern` names, sorted. Its last component may have one `*`.
fn matching(root: &SearchRoot, pattern: &Path) -> Vec<PathBuf> {
    let Some((start, end)) = files::name(pattern).split_once('*') else {
        return vec![pattern.to_owned()];
    };
    let fits =
        |name: &str| !name.starts_with('.') && name.starts_with(start) && name.ends_with(end);
    let dir = pattern.parent().and_then(|dir| root.dir(dir));
    dir.map_or(Vec::new(), |dir| files::children_where(&dir, fits))
}
