//! A compile's events, added up step by step.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::events::{Event, Note, TimeSpan, Usage};
use super::outcome::ExitStatus;
use crate::cache::Verdict;
use crate::inputs::Uncacheable;
use crate::plan::{Step, StepId};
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
            notes: Vec::new(),
        }
    }

    pub fn wall(&self) -> Duration {
        let time = self.time.as_ref();
        time.and_then(|time| time.end.duration_since(time.start).ok())
            .unwrap_or_default()
    }

    fn apply(&mut self, event: Event) {
        let range = |span: TimeSpan| span.start..span.start + span.wall;
        match event {
            Event::Added { .. } => {}
            // A hit whose outputs prove to be lost is looked up again, as a miss.
            Event::LookedUp { verdict, key, span } => {
                self.time = (verdict == Verdict::Hit).then(|| range(span));
                (self.verdict, self.key) = (Some(verdict), key);
                self.own_cpu += span.own_cpu;
            }
            Event::Ran {
                status,
                span,
                usage,
            } => {
                let start = self.time.as_ref().map_or(span.start, |time| time.start);
                self.time = Some(start..range(span).end);
                self.status = status;
                self.usage = self.usage.into_iter().chain(usage).reduce(combined);
                self.own_cpu += span.own_cpu;
            }
            Event::Stored { verdict, span } => {
                self.verdict = Some(verdict);
                self.own_cpu += span.own_cpu;
            }
            Event::Noted(note) => self.notes.push(note),
        }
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
