//! A compile's events, added up step by step.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::events::{Event, Note, Place, TimeSpan, Usage};
use super::outcome::ExitStatus;
use crate::cache::Verdict;
use crate::inputs::Uncacheable;
use crate::plan::{Step, StepId};
use crate::remote::Traffic;
use crate::store::Key;

/// All that has happened to one step.
pub struct StepReport {
    pub step: Arc<Step>,
    /// The step on whose behalf this one ran.
    pub parent: Option<StepId>,
    /// `None` if the cache took no part.
    pub verdict: Option<Verdict>,
    pub key: Option<Key>,
    pub status: ExitStatus,
    /// When it ran, from its first run to its last. For a hit, when it was looked up.
    pub time: Option<Range<SystemTime>>,
    /// What its own tool has used. That of the steps which ran on its behalf is not in it.
    pub usage: Option<Usage>,
    /// The CPU time of cudrive's own work for it, looking up and storing included.
    pub own_cpu: Duration,
    pub place: Place,
    pub traffic: Traffic,
    /// For a step that a farm has run, how long it waited there.
    pub queued: Option<Duration>,
    /// For such a step, how long the worker took.
    pub worker_time: Option<Duration>,
    /// For a hit, the CPU time of the run that made its result.
    pub saved_cpu: Option<Duration>,
    pub notes: Vec<Note>,
}

impl StepReport {
    fn new(step: Arc<Step>, parent: Option<StepId>) -> Self {
        Self {
            step,
            parent,
            verdict: parent.map(|_| Verdict::Uncacheable(Uncacheable::Helper)),
            key: None,
            status: ExitStatus::SUCCESS,
            time: None,
            usage: None,
            own_cpu: Duration::ZERO,
            place: Place::Local,
            traffic: Traffic::default(),
            queued: None,
            worker_time: None,
            saved_cpu: None,
            notes: Vec::new(),
        }
    }

    pub fn wall(&self) -> Duration {
        let time = self.time.as_ref();
        time.and_then(|time| time.end.duration_since(time.start).ok())
            .unwrap_or_default()
    }

    fn apply(&mut self, event: Event) {
        match event {
            Event::Added { .. } => {}
            // A hit whose outputs prove to be lost is looked up again, as a miss.
            Event::LookedUp { verdict, key, span } => {
                self.time = (verdict == Verdict::Hit).then(|| span.start..span.start + span.wall);
                (self.verdict, self.key) = (Some(verdict), key);
                (self.place, self.saved_cpu) = (Place::Local, None);
                self.own_cpu += span.own_cpu;
            }
            Event::Found { place, saved_cpu } => {
                (self.place, self.saved_cpu) = (place, Some(saved_cpu));
            }
            Event::Ran {
                status,
                span,
                usage,
            } => {
                self.add_run(Place::Local, status, span);
                self.usage = self.usage.into_iter().chain(usage).reduce(combined);
            }
            Event::RanRemotely {
                status,
                span,
                queued,
                worker_time,
            } => {
                self.add_run(Place::Farm, status, span);
                (self.queued, self.worker_time) = (Some(queued), Some(worker_time));
            }
            Event::Moved(traffic) => self.traffic += traffic,
            Event::Stored { verdict, span } => {
                self.verdict = Some(verdict);
                self.own_cpu += span.own_cpu;
            }
            Event::Noted(note) if self.notes.contains(&note) => {}
            Event::Noted(note) => self.notes.push(note),
        }
    }

    fn add_run(&mut self, place: Place, status: ExitStatus, span: TimeSpan) {
        let start = self.time.as_ref().map_or(span.start, |time| time.start);
        self.time = Some(start..span.start + span.wall);
        (self.place, self.status) = (place, status);
        self.own_cpu += span.own_cpu;
    }
}

/// What two runs, one after the other, have used together.
pub fn combined(first: Usage, second: Usage) -> Usage {
    Usage {
        cpu: first.cpu + second.cpu,
        peak_memory: first.peak_memory.max(second.peak_memory),
    }
}

/// The steps of one compile that were hits or have run, by their ids.
pub struct Timeline(pub BTreeMap<StepId, StepReport>);

impl Timeline {
    pub fn new(
        planned: impl Iterator<Item = (StepId, Arc<Step>)>,
        events: Vec<(StepId, Event)>,
    ) -> Self {
        let mut reports: BTreeMap<_, _> = planned
            .map(|(id, step)| (id, StepReport::new(step, None)))
            .collect();
        for (id, event) in events {
            if let Event::Added { step, parent } = event {
                reports.insert(id, StepReport::new(step, Some(parent)));
            } else if let Some(report) = reports.get_mut(&id) {
                report.apply(event);
            }
        }
        reports.retain(|_, report| report.time.is_some());
        Self(reports)
    }
}
