//! Records: stored values that are valid while their manifests hold.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files::Files;
use super::manifest::Manifest;
use super::reason::Miss;
use crate::store::{Digest, Lost, Slot};

/// How many files must have been read for nothing, as after a fresh checkout, for their new stamps to be saved.
const WORTH_RENEWING: usize = 4;

/// A value, and the facts that it rests on.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record<T> {
    pub manifest: Manifest,
    pub value: T,
}

impl<T: Serialize + DeserializeOwned> Record<T> {
    /// The record under `key` that `fits` and holds now.
    pub fn find(
        files: &Files,
        key: Digest,
        fits: impl Fn(&T) -> bool,
    ) -> Result<(Self, Slot), Miss> {
        let mut why = Miss::New;
        for slot in Slot::all(key) {
            match Self::load(files, slot, &fits) {
                Ok(record) => return Ok((record, slot)),
                Err(Miss::New) => {}
                Err(miss) => why = miss,
            }
        }
        Err(why)
    }

    fn load(files: &Files, slot: Slot, fits: impl Fn(&T) -> bool) -> Result<Self, Miss> {
        let mut record: Self = files.store.read(slot).map_err(|lost| match lost {
            Lost::Absent => Miss::New,
            Lost::Damaged => Miss::Damaged,
        })?;
        if !fits(&record.value) {
            return Err(Miss::New);
        }
        let reread = record.manifest.check(files)?;
        if reread < WORTH_RENEWING || !files.store.write(slot, &record) {
            files.store.touch(slot);
        }
        Ok(record)
    }
}
