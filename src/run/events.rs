//! The one stream of events from which `--explain`, the trace, the statistics and the log are made.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use tracing::{debug, trace};

use super::outcome::ExitStatus;
use crate::cache::Verdict;
use crate::config::Size;
use crate::plan::{Step, StepId};
use crate::remote::Traffic;
use crate::store::Key;
use crate::system::{lock, thread_cpu};
use crate::text::counted;

/// Something that has happened to one step.
#[derive(Debug)]
pub enum Event {
    /// It joins the compile, on behalf of the step `parent`.
    Added {
        step: Arc<Step>,
        parent: StepId,
    },
    /// The cache has been asked. `key` is `None` for a step that has none.
    LookedUp {
        verdict: Verdict,
        key: Option<Key>,
        span: TimeSpan,
    },
    /// Its result is a hit from `place`. The run that made it took `saved_cpu`.
    Found {
        place: Place,
        saved_cpu: Duration,
    },
    /// Its work has been done once. `usage` is `None` if it started no tool itself.
    Ran {
        status: ExitStatus,
        span: TimeSpan,
        usage: Option<Usage>,
    },
    /// A farm has done its work. It waited there for `queued`, and a worker took `worker_time`.
    RanRemotely {
        status: ExitStatus,
        span: TimeSpan,
        queued: Duration,
        worker_time: Duration,
    },
    /// Bytes have gone to or from a server on its behalf.
    Moved(Traffic),
    /// Its result has been stored after a miss, or could not be. This verdict is the last.
    Stored {
        verdict: Verdict,
        span: TimeSpan,
    },
    Noted(Note),
}

/// Where a step's result has come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    /// This machine has run it, or had it in its own cache.
    Local,
    SharedCache,
    Farm,
}

/// A remark on a step, for `--explain`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Note {
    /// The precompiled headers that a step has chosen, and how many of their layers are new.
    Precompiled {
        headers: usize,
        layers: usize,
        built: usize,
    },
    /// How much of the host text is precompiled.
    PrecompiledText { bytes: u64, is_new: bool },
    /// The place in the source before which they end, and why they do.
    PrecompiledUpTo { place: String, why: String },
    /// Why a step has no precompiled headers at all.
    NotPrecompiled(String),
    /// Why a step had to run a second time, without precompiled headers.
    CompiledAgain(&'static str),
    /// Why a step that was meant for a farm has run on this machine.
    RanLocally(String),
    /// Why the shared cache has given or taken nothing.
    NotShared(String),
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Precompiled {
                headers,
                layers,
                built,
            } => {
                let (headers, layers) = (counted(*headers, "header"), counted(*layers, "layer"));
                write!(f, "{headers} in {layers}, {built} of them built now")
            }
            Self::PrecompiledText { bytes, is_new } => {
                let when = if *is_new { "now" } else { "before" };
                write!(
                    f,
                    "the first {} of the host text, built {when}",
                    Size(*bytes)
                )
            }
            Self::PrecompiledUpTo { place, why } => write!(f, "ending before {place}: {why}"),
            Self::NotPrecompiled(why) => write!(f, "no precompiled headers: {why}"),
            Self::CompiledAgain(why) => {
                write!(f, "compiled again without precompiled headers: {why}")
            }
            Self::RanLocally(why) => write!(f, "ran locally: {why}"),
            Self::NotShared(why) => write!(f, "the shared cache {why}"),
        }
    }
}

/// What a tool's process, with its children, has used.
#[derive(Debug, Clone, Copy)]
pub struct Usage {
    pub cpu: Duration,
    pub peak_memory: u64,
}

/// A stretch of work on one thread.
#[derive(Debug, Clone, Copy)]
pub struct TimeSpan {
    pub start: SystemTime,
    pub wall: Duration,
    /// The CPU time of cudrive's own thread, without that of any tool.
    pub own_cpu: Duration,
}

/// The beginning of a [`TimeSpan`]. It must be stopped on the thread that started it.
pub struct Stopwatch {
    start: SystemTime,
    own_cpu: Duration,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self {
            start: SystemTime::now(),
            own_cpu: thread_cpu(),
        }
    }

    pub fn stop(self) -> TimeSpan {
        TimeSpan {
            start: self.start,
            wall: self.start.elapsed().unwrap_or_default(),
            own_cpu: thread_cpu().saturating_sub(self.own_cpu),
        }
    }
}

/// The events of one compile, in the order in which they happen.
pub struct Events {
    stream: Mutex<Vec<(StepId, Event)>>,
    next_id: AtomicUsize,
}

impl Events {
    /// `planned` is the number of steps in the plan. Those that are added later count on from there.
    pub fn new(planned: usize) -> Self {
        Self {
            stream: Mutex::default(),
            next_id: planned.into(),
        }
    }

    pub fn new_id(&self) -> StepId {
        StepId(self.next_id.fetch_add(1, Ordering::Relaxed))
    }

    pub fn emit(&self, id: StepId, event: Event) {
        log(id, &event);
        lock(&self.stream).push((id, event));
    }

    /// The CPU time that a step's runs have taken since it was last looked up, here or on a farm.
    pub fn cpu_of_runs(&self, id: StepId) -> Duration {
        let stream = lock(&self.stream);
        let own = stream.iter().rev().filter(|(of, _)| *of == id);
        let cpu = |(_, event): &(StepId, Event)| match event {
            Event::LookedUp { .. } => None,
            Event::Ran { span, usage, .. } => Some(usage.map_or(span.own_cpu, |it| it.cpu)),
            Event::RanRemotely { worker_time, .. } => Some(*worker_time),
            _ => Some(Duration::ZERO),
        };
        own.map_while(cpu).sum()
    }

    pub fn take(&self) -> Vec<(StepId, Event)> {
        std::mem::take(&mut lock(&self.stream))
    }
}

fn log(id: StepId, event: &Event) {
    match event {
        Event::Added { step, parent } => debug!("step {id}: {}, for step {parent}", step.title()),
        Event::LookedUp {
            verdict,
            key: Some(key),
            ..
        } => {
            debug!(
                "step {id}: {verdict}, under the key\n{}",
                key.to_string().trim_end()
            );
        }
        Event::LookedUp { verdict, .. } => debug!("step {id}: {verdict}"),
        Event::Ran {
            status,
            span,
            usage,
        } => {
            debug!(
                "step {id}: ended with status {} after {:?}",
                status.code(),
                span.wall
            );
            trace!("step {id}: {span:?}, {usage:?}");
        }
        Event::RanRemotely { status, span, .. } => debug!(
            "step {id}: ended on the farm with status {} after {:?}",
            status.code(),
            span.wall
        ),
        Event::Found { place, saved_cpu } => trace!("step {id}: {place:?} saves {saved_cpu:?}"),
        Event::Moved(traffic) => debug!("step {id}: {traffic}"),
        Event::Stored {
            verdict: Verdict::Miss(_),
            ..
        } => debug!("step {id}: stored"),
        Event::Stored { verdict, .. } => debug!("step {id}: {verdict}"),
        Event::Noted(note) => debug!("step {id}: {note}"),
    }
}
