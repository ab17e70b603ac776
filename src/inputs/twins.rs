//! Equal headers with `#pragma once`. Whether the second is read depends on more than its content:
//! gcc skips it if both have the same mtime, and clang if both are one file.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files::Files;

/// Headers with the same content, and how their files are related.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Twins {
    pub paths: Vec<OsString>,
    likeness: Option<Likeness>,
}

/// Which files are one file, and which have one mtime. For each file it holds two places in the
/// list: that of the first file with the same inode, and that of the first with the same mtime.
type Likeness = Vec<(usize, usize)>;

impl Twins {
    pub fn new(paths: Vec<OsString>, files: &Files) -> Self {
        let likeness = likeness(&paths, files);
        Self { paths, likeness }
    }

    /// The same relation among the files' new names. Where one has several, the relation fails.
    pub fn renamed(&self, rename: impl Fn(&Path) -> Vec<PathBuf>) -> Self {
        let paths = self.paths.iter().flat_map(|path| rename(path.as_ref()));
        Self {
            paths: paths.map(OsString::from).collect(),
            likeness: self.likeness.clone(),
        }
    }

    pub fn are_as_they_were(&self, files: &Files) -> bool {
        self.likeness == likeness(&self.paths, files)
    }
}

fn likeness(paths: &[OsString], files: &Files) -> Option<Likeness> {
    let (mut inodes, mut seconds) = (HashMap::new(), HashMap::new());
    let firsts = |(at, path): (usize, &OsString)| {
        let stamp = files.status(path.as_ref())?.stamp;
        Some((
            *inodes.entry(stamp.inode).or_insert(at),
            *seconds.entry(stamp.modified.second()).or_insert(at),
        ))
    };
    paths.iter().enumerate().map(firsts).collect()
}
