//! What one compile's steps share as they look at their inputs.

use std::path::Path;
use std::sync::{Arc, Mutex};

use super::files::Files;
use crate::config::Environment;
use crate::plan::Roots;
use crate::store::{CacheDir, Digest, Key, Store};

/// One compile's view of the machine, and of the store.
pub struct InputContext<'a> {
    pub env: &'a Environment,
    /// The compile's scratch directory.
    pub scratch: &'a Path,
    pub roots: &'a Roots,
    pub cache_dir: &'a CacheDir,
    pub files: Files,
    /// The kind of terminal that the tools' messages go to. Stored ones fit only the same kind.
    pub terminal: Digest,
    /// Whether clang wraps its messages at that terminal's width.
    pub limits_columns: bool,
    /// The lock that is held while a tool is identified, so that parallel steps probe it once.
    pub identifying: Mutex<()>,
}

impl<'a> InputContext<'a> {
    /// `terminal` says whether the tools' messages go to one.
    pub fn new(
        env: &'a Environment,
        scratch: &'a Path,
        roots: &'a Roots,
        cache_dir: &'a Arc<CacheDir>,
        terminal: bool,
    ) -> Self {
        Self {
            env,
            scratch,
            roots,
            cache_dir,
            limits_columns: terminal && env.var("COLUMNS").is_some(),
            files: Files::new(&env.cwd, Store::new(cache_dir.clone())),
            terminal: terminal_key(env, terminal),
            identifying: Mutex::default(),
        }
    }

    pub fn store(&self) -> &Store {
        &self.files.store
    }
}

/// The digest of all that decides whether, and how, tools colour their messages.
fn terminal_key(env: &Environment, terminal: bool) -> Digest {
    const VARIABLES: [&str; 6] = [
        "TERM",
        "COLORTERM",
        "COLUMNS",
        "NO_COLOR",
        "CLICOLOR_FORCE",
        "TERM_PROGRAM",
    ];
    let mut key = Key::new("terminal");
    for name in VARIABLES.iter().filter(|_| terminal) {
        key.add_named(
            "variable",
            name,
            env.var(name).unwrap_or_default().as_encoded_bytes(),
        );
    }
    key.digest()
}
