//! A call's private directory for intermediate files.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::cleanup::Pending;
use crate::config::Environment;
use crate::error::{Error, Result};

const PREFIX: &str = "run-";

/// A private directory that is removed with this value. It is locked while its owner lives,
/// which is how a later run knows what a SIGKILL left.
pub struct Scratch {
    dir: TempDir,
    _lock: File,
    _pending: Pending,
    parent: SharedParent,
}

/// The directory that holds the scratch directories of all of this user's compiles. The last one out removes it.
struct SharedParent(PathBuf);

impl Drop for SharedParent {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir(&self.0);
    }
}

impl Scratch {
    pub fn new(env: &Environment) -> Result<Self> {
        loop {
            let parent = env.private_temp_dir()?;
            match Self::within(SharedParent(parent.clone())) {
                // Another cudrive has just tidied away the parent, or the directory before it was locked.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                made => {
                    return made.map_err(|error| {
                        Error::new(format!(
                            "cannot make a scratch directory in {}: {}",
                            parent.display(),
                            error.kind()
                        ))
                        .fix("free some space there, or set TMPDIR to another directory")
                    });
                }
            }
        }
    }

    fn within(parent: SharedParent) -> io::Result<Self> {
        clear_abandoned(&parent.0)?;
        let (dir, pending) = Pending::make(|| {
            tempfile::Builder::new()
                .prefix(PREFIX)
                .permissions(Permissions::from_mode(0o700))
                .tempdir_in(&parent.0)
        })?;
        let lock = File::open(&dir)?;
        // Where the file system has no locks, nothing looks abandoned either.
        let _ = lock.lock();
        dir.path().metadata()?;
        Ok(Self {
            dir,
            _lock: lock,
            _pending: pending,
            parent,
        })
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// The directory that all of this user's running compiles share.
    pub(super) fn shared_parent(&self) -> &Path {
        &self.parent.0
    }
}

fn clear_abandoned(parent: &Path) -> io::Result<()> {
    for entry in parent.read_dir()?.flatten() {
        if entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(PREFIX.as_bytes())
            && let Ok(dir) = File::open(entry.path())
            && dir.try_lock().is_ok()
        {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
    Ok(())
}
