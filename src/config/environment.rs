//! The process's surroundings, read once and passed on as a value.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// The variables, the working directory and the program file of a process.
#[derive(Debug, Clone, Default)]
pub struct Environment {
    pub vars: BTreeMap<OsString, OsString>,
    pub cwd: PathBuf,
    /// This program's own file.
    pub exe: PathBuf,
}

impl Environment {
    pub fn of_process() -> Result<Self> {
        let cwd = std::env::current_dir().map_err(|error| {
            Error::new(format!("cannot read the working directory: {error}"))
                .fix("change to a directory that exists")
        })?;
        Ok(Self {
            vars: std::env::vars_os().collect(),
            cwd,
            exe: std::env::current_exe()?,
        })
    }

    /// A variable's value. An empty one counts as unset.
    pub fn var(&self, name: &str) -> Option<&OsStr> {
        self.vars
            .get(OsStr::new(name))
            .map(OsString::as_os_str)
            .filter(|value| !value.is_empty())
    }

    /// A variable's value as `parse` reads it, without the white space around it.
    pub(super) fn parsed<T>(
        &self,
        name: &str,
        parse: impl Fn(&str) -> Result<T>,
    ) -> Result<Option<T>> {
        let text = self.var(name).unwrap_or_default().to_string_lossy();
        let text = Some(text.trim()).filter(|text| !text.is_empty());
        (text.map(parse).transpose()).map_err(|error| error.within(name))
    }

    /// Expands a leading `~`, which no shell does after `--toolkit=`, in TOML or in a CI's variables.
    pub fn with_home(&self, path: impl AsRef<Path>) -> PathBuf {
        match (path.as_ref().strip_prefix("~"), self.var("HOME")) {
            (Ok(rest), Some(home)) => Path::new(home).join(rest),
            _ => path.as_ref().to_owned(),
        }
    }
}
