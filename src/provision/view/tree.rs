//! Keeping a generated tree equal to its description.
//!
//! A tree is repaired in place, one rename per entry, since builds that are running use its files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Permissions;
use std::hash::Hash;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::system::{Stamp, files, fingerprint};

/// The version of what views hold. It is raised when the contents change for the same toolkit, so
/// that existing views are brought up to date.
pub const FORMAT: u32 = 2;

/// The file that marks a tree as complete, and is written last. Its first line is a digest of the
/// recipe and of the state of the paths on the other lines.
const SEAL: &str = ".cudrive-seal";

/// One file or link of a generated tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TreeEntry {
    Link(PathBuf),
    File(Vec<u8>),
    Script(Vec<u8>),
}

/// The entries of a generated tree, by their paths from its root. Directories are implied.
pub type Tree = BTreeMap<PathBuf, TreeEntry>;

/// Makes `root` hold `describe()`, unless it was made from the same `recipe` and is untouched since.
/// Entries at the top that the description lacks are left alone: other trees may lie there.
pub fn ensure(
    root: &Path,
    recipe: &impl Hash,
    describe: impl FnOnce() -> Result<Tree>,
) -> Result<()> {
    if is_sealed(root, recipe) {
        return Ok(());
    }
    fs_err::create_dir_all(root)?;
    let lock = fs_err::File::open(root)?;
    // Some network file systems cannot lock a directory. Writers then repeat each other's renames.
    let _ = lock.file().lock();
    if is_sealed(root, recipe) {
        return Ok(());
    }
    let tree = describe()?;
    let dirs: BTreeSet<&Path> = tree
        .keys()
        .flat_map(|path| path.ancestors().skip(1))
        .filter(|dir| *dir != "")
        .collect();
    for dir in &dirs {
        prepare(root, dir, |entry| {
            tree.contains_key(entry) || dirs.contains(entry)
        })?;
    }
    for (path, entry) in &tree {
        place(&root.join(path), entry)?;
    }
    // A directory's stamp covers the links in it. A tree that is right but read-only needs no seal.
    let unwatched = |(path, entry): &(&PathBuf, &TreeEntry)| {
        !matches!(entry, TreeEntry::Link(_)) || path.iter().count() == 1
    };
    let watched = dirs.into_iter().chain(
        tree.iter()
            .filter(unwatched)
            .map(|(path, _)| path.as_path()),
    );
    let watched: Vec<&str> = watched.filter_map(Path::to_str).collect();
    let seal = format!("{}\n{}", state(root, recipe, &watched), watched.join("\n"));
    let _ = place(&root.join(SEAL), &TreeEntry::File(seal.into()));
    Ok(())
}

fn is_sealed(root: &Path, recipe: &impl Hash) -> bool {
    let seal = std::fs::read_to_string(root.join(SEAL)).unwrap_or_default();
    let lines: Vec<&str> = seal.lines().collect();
    lines
        .split_first()
        .is_some_and(|(sealed, watched)| *sealed == state(root, recipe, watched))
}

fn state(root: &Path, recipe: &impl Hash, watched: &[&str]) -> String {
    let stamps: Vec<_> = watched
        .iter()
        .map(|path| (path, Stamp::at(&root.join(path))))
        .collect();
    fingerprint(&(recipe, stamps))
}

/// Makes `dir` a real directory that holds only `wanted` entries.
fn prepare(root: &Path, dir: &Path, wanted: impl Fn(&Path) -> bool) -> Result<()> {
    let path = root.join(dir);
    if path.symlink_metadata().is_ok_and(|meta| !meta.is_dir()) {
        fs_err::remove_file(&path)?;
    }
    fs_err::create_dir_all(&path)?;
    files::children_where(&path, |name| {
        !name.starts_with(".tmp") && !wanted(&dir.join(name))
    })
    .iter()
    .try_for_each(|stale| remove(stale))
}

fn remove(path: &Path) -> Result<()> {
    let is_dir = fs_err::symlink_metadata(path)?.is_dir();
    Ok(if is_dir {
        fs_err::remove_dir_all(path)
    } else {
        fs_err::remove_file(path)
    }?)
}

fn place(path: &Path, entry: &TreeEntry) -> Result<()> {
    let existing = path.symlink_metadata().ok();
    let mode = existing
        .as_ref()
        .filter(|meta| meta.is_file())
        .map(|meta| meta.permissions().mode());
    let holds = |bytes: &[u8]| std::fs::read(path).is_ok_and(|old| old == bytes);
    let is_right = match entry {
        TreeEntry::Link(target) => path.read_link().is_ok_and(|old| old == *target),
        TreeEntry::File(bytes) => mode.is_some() && holds(bytes),
        TreeEntry::Script(bytes) => mode.is_some_and(|mode| mode & 0o100 != 0) && holds(bytes),
    };
    if is_right {
        return Ok(());
    }
    if existing.is_some_and(|meta| meta.is_dir()) {
        remove(path)?;
    }
    let dir = path.parent().unwrap_or(path);
    let write = |bytes: &[u8], mode| {
        let mut draft = tempfile::Builder::new()
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(dir)?;
        draft.write_all(bytes).map(|()| draft.into_temp_path())
    };
    let draft = match entry {
        TreeEntry::Link(target) => tempfile::Builder::new()
            .make_in(dir, |draft| std::os::unix::fs::symlink(target, draft))?
            .into_temp_path(),
        TreeEntry::File(bytes) => write(bytes, 0o644)?,
        TreeEntry::Script(bytes) => write(bytes, 0o755)?,
    };
    Ok(draft.persist(path).map_err(std::io::Error::from)?)
}
