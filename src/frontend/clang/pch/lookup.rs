//! Finding a layer in the store.

use std::path::PathBuf;
use std::time::Duration;

use super::layer::{Layer, Layers, StoredLayer};
use super::macros::MacroUse;
use super::precompiler::Precompiler;
use crate::inputs::{Record, Recorder};
use crate::store::{CacheDir, Digest};
use crate::system::Moment;

impl Precompiler<'_> {
    /// A stored layer that serves this compile, if need be after a trial of macros that are new to it.
    pub(super) fn find(&self, below: &Layers, names: &[PathBuf]) -> Option<Layer> {
        let all = &self.recipe.macros;
        self.find_with(below, names, |usage| usage.are_met_by(all))
            .or_else(|| {
                self.find_with(below, names, |usage| usage.may_be_met_by(all))?;
                let started = Moment::now();
                self.adopt(below, names, &self.try_macros(below, names)?, started)
            })
    }

    /// The layer that was built with the used macros of `usage`, which a trial since `started` has
    /// found. It learns of the unused ones.
    pub(super) fn adopt(
        &self,
        below: &Layers,
        names: &[PathBuf],
        usage: &MacroUse,
        started: Moment,
    ) -> Option<Layer> {
        let mut layer = self.find_with(below, names, |built| built.used == usage.used)?;
        let files = self.files();
        for group in below.dependencies().chain(&layer.record.manifest.0) {
            Recorder::confirm(group, files, started).ok()?;
        }
        layer
            .record
            .value
            .macros
            .unused
            .extend(usage.unused.clone());
        files.store.write(layer.slot, &layer.record);
        Some(layer)
    }

    /// A stored layer whose use of macros `fits`.
    pub(super) fn find_with(
        &self,
        below: &Layers,
        names: &[PathBuf],
        fits: impl Fn(&MacroUse) -> bool,
    ) -> Option<Layer> {
        let key = self.recipe.key("layer", below.file(), names);
        let (record, slot) =
            Record::find(self.files(), key, |built: &StoredLayer| fits(&built.macros)).ok()?;
        if record.value.file.is_some_and(|file| !self.is_intact(file))
            || self.prefix_header(below, names).is_err()
        {
            self.inputs.store().remove(slot);
            return None;
        }
        Some(Layer {
            record,
            slot,
            names: names.to_vec(),
            is_new: false,
        })
    }

    /// Whether a layer's file has the content that its name says. Marking it as used changes its stamp,
    /// and costs the next compile a hash of it. So
    /// that is done seldom.
    fn is_intact(&self, file: Digest) -> bool {
        const MARK_EVERY: Duration = Duration::from_secs(600);
        let (files, path) = (self.files(), self.path(file));
        let is_intact = files
            .status(&path)
            .and_then(|status| files.digest(&path, status))
            == Some(file);
        let age = path
            .metadata()
            .and_then(|meta| meta.modified())
            .map(|time| time.elapsed().unwrap_or_default());
        if is_intact && age.is_ok_and(|age| age > MARK_EVERY) {
            CacheDir::mark_used(&path);
        }
        is_intact
    }

    /// Keeps layers that clang has rejected from being used again. Old ones get another chance by being
    /// rebuilt. A new one would only fail again.
    pub(super) fn give_up(&self, layers: &Layers) {
        let store = self.inputs.store();
        for Layer {
            record,
            slot,
            is_new,
            ..
        } in &layers.0
        {
            let value = StoredLayer {
                file: None,
                macros: record.value.macros.clone(),
                headers: Vec::new(),
                reopening: String::new(),
            };
            let refusal = Record {
                manifest: record.manifest.clone(),
                value,
            };
            if !is_new || !store.write(*slot, &refusal) {
                store.remove(*slot);
            }
        }
    }
}
