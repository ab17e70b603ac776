//! Records: stored values that are valid while their manifests hold.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::files::Files;
use super::manifest::Manifest;
use super::reason::Miss;
use super::relocation::{Relocation, bytes};
use crate::store::{Digest, Lost, Slot};

/// How many files must have been read for nothing, as after a fresh checkout, for their new stamps to be saved.
const WORTH_RENEWING: usize = 4;

/// A value, and the facts that it rests on.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record<T> {
    pub manifest: Manifest,
    pub value: T,
}

/// Whether a stored value can serve, if its manifest holds.
pub enum Fit {
    No,
    AsItIs,
    /// It was made in other places.
    Relocated(Relocation),
}

impl<T: Serialize + DeserializeOwned> Record<T> {
    /// The record under `key` that `fits` and holds now.
    pub fn find(
        files: &Files,
        key: Digest,
        fits: impl Fn(&T) -> bool,
    ) -> Result<(Self, Slot), Miss> {
        let fit = |value: &T| if fits(value) { Fit::AsItIs } else { Fit::No };
        Self::find_anywhere(files, key, fit).map(|(record, slot, _)| (record, slot))
    }

    /// The same, where a record may also fit through a relocation.
    pub fn find_anywhere(
        files: &Files,
        key: Digest,
        fit: impl Fn(&T) -> Fit,
    ) -> Result<(Self, Slot, Option<Relocation>), Miss> {
        let mut why = Miss::New;
        for slot in Slot::all(key) {
            match Self::load(files, slot, &fit) {
                Ok((record, relocation)) => return Ok((record, slot, relocation)),
                Err(Miss::New) => {}
                Err(miss) => why = miss,
            }
        }
        Err(why)
    }

    /// Checks a record from another machine. If it serves, it gets this machine's stamps.
    pub fn adopt(&mut self, files: &Files, fit: Fit) -> Result<Option<Relocation>, Miss> {
        let mut checked = self.manifest.clone().without_stamps();
        let (relocation, _) = check(&mut checked, fit, files)?;
        self.manifest.take_stamps(&checked);
        Ok(relocation)
    }

    fn load(
        files: &Files,
        slot: Slot,
        fit: impl Fn(&T) -> Fit,
    ) -> Result<(Self, Option<Relocation>), Miss> {
        let mut record: Self = files.store.read(slot).map_err(|lost| match lost {
            Lost::Absent => Miss::New,
            Lost::Damaged => Miss::Damaged,
        })?;
        let (relocation, reread) = check(&mut record.manifest, fit(&record.value), files)?;
        // The stamps of other places must not replace those of the record's own.
        let is_renewed = relocation.is_none() && reread >= WORTH_RENEWING;
        if !is_renewed || !files.store.write(slot, &record) {
            files.store.touch(slot);
        }
        Ok((record, relocation))
    }
}

/// Relocates a manifest as `fit` says, and checks it. Also returns how many files had to be read.
fn check(
    manifest: &mut Manifest,
    fit: Fit,
    files: &Files,
) -> Result<(Option<Relocation>, usize), Miss> {
    let relocation = match fit {
        Fit::No => return Err(Miss::New),
        Fit::AsItIs => None,
        Fit::Relocated(relocation) => Some(relocation),
    };
    if let Some(relocation) = &relocation {
        if (manifest.sources()).any(|path| relocation.captures(bytes(path))) {
            return Err(Miss::New);
        }
        *manifest = std::mem::take(manifest).relocated(relocation);
        if (manifest.sources()).any(|path| relocation.may_be_misnamed(path, files)) {
            return Err(Miss::New);
        }
    }
    Ok((relocation, manifest.check(files)?))
}
