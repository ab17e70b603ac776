//! Looking up the results of steps, and storing them.

use std::sync::Arc;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::elsewhere::UnderBase;
use super::intermediates::{Content, Intermediates, PackedOutputs};
use super::key::{CacheableStep, StepKey};
use super::pins::PinSearch;
use crate::inputs::{
    FinishedRun, Fit, InputContext, Manifest, Miss, PrecompiledHeaders, Record, Recorder,
    Relocation, Site, ToolIdentity, Uncacheable,
};
use crate::plan::{Step, StepId};
use crate::store::{Digest, Key, Lost};
use crate::system::Moment;

/// What a step printed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Messages {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// A step's result, as the store has it.
#[derive(Serialize, Deserialize)]
struct StoredResult {
    outputs: Vec<Content>,
    messages: Messages,
    site: Site,
    /// The line numbers that the key leaves out. They count only if there are messages.
    lines: Vec<Digest>,
    /// The [`InputContext::terminal`] under which the messages were written. If there are none, any will do.
    terminal: Digest,
}

/// What the cache holds under a step's key.
pub struct Lookup {
    pub key: Key,
    pub found: Result<Messages, Miss>,
}

/// The place for the result of a step that is about to run.
pub struct PendingResult {
    key: Key,
    pub miss: Miss,
    /// The start of the run. Whatever it reads must not change from here on.
    pub started: Moment,
}

/// All that a step's successful run has left.
pub struct StepResult {
    pub outputs: Vec<Content>,
    pub messages: Messages,
    pub precompiled: PrecompiledHeaders,
}

/// One compile's access to the stored results.
pub struct Cache<'a> {
    inputs: &'a InputContext<'a>,
    scratch: Intermediates<'a>,
    opened: Moment,
}

impl<'a> Cache<'a> {
    pub fn open(inputs: &'a InputContext<'a>) -> Self {
        Self {
            inputs,
            scratch: Intermediates::new(inputs.scratch),
            opened: Moment::exact(),
        }
    }

    /// The key of a step whose inputs are ready.
    pub fn key(&self, step: &Step) -> Result<Key, Uncacheable> {
        Ok(CacheableStep::of(step, self.inputs)?
            .key(&self.scratch)?
            .key)
    }

    /// Looks for a step's result. A hit writes no file until [`Self::unpack`] is called.
    pub fn lookup(&self, id: StepId, step: &Arc<Step>) -> Result<Lookup, Uncacheable> {
        let cacheable = CacheableStep::of(step, self.inputs)?;
        let step_key = cacheable.key(&self.scratch)?;
        let found = self.find(&step_key).map(|(result, relocation)| {
            let mut messages = result.messages;
            if let Some(relocation) = &relocation {
                messages.stdout = relocation.messages(&messages.stdout);
                messages.stderr = relocation.messages(&messages.stderr);
            }
            self.scratch
                .note_packed(id, step, result.outputs, relocation);
            messages
        });
        let key = step_key.key;
        let cure =
            || UnderBase::of(&cacheable, self.inputs, &self.scratch)?.cure::<StoredResult>(&key);
        let found = found.map_err(|miss| match miss {
            Miss::New => cure().map_or(Miss::New, Miss::Elsewhere),
            other => other,
        });
        Ok(Lookup { key, found })
    }

    /// Whether a result can serve a step with this key.
    fn fit(&self, stored: &StoredResult, key: &StepKey) -> Fit {
        let is_silent = stored.messages == Messages::default();
        if !stored.messages.stderr.is_empty() && stored.terminal != self.inputs.terminal
            || !is_silent && stored.lines != key.lines
        {
            Fit::No
        } else if stored.site.places == key.places {
            Fit::AsItIs
        } else {
            Relocation::between(&stored.site, &key.places, &self.inputs.files)
                .map_or(Fit::No, Fit::Relocated)
        }
    }

    fn find(&self, key: &StepKey) -> Result<(StoredResult, Option<Relocation>), Miss> {
        let fit = |stored: &StoredResult| self.fit(stored, key);
        let (record, slot, relocation) =
            Record::find_anywhere(&self.inputs.files, key.key.digest(), fit)?;
        let store = self.inputs.store();
        if !record
            .value
            .outputs
            .iter()
            .all(|output| store.has_content(output.digest))
        {
            store.remove(slot);
            return Err(Miss::Evicted);
        }
        Ok((record.value, relocation))
    }

