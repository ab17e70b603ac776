//! The active conda and Python environments.

use std::path::{Path, PathBuf};

use super::Machine;
use super::layout::site_directories;

impl Machine<'_> {
    /// A program that can install from conda-forge, the fastest first. `conda activate` may leave
    /// only a shell function and a variable.
    pub fn conda_client(&self) -> Option<PathBuf> {
        let on_path = ["micromamba", "mamba", "conda"]
            .into_iter()
            .find_map(|name| self.which(name));
        on_path.or_else(|| {
            (["MAMBA_EXE", "CONDA_EXE"].into_iter())
                .find_map(|name| self.which(self.env.var(name)?))
        })
    }

    /// The active conda and Python environments, each with what makes it active.
    pub fn environments(&self) -> Vec<(PathBuf, &'static str)> {
        let sites = |prefix: &Path, name| {
            site_directories(self, prefix)
                .into_iter()
                .map(move |site| (site, name))
        };
        let mut dirs = Vec::new();
        for name in ["CONDA_PREFIX", "VIRTUAL_ENV"] {
            if let Some(prefix) = self.env.var(name).map(|prefix| self.env.cwd.join(prefix)) {
                dirs.push((prefix.clone(), name));
                dirs.extend(sites(&prefix, name));
            }
        }
        let python_path = self
            .env
            .var("PYTHONPATH")
            .into_iter()
            .flat_map(std::env::split_paths);
        dirs.extend(python_path.map(|dir| (self.env.cwd.join(dir), "PYTHONPATH")));
        let user = self
            .env
            .var("HOME")
            .map(|home| Path::new(home).join(".local"));
        let python = self
            .which("python3")
            .and_then(|python| Some(python.parent()?.parent()?.to_owned()));
        for prefix in python.into_iter().chain(user) {
            dirs.extend(sites(&prefix, "python3"));
        }
        dirs
    }
}
