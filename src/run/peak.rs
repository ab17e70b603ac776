//! How much memory a step is expected to take.

use std::path::Path;

use crate::plan::{Policy, Step};
use crate::store::{Key, Memo};

/// A step's last known peak of memory.
pub struct PeakMemory<'a> {
    memo: &'a Memo,
    /// `None` for a step that always stays small.
    key: Option<Key>,
    usual: u64,
}

impl<'a> PeakMemory<'a> {
    pub fn of(step: &Step, cwd: &Path, memo: &'a Memo) -> Self {
        let usual = step.policy.memory;
        let key = (usual > Policy::SMALL).then(|| {
            let mut key = Key::new("peak of memory");
            key.add("directory", cwd.as_os_str().as_encoded_bytes());
            key.add("step", step.title());
            key
        });
        Self { memo, key, usual }
    }

    pub fn expected(&self) -> u64 {
        let noted = self.key.as_ref().and_then(|key| self.memo.noted(key));
        noted.unwrap_or(self.usual)
    }

    pub fn record(&self, bytes: u64) {
        if let Some(key) = &self.key {
            self.memo.note(key, bytes);
        }
    }
}
