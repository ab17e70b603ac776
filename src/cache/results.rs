//! Looking up the results of steps, and storing them.

use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
use tracing::debug;

use super::elsewhere::UnderBase;
use super::intermediates::{Content, Intermediates, PackedOutputs};
use super::key::CacheableStep;
use super::pins::PinSearch;
use super::shared::{Exchange, SharedResults, Upload};
use super::stored::{Found, Messages, StoredResult, Wanted};
use crate::inputs::{
    FinishedRun, InputContext, Manifest, Miss, PrecompiledHeaders, Record, Recorder, Site,
    ToolIdentity, Uncacheable,
};
use crate::plan::{Step, StepId};
use crate::remote::SharedCache;
use crate::store::{Key, Lost};
use crate::system::Moment;

/// What the cache holds under a step's key.
pub struct Lookup {
    pub key: Key,
    pub found: Result<Hit, Miss>,
}

/// A result that serves a step.
pub struct Hit {
    pub messages: Messages,
    /// Whether it has come from the shared cache just now.
    pub is_shared: bool,
    /// The CPU time of the run that made it.
    pub cpu: Duration,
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
    pub cpu: Duration,
}

/// One compile's access to the stored results.
pub struct Cache<'a> {
    inputs: &'a InputContext<'a>,
    shared: Option<SharedResults<'a>>,
    scratch: Intermediates<'a>,
    opened: Moment,
}

impl<'a> Cache<'a> {
    pub fn open(inputs: &'a InputContext<'a>, shared: Option<&'a SharedCache>) -> Self {
        Self {
            inputs,
            shared: shared.map(|server| SharedResults::new(server, &inputs.files)),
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

    /// Looks for a step's result, here and then in the shared cache. A hit writes no file until
    /// [`Self::unpack`] is called. `before_waiting` is called before a server is asked.
    pub fn lookup(
        &self,
        id: StepId,
        step: &Arc<Step>,
        exchange: &mut Exchange,
        before_waiting: impl FnOnce(),
    ) -> Result<Lookup, Uncacheable> {
        let cacheable = CacheableStep::of(step, self.inputs)?;
        let wanted = Wanted::new(&cacheable, cacheable.key(&self.scratch)?, self.inputs);
        let found = self.find(&wanted).map(|found| (found, false));
        let found = found.or_else(|miss| {
            let shared = self.shared.as_ref();
            let Some(shared) = shared.filter(|_| self.is_worth_asking(&cacheable)) else {
                return Err(miss);
            };
            before_waiting();
            match shared.find(&wanted, exchange) {
                Ok(found) => Ok((found, true)),
                Err(Miss::New) => Err(miss),
                Err(closer) => Err(closer),
            }
        });
        let found = found.map(|((result, relocation), is_shared)| {
            let mut messages = result.messages;
            if let Some(relocation) = &relocation {
                messages.stdout = relocation.messages(&messages.stdout);
                messages.stderr = relocation.messages(&messages.stderr);
            }
            (self.scratch).note_packed(id, step, result.outputs, result.blobs, relocation);
            Hit {
                messages,
                is_shared,
                cpu: result.cpu,
            }
        });
        let key = wanted.key.key;
        let cure =
            || UnderBase::of(&cacheable, self.inputs, &self.scratch)?.cure::<StoredResult>(&key);
        let found = found.map_err(|miss| match miss {
            Miss::New => cure().map_or(Miss::New, Miss::Elsewhere),
            other => other,
        });
        Ok(Lookup { key, found })
    }

    /// Whether to look for a step in the shared cache. A built-in one is done sooner than a server
    /// answers, unless its inputs would have to be downloaded. One with no inputs begins a chain of hits.
    fn is_worth_asking(&self, CacheableStep { step, call, .. }: &CacheableStep) -> bool {
        let is_shared = |packed: &Arc<PackedOutputs>| !packed.blobs.is_empty();
        call.is_some() || step.inputs.is_empty() || self.packed_inputs(step).iter().any(is_shared)
    }

    fn find(&self, wanted: &Wanted) -> Result<Found, Miss> {
        let (record, slot, relocation) =
            Record::find_anywhere(&self.inputs.files, wanted.digest, |it| wanted.fit(it))?;
        let store = self.inputs.store();
        let outputs = record.value.outputs.iter();
        let absent = outputs.filter(|it| !store.has_content(it.digest)).count();
        // The outputs of a shared result stay on the server until one is needed.
        if absent > 0 && record.value.blobs.is_empty() {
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
    pub fn unpack(&self, packed: &PackedOutputs, exchange: &mut Exchange) -> Result<(), Miss> {
        let store = self.inputs.store();
        let fetched = self.shared.as_ref().map(|it| it.fetch(packed, exchange));
        let fetched = fetched.transpose().map(Option::unwrap_or_default);
        let unpacked = fetched.and_then(|fetched| {
            (self.scratch).unpack(packed, &|digest, out| match fetched.get(&digest) {
                Some(content) => store.accept_content(digest, content, out),
                None => store.get_content(digest, out),
            })
        });
        unpacked.map_err(|lost| match lost {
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
    /// Returns what is to go to the shared cache, if there is one that may be written to.
    pub fn store(
        &self,
        step: &Step,
        pending: &PendingResult,
        result: StepResult,
        identity: Option<ToolIdentity>,
    ) -> Result<Option<Upload<'_>>, Uncacheable> {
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
        let mut site = Site::new(step_key.places.clone(), files);
        let wanted = Wanted::new(&cacheable, step_key, self.inputs);
        // The record of a result whose content was lost is still there.
        let replaces = matches!(pending.miss, Miss::Damaged | Miss::Evicted);
        if replaces
            && let Ok((_, slot, _)) =
                Record::find_anywhere(files, wanted.digest, |it| wanted.fit(it))
        {
            store.remove(slot);
        }
        site.pinned = PinSearch {
            step: &cacheable,
            key: &wanted.key,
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
            setting: wanted.setting(),
            outputs: result.outputs,
            blobs: Vec::new(),
            messages: result.messages,
            cpu: result.cpu,
        };
        let record = Record { manifest, value };
        (store.add(wanted.digest, &record)).ok_or(Uncacheable::Unwritable)?;
        let shared = self.shared.as_ref();
        Ok(shared.and_then(|shared| shared.upload(wanted, record, replaces)))
    }
}
