//! The pin that ties a view's `bin/nvcc` to one toolkit and front end.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::cuda::FrontEndKind;
use crate::error::{Error, Result};

/// The file in a view that records its toolkit and front end. Keys that a later release adds are
/// ignored, so that an older cudrive still opens the view.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    pub format: u32,
    /// A path that `--toolkit` accepts.
    pub toolkit: PathBuf,
    pub frontend: FrontEndKind,
    pub clang: Option<PathBuf>,
}

impl Pin {
    /// The pin's name inside a view.
    pub const FILE: &str = "cudrive-view.toml";
    pub const FORMAT: u32 = 1;
    /// The first word with which a view's `bin/nvcc` calls cudrive, followed by the view's path.
    pub const OPTION: &str = "--cudrive-view=";

    pub fn read(view: &Path) -> Result<Self> {
        let path = view.join(Self::FILE);
        let damaged = |error: &dyn std::fmt::Display| {
            Error::new(format!("the view {} is damaged: {error}", view.display()))
                .fix("run `cudrive env` with the same --toolkit to make it again")
        };
        let text = fs_err::read_to_string(path).map_err(|error| damaged(&error))?;
        toml::from_str(&text).map_err(|error| damaged(&error.message()))
    }
}
