//! The ledger: the statistics, and a running total of the size so that no compile has to add it up.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::system::open_private;

const FILE: &str = "ledger.json";

/// Numbers of steps, by what the cache said of them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub compiles: u64,
    /// Compiles in which every step that is ever stored was a hit.
    pub full_hits: u64,
    pub hits: u64,
    /// Those of the hits that came from the shared cache.
    pub shared_hits: u64,
    /// Those of the other steps that a farm has run.
    pub remote_steps: u64,
    pub sent_bytes: u64,
    pub received_bytes: u64,
    pub misses: BTreeMap<String, u64>,
    pub uncacheable: BTreeMap<String, u64>,
}

impl Counts {
    /// Adds the steps of one compile.
    pub fn add_compile(&mut self, steps: &Self) {
        self.compiles += 1;
        self.full_hits += u64::from(steps.misses.is_empty() && steps.uncacheable.is_empty());
        self.hits += steps.hits;
        self.shared_hits += steps.shared_hits;
        self.remote_steps += steps.remote_steps;
        self.sent_bytes += steps.sent_bytes;
        self.received_bytes += steps.received_bytes;
        for (total, added) in [
            (&mut self.misses, &steps.misses),
            (&mut self.uncacheable, &steps.uncacheable),
        ] {
            for (name, count) in added {
                *total.entry(name.clone()).or_default() += count;
            }
        }
    }
}

/// The one file in the cache directory that every compile updates.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// An estimate that errs upwards. `None` until the files have been counted.
    pub size: Option<u64>,
    /// Compiles that have added to the estimate since it was last checked.
    pub additions: u64,
    pub counts: Counts,
}

impl Ledger {
    /// Reads a ledger. A missing or damaged one reads as a new one.
    fn read_from(mut file: &File) -> Self {
        let mut text = Vec::new();
        let _ = file.read_to_end(&mut text);
        serde_json::from_slice(&text).unwrap_or_default()
    }

    pub fn read(root: &Path) -> Self {
        let file = File::open(root.join(FILE)).and_then(|file| file.lock_shared().map(|()| file));
        file.map(|file| Self::read_from(&file)).unwrap_or_default()
    }

    /// Changes the ledger under its lock. It is written in place and padded, never emptied first,
    /// so a full disk cannot lose it.
    pub fn update<T>(root: &Path, change: impl FnOnce(&mut Self) -> T) -> io::Result<T> {
        let file = open_private(&root.join(FILE))?;
        file.lock()?;
        let mut ledger = Self::read_from(&file);
        let answer = change(&mut ledger);
        let mut text = serde_json::to_vec(&ledger)?;
        text.resize(text.len().max(file.metadata()?.len() as usize), b' ');
        file.write_all_at(&text, 0)?;
        Ok(answer)
    }
}