    /// The hits whose outputs must be unpacked before `step` can run.
    pub fn packed_inputs(&self, step: &Step) -> Vec<Arc<PackedOutputs>> {
        self.scratch.packed_inputs(step)
    }

    /// Writes a hit's outputs into the scratch directory, or says why it is no hit after all.
    pub fn unpack(&self, packed: &PackedOutputs) -> Result<(), Miss> {
        (self.scratch.unpack(packed, self.inputs.store())).map_err(|lost| match lost {
            Lost::Absent => Miss::Evicted,
            Lost::Damaged => Miss::Damaged,
        })
    }

    /// Notes how things stand just before a step runs, so that a change meanwhile can be seen.
    pub fn before_run(
        &self,
        step: &Step,
        key: Key,
        miss: Miss,
    ) -> Result<PendingResult, Uncacheable> {
        let (files, cacheable) = (&self.inputs.files, CacheableStep::of(step, self.inputs)?);
        if let Some(call) = &cacheable.call {
            call.tool.refuse_wrapper(files)?;
        }
        cacheable
            .searched_dirs()
            .for_each(|dir| files.note_before(dir));
        self.opened.let_settle();
        Ok(PendingResult {
            key,
            miss,
            started: Moment::now(),
        })
    }

    /// Notes that a step has run, whether or not its result will be stored.
    pub fn after_run(&self, step: &Step) {
        self.scratch.forget(step);
    }

    /// What a step's outputs hold. `None` if it has not written them all.
    pub fn outputs(&self, step: &Step) -> Option<Vec<Content>> {
        step.outputs
            .iter()
            .map(|file| self.scratch.content(file).map(Arc::unwrap_or_clone))
            .collect()
    }

    /// Stores a step's result, if it is sure what the step has read. A step that ran a tool needs its `identity`.
    pub fn store(
        &self,
        step: &Step,
        pending: &PendingResult,
        result: StepResult,
        identity: Option<ToolIdentity>,
    ) -> Result<(), Uncacheable> {
        let (files, store) = (&self.inputs.files, self.inputs.store());
        let cacheable = CacheableStep::of(step, self.inputs)?;
        let search_path = identity.as_ref().map(|it| it.search_path.clone());
        let manifest = match &cacheable.call {
            None => Manifest::default(),
            Some(call) => FinishedRun {
                call,
                identity: identity.ok_or(Uncacheable::UnknownTool)?,
                started: pending.started,
                stderr: &result.messages.stderr,
                precompiled: &result.precompiled,
            }
            .manifest(self.inputs)?,
        };
        // The key must describe what the step read, though it was made before the step started.
        let mut recorder = Recorder::of_sources(files, pending.started);
        cacheable
            .outside_files()
            .try_for_each(|path| recorder.require(path))?;
        let step_key = cacheable.key(&self.scratch)?;
        if step_key.key != pending.key {
            return Err(Uncacheable::TooNew(step.source.clone().unwrap_or_default()));
        }
        for (file, output) in step.outputs.iter().zip(&result.outputs) {
            if !store.put_content(output.digest, || self.scratch.open(file)) {
                return Err(Uncacheable::Unwritable);
            }
        }
        let key = pending.key.digest();
        // After damage to a content, its record is still there.
        if pending.miss == Miss::Damaged
            && let Ok((_, slot, _)) =
                Record::find_anywhere(files, key, |it| self.fit(it, &step_key))
        {
            store.remove(slot);
        }
        let mut site = Site::new(step_key.places.clone(), files);
        site.pinned = PinSearch {
            step: &cacheable,
            key: &step_key,
            site: &site,
            manifest: &manifest,
            search_path: &search_path.unwrap_or_default(),
            outputs: &result.outputs,
            messages: [&result.messages.stdout[..], b"\n", &result.messages.stderr]
                .concat()
                .trim_ascii(),
            inputs: self.inputs,
            scratch: &self.scratch,
        }
        .pinned();
        match &site.pinned {
            None => debug!("{}: all places are pinned", step.title()),
            Some(places) => (places.iter())
                .for_each(|place| debug!("{}: {} is pinned", step.title(), place.as_bstr())),
        }
        if let Some(under_base) = UnderBase::of(&cacheable, self.inputs, &self.scratch) {
            under_base.point_to(&pending.key);
        }
        let value = StoredResult {
            site,
            lines: step_key.lines,
            outputs: result.outputs,
            messages: result.messages,
            terminal: self.inputs.terminal,
        };
        store
            .add(key, &Record { manifest, value })
            .map(drop)
            .ok_or(Uncacheable::Unwritable)
    }
}
