//! Noticing the misses that a base directory would have cured.
//!
//! A step without one leaves a pointer to its result, under the key that it would have had with one.
//! A step that misses looks for such a pointer, and checks the result's manifest in its own checkout.

use std::ffi::OsString;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::intermediates::Intermediates;
use super::key::CacheableStep;
use crate::config::BaseDir;
use crate::flags::FlagEffect;
use crate::inputs::{InputContext, Places, Record, Relocation, Site};
use crate::store::{Digest, Key, Slot};

/// Where a result lies, and the base directory that its compile could have had.
#[derive(Serialize, Deserialize)]
struct Pointer {
    key: Digest,
    site: Site,
}

/// A step as it would be under a base directory.
pub struct UnderBase<'a> {
    inputs: &'a InputContext<'a>,
    base: PathBuf,
    slot: Slot,
}

impl<'a> UnderBase<'a> {
    /// `None` if the step has a base directory already, or if one would not change its key.
    pub fn of(
        step: &CacheableStep,
        inputs: &'a InputContext<'a>,
        scratch: &Intermediates,
    ) -> Option<Self> {
        let reads_a_source = step.is_compiler() && step.outside_files().next().is_some();
        if step.step.base.is_some()
            || step.has(FlagEffect::RecordsSourcePath)
            || !(reads_a_source || step.has(FlagEffect::RecordsDirectory))
        {
            return None;
        }
        let base = BaseDir::likely(step.step.source.as_deref()?, &inputs.env.cwd)?;
        let slot = Slot::only(step.key_as_if(&base, scratch).ok()?.digest());
        Some(Self { inputs, base, slot })
    }

    fn places(&self) -> Places {
        Places {
            base: Some(OsString::from(&self.base)),
            ..Places::default()
        }
    }

    /// Notes that the step's result is stored under `key`.
    pub fn point_to(&self, key: &Key) {
        let pointer = Pointer {
            key: key.digest(),
            site: Site::new(self.places(), &self.inputs.files),
        };
        self.inputs.store().write(self.slot, &pointer);
    }

    /// The base directory, if with it the step that has missed under `key` would have hit. `T` is a stored result.
    pub fn cure<T: Serialize + DeserializeOwned>(self, key: &Key) -> Option<PathBuf> {
        let files = &self.inputs.files;
        let pointer: Pointer = files.store.read(self.slot).ok()?;
        let relocation = Relocation::between(&pointer.site, &self.places(), files)?;
        let holds = |slot| {
            files.store.read(slot).is_ok_and(|record: Record<T>| {
                let mut manifest = record.manifest.relocated(&relocation).without_dates();
                manifest.check(files).is_ok()
            })
        };
        (pointer.key != key.digest() && Slot::all(pointer.key).any(holds)).then_some(self.base)
    }
}
