//! The file beside an output that becomes the output once it is whole.
//!
//! Its name follows from the output's, so the next build of that output clears what SIGKILL left.
//! Its writer holds a lock on it, which tells a live draft from a dead one.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::run::cleanup::Pending;

/// Past this many drafts of one output that are live or not ours to remove, a write fails.
const MAX_DRAFTS: usize = 1000;

/// An output that is being written under a temporary name. Dropping it unfinished removes it.
pub struct Draft {
    file: File,
    path: PathBuf,
    destination: PathBuf,
    /// `None` once the draft is the output.
    pending: Option<Pending>,
}

impl Draft {
    /// Makes an empty draft in the directory of `destination`. It is a new file and no link to the
    /// scratch file, so it gets the directory's group and default rights, and a fresh mtime.
    pub fn beside(destination: &Path, permissions: Permissions) -> io::Result<Self> {
        let name = blake3::hash(destination.file_name().unwrap_or_default().as_bytes()).to_hex();
        for number in 0..MAX_DRAFTS {
            let path = destination.with_file_name(format!(".cudrive-{name:.12}-{number}"));
            remove_if_dead(&path);
            let mut made = None;
            let pending = Pending::make(|| {
                made = Some(create(&path, &permissions)?);
                Ok(&path)
            });
            match (pending, made) {
                (Ok((_, pending)), Some(file)) => {
                    return Ok(Self {
                        file,
                        path,
                        destination: destination.to_owned(),
                        pending: Some(pending),
                    });
                }
                (Err(error), _) if error.kind() != io::ErrorKind::AlreadyExists => {
                    return Err(error);
                }
                _ => {}
            }
        }
        Err(io::ErrorKind::AlreadyExists.into())
    }

    pub fn set_permissions(&self, permissions: Permissions) -> io::Result<()> {
        self.file.set_permissions(permissions)
    }

    pub fn finish(mut self, content: &mut File) -> io::Result<()> {
        io::copy(content, &mut self.file)?;
        std::fs::rename(&self.path, &self.destination)?;
        self.pending = None;
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.pending.take().into_iter().for_each(Pending::abandon);
    }
}

/// `AlreadyExists` also stands for a file that another writer took for dead before it was locked.
fn create(path: &Path, permissions: &Permissions) -> io::Result<File> {
    let file = File::options()
        .write(true)
        .create_new(true)
        .mode(permissions.mode())
        .open(path)?;
    // Where the file system has no locks, no draft is taken for dead either.
    let is_taken = matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock));
    if is_taken || !is_named(&file, path) {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    Ok(file)
}

fn remove_if_dead(path: &Path) {
    let opened = File::options()
        .write(true)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
        .open(path);
    if let Ok(file) = opened
        && file.try_lock().is_ok()
        && is_named(&file, path)
    {
        let _ = std::fs::remove_file(path);
    }
}

fn is_named(file: &File, path: &Path) -> bool {
    let identity = |meta: std::fs::Metadata| (meta.dev(), meta.ino());
    let named = path.symlink_metadata().ok().map(identity);
    named.is_some() && named == file.metadata().ok().map(identity)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draft(destination: &Path) -> Draft {
        Draft::beside(destination, Permissions::from_mode(0o644)).unwrap()
    }

    #[test]
    fn a_live_draft_is_left_alone_and_a_dead_one_is_cleared() {
        let dir = tempfile::tempdir().unwrap();
        let output = dir.path().join("k.o");
        let (first, second) = (draft(&output), draft(&output));
        assert!(first.path != second.path && first.path.exists());

        let dead = first.path.clone();
        drop((first, second));
        std::fs::write(&dead, "half").unwrap();
        let mut nothing = tempfile::tempfile().unwrap();
        draft(&output).finish(&mut nothing).unwrap();
        assert_eq!(dir.path().read_dir().unwrap().count(), 1);
        assert_eq!(std::fs::read(output).unwrap(), b"");
    }
}
