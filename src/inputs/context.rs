//! What one compile's steps share as they look at their inputs.

use std::path::Path;
use std::sync::{Arc, Mutex};

use super::files::Files;
use crate::config::Environment;
use crate::store::{CacheDir, Store};

/// One compile's view of the machine, and of the store.
pub struct InputContext<'a> {
    pub env: &'a Environment,
    /// The compile's scratch directory.
    pub scratch: &'a Path,
    pub cache_dir: &'a CacheDir,
    pub files: Files,
    /// The lock that is held while a tool is identified, so that parallel steps probe it once.
    pub identifying: Mutex<()>,
}

impl<'a> InputContext<'a> {
    pub fn new(env: &'a Environment, scratch: &'a Path, cache_dir: &'a Arc<CacheDir>) -> Self {
        Self {
            env,
            scratch,
            cache_dir,
            files: Files::new(&env.cwd, Store::new(cache_dir.clone())),
            identifying: Mutex::default(),
        }
    }

    pub fn store(&self) -> &Store {
        &self.files.store
    }
}
