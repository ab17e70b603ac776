//! Records: a value that is valid while its manifest holds. A key has room for a few, so that
//! switching between branches, or machines, does not lose the other's results.

use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::digest::Digest;
use super::files::Files;
use super::manifest::Manifest;
use super::store::{Slot, touch};
use super::verdict::Miss;

const SLOTS: usize = 8;
/// With this many files read for nothing, as after a fresh checkout, the new stamps are saved.
const WORTH_RENEWING: usize = 4;

#[derive(Debug, Serialize, Deserialize)]
pub struct Record<T> {
    pub manifest: Manifest,
    pub value: T,
}

fn slots(files: &Files, key: Digest) -> impl Iterator<Item = Slot> {
    (0..SLOTS).map(move |number| files.store.slot(key, number))
}

impl<T: Serialize + DeserializeOwned> Record<T> {
    /// The record under `key` that `fits` and holds now.
    pub fn find(
        files: &Files,
        key: Digest,
        fits: impl Fn(&T) -> bool,
    ) -> Result<(Self, Slot), Miss> {
        let mut why = Miss::New;
        for slot in slots(files, key) {
            match Self::load(files, &slot, &fits) {
                Ok(record) => return Ok((record, slot)),
                Err(Miss::New) => {}
                Err(miss) => why = miss,
            }
        }
        Err(why)
    }

    fn load(files: &Files, slot: &Slot, fits: impl Fn(&T) -> bool) -> Result<Self, Miss> {
        let mut record: Self = files.store.read(slot)?;
        if !fits(&record.value) {
            return Err(Miss::New);
        }
        let reread = record.manifest.check(files)?;
        if reread < WORTH_RENEWING || files.store.write(slot, &record).is_err() {
            touch(&slot.path);
        }
        Ok(record)
    }

    /// Takes a free slot, or the one that has gone unused the longest.
    pub fn save(&self, files: &Files, key: Digest) -> io::Result<Slot> {
        let last_use = |slot: &Slot| slot.path.metadata().and_then(|meta| meta.modified()).ok();
        let slot = slots(files, key)
            .min_by_key(last_use)
            .ok_or(io::ErrorKind::StorageFull)?;
        files.store.write(&slot, self).map(|()| slot)
    }
}
