//! Where cudrive keeps its cache, its data and its scratch files.

use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::Environment;
use crate::error::{Error, Result};

impl Environment {
    /// `$variable/cudrive`, else the same under the home directory, as the XDG specification has it.
    fn user_dir(&self, variable: &str, in_home: &str) -> Option<PathBuf> {
        let absolute = |name| {
            self.var(name)
                .map(Path::new)
                .filter(|dir| dir.is_absolute())
        };
        let base = absolute(variable)
            .map(Path::to_owned)
            .or_else(|| Some(absolute("HOME")?.join(in_home)));
        Some(base?.join("cudrive"))
    }

    pub fn cache_dir(&self) -> Option<PathBuf> {
        self.user_dir("XDG_CACHE_HOME", ".cache")
    }

    /// Where views and installs live. With no home that could hold it, a directory is made in the
    /// temporary one; failing that too, it is `.cudrive` in the working directory.
    pub fn data_dir(&self) -> PathBuf {
        let can_be_made = |dir: &Path| {
            let existing = dir.ancestors().find(|above| above.exists());
            existing.is_some_and(|above| {
                above.is_dir() && rustix::fs::access(above, rustix::fs::Access::WRITE_OK).is_ok()
            })
        };
        self.user_dir("XDG_DATA_HOME", ".local/share")
            .filter(|dir| dir.is_dir() || can_be_made(dir))
            .or_else(|| {
                let dir = self.private_temp_dir().ok()?.join("data");
                let _ = std::fs::create_dir(&dir);
                Some(dir)
            })
            .unwrap_or_else(|| self.cwd.join(".cudrive"))
    }

    /// `cudrive-UID` in the temporary directory, made if need be, which only this user can enter.
    /// A `TMPDIR` that is missing, read-only or named so that tools would misread it gives way to `/tmp`.
    pub fn private_temp_dir(&self) -> Result<PathBuf> {
        let is_safe = |dir: &PathBuf| {
            !dir.as_os_str()
                .as_encoded_bytes()
                .iter()
                .any(|byte| b",=\"\\$`\n".contains(byte))
        };
        let named = self
            .var("TMPDIR")
            .map(|dir| self.cwd.join(dir))
            .filter(is_safe)
            .and_then(|dir| private_dir_in(&dir).ok());
        named.map_or_else(|| private_dir_in(Path::new("/tmp")), Ok)
    }
}

fn private_dir_in(parent: &Path) -> Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let dir = parent.join(format!("cudrive-{user}"));
    let made = std::fs::DirBuilder::new().mode(0o700).create(&dir);
    let cause = match (dir.symlink_metadata(), made) {
        (Ok(meta), _) if meta.is_dir() && meta.uid() == user && meta.mode() & 0o077 == 0 => {
            return Ok(dir);
        }
        (Ok(_), _) => "it is not private to this user".to_owned(),
        (Err(_), Err(error)) if error.kind() != std::io::ErrorKind::AlreadyExists => {
            error.to_string()
        }
        // Another cudrive has just found it empty, and removed it.
        (Err(error), _) if error.kind() == std::io::ErrorKind::NotFound => {
            return private_dir_in(parent);
        }
        (Err(error), _) => error.to_string(),
    };
    Err(Error::new(format!("cannot use {}: {cause}", dir.display()))
        .fix("set TMPDIR to a directory that you can write to"))
}
