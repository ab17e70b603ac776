//! What one compile's steps share as they look at their inputs.

use std::path::Path;
use std::sync::{Arc, Mutex};

use super::files::Files;
use crate::config::Environment;
use crate::flags::VariableUse;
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

    /// The locale in which gcc words its messages. Its stored ones fit only the same.
    pub fn locale(&self) -> Digest {
        variables_key("locale", self.env, VariableUse::Locale.names())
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
    let names = VARIABLES.into_iter().filter(|_| terminal);
    variables_key("terminal", env, names)
}

fn variables_key<'n>(
    purpose: &str,
    env: &Environment,
    names: impl Iterator<Item = &'n str>,
) -> Digest {
    let mut key = Key::new(purpose);
    for name in names {
        key.add_named(
            "variable",
            name,
            env.var(name).unwrap_or_default().as_encoded_bytes(),
        );
    }
    key.digest()
}
