//! Finding layers in the store.

use std::sync::Arc;

use super::layer::{Layer, Layers, Refusal, StoredLayer};
use super::macros::MacroUse;
use super::precompiler::Precompiler;
use super::reasons::Unfit;
use super::run::{Run, Statement, text_of};
use crate::frontend::pch_files::PchFiles;
use crate::inputs::{Record, Recorder};
use crate::store::{Digest, Slot};
use crate::system::Moment;

/// What the store knows about the layer of some statements.
pub type Stored = Result<Arc<Layer>, Refusal>;

impl Precompiler<'_> {
    pub(super) fn layer_key(&self, below: &Layers, statements: &[Statement]) -> Digest {
        self.recipe
            .key("layer of text", below.file(), &text_of(statements))
    }

    /// The stored layer on top of `below` that holds the run up to `end` and serves this compile,
    /// if need be after a trial of macros that are new to it.
    pub(super) fn find(&self, below: &Layers, run: &Run, end: usize) -> Option<Stored> {
        let (all, statements) = (&self.recipe.macros, &run.statements[below.covered()..end]);
        let key = self.layer_key(below, statements);
        let (Record { manifest, value }, slot) = self
            .find_record(key, |usage| usage.are_met_by(all))
            .or_else(|| self.adopt(key, below, &run.statements[..end]))?;
        let content = match value.content {
            Ok(content) => content,
            Err(refusal) => return Some(Err(refusal)),
        };
        let text = self
            .layer_text(below, statements)
            .ok()
            .filter(|_| PchFiles(self.inputs).is_intact(content.file));
        let Some(text) = text else {
            self.inputs.store().remove(slot);
            return None;
        };
        Some(Ok(Arc::new(Layer {
            content,
            macros: value.macros,
            manifest,
            slot: Some(slot),
            statements: below.covered()..end,
            text,
            is_new: false,
        })))
    }

    fn find_record(
        &self,
        key: Digest,
        fits: impl Fn(&MacroUse) -> bool,
    ) -> Option<(Record<StoredLayer>, Slot)> {
        let serves = |stored: &StoredLayer| {
            let is_for_another_terminal = stored.content.as_ref().is_ok_and(|content| {
                !content.messages.is_empty() && content.terminal != self.inputs.terminal
            });
            fits(&stored.macros) && !is_for_another_terminal
        };
        Record::find(self.files(), key, serves).ok()
    }

    /// A layer that lacks some of this compile's macros, if a trial shows that `statements` do not use them. It learns of them.
    fn adopt(
        &self,
        key: Digest,
        below: &Layers,
        statements: &[Statement],
    ) -> Option<(Record<StoredLayer>, Slot)> {
        let started = Moment::now();
        let (mut record, slot) =
            self.find_record(key, |usage| usage.may_be_met_by(&self.recipe.macros))?;
        let built = &mut record.value.macros;
        let usage = self.try_macros(below, statements, MacroUse::names(&built.used))?;
        built
            .unused
            .extend(Some(usage).filter(|usage| usage.used == built.used)?.unused);
        for group in below.dependencies().chain(&record.manifest.0) {
            Recorder::confirm(group, self.files(), started).ok()?;
        }
        self.inputs.store().write(slot, &record);
        Some((record, slot))
    }

    /// Keeps layers that clang has rejected from being used again. Old ones get another chance by being
    /// rebuilt. A new one would only fail again.
    pub(super) fn give_up(&self, layers: &Layers) {
        let store = self.inputs.store();
        for (layer, slot) in layers
            .0
            .iter()
            .filter_map(|layer| Some((layer, layer.slot?)))
        {
            let mut record = layer.record();
            record.value.content = Err(Refusal {
                why: Unfit::Rejected,
                fewer: 0,
            });
            if !layer.is_new || !store.write(slot, &record) {
                store.remove(slot);
            }
        }
    }
}
