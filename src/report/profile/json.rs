//! A profile for a program. A figure that the trace does not hold is `null`.

use serde::Serialize;

use crate::cuda::Target;
use crate::profile::{Cause, Place, Profile, Served, Step, Total, seconds};
use crate::remote::Traffic;

/// The fields that `profile` adds to the top level of its report.
#[derive(Serialize)]
pub struct ProfileFields<'a> {
    wall_seconds: Seconds,
    #[serde(flatten)]
    total: TotalJson,
    most_bytes_at_once: Option<u64>,
    cores: Option<u32>,
    idle_share: Option<f64>,
    compiles: usize,
    most_compiles_at_once: usize,
    paused_seconds: Seconds,
    is_cut: bool,
    command: Option<CommandJson>,
    tools: Vec<Row<ToolJson>>,
    targets: Vec<Row<TargetJson>>,
    critical_path: PathJson<'a>,
    cache: CacheJson<'a>,
    farm: FarmJson,
    files: Vec<Row<FileJson<'a>>>,
}

/// A time, which is written to the microsecond.
struct Seconds(f64);

impl Serialize for Seconds {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // The sum of no numbers is minus zero.
        serializer.serialize_f64((self.0.abs() * 1e6).round() / 1e6)
    }
}

#[derive(Serialize)]
struct TotalJson {
    cpu_seconds: Seconds,
    worker_seconds: Seconds,
    peak_bytes: Option<u64>,
    step_count: usize,
    hit_count: usize,
}

/// Something that steps work for, with their total.
#[derive(Serialize)]
struct Row<T> {
    #[serde(flatten)]
    what: T,
    #[serde(flatten)]
    total: TotalJson,
}

#[derive(Serialize)]
struct ToolJson {
    name: &'static str,
}

#[derive(Serialize)]
struct TargetJson {
    target: Option<Target>,
}

#[derive(Serialize)]
struct FileJson<'a> {
    path: String,
    output: Option<String>,
    is_link: bool,
    compiles: usize,
    wall_seconds: Seconds,
    steps: Vec<StepJson<'a>>,
}

#[derive(Serialize)]
struct StepJson<'a> {
    kind: &'a str,
    target: Option<Target>,
    cpu_seconds: Seconds,
    peak_bytes: Option<u64>,
    cache: Option<&'a str>,
    start_seconds: Seconds,
    wall_seconds: Seconds,
    failed: bool,
    place: Place,
    #[serde(skip_serializing_if = "Option::is_none")]
    saved_cpu_seconds: Option<Seconds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    worker_seconds: Option<Seconds>,
    #[serde(flatten)]
    traffic: Option<TrafficJson>,
}

#[derive(Serialize)]
struct TrafficJson {
    sent_bytes: u64,
    received_bytes: u64,
}

#[derive(Serialize)]
struct CommandJson {
    status: u8,
    wall_seconds: Seconds,
    cpu_seconds: Seconds,
}

#[derive(Serialize)]
struct PathJson<'a> {
    wall_seconds: Seconds,
    steps: Vec<PathStepJson<'a>>,
}

#[derive(Serialize)]
struct PathStepJson<'a> {
    path: String,
    #[serde(flatten)]
    step: StepJson<'a>,
}

#[derive(Serialize)]
struct CacheJson<'a> {
    local: HitsJson,
    shared: HitsJson,
    misses: usize,
    uncached: usize,
    /// The bytes that went for steps which ran on this machine.
    #[serde(flatten)]
    traffic: TrafficJson,
    reasons: Vec<CauseJson<'a>>,
}

#[derive(Serialize)]
struct HitsJson {
    hits: usize,
    saved_cpu_seconds: Option<Seconds>,
    #[serde(flatten)]
    traffic: TrafficJson,
}

#[derive(Serialize)]
struct CauseJson<'a> {
    reason: &'a str,
    meaning: Option<&'static str>,
    is_miss: bool,
    step_count: usize,
    seconds: Seconds,
    culprit: Option<&'a str>,
}

#[derive(Serialize)]
struct FarmJson {
    step_count: usize,
    worker_seconds: Option<Seconds>,
    queued_seconds: Seconds,
    #[serde(flatten)]
    traffic: TrafficJson,
}

impl<'a> ProfileFields<'a> {
    /// Without `lists_steps`, each file's `steps` is empty.
    pub fn new(profile: &'a Profile, lists_steps: bool) -> Self {
        let Profile { build, cache, .. } = profile;
        let file = |index: usize| {
            let file = &build.files[index];
            let steps = build.steps_of(file).take_while(|_| lists_steps);
            FileJson {
                path: profile.name_of(file),
                output: file.output.as_ref().map(|path| profile.shown(path)),
                is_link: file.is_link,
                compiles: file.runs.len(),
                wall_seconds: Seconds(file.wall()),
                steps: steps.map(StepJson::from).collect(),
            }
        };
        let on_path = |step: &'a Step| PathStepJson {
            path: profile.name_of(&build.files[step.file]),
            step: step.into(),
        };
        Self {
            wall_seconds: Seconds(profile.wall()),
            total: profile.total.into(),
            most_bytes_at_once: profile.most_bytes_at_once,
            cores: build.cores,
            idle_share: profile.idle_share(),
            compiles: build.compiles.len(),
            most_compiles_at_once: profile.most_compiles_at_once,
            paused_seconds: Seconds(build.pauses.iter().map(|pause| pause.seconds).sum()),
            is_cut: profile.is_cut,
            command: profile.command.map(|command| CommandJson {
                status: command.status,
                wall_seconds: Seconds(command.wall),
                cpu_seconds: Seconds(command.cpu),
            }),
            tools: rows(&profile.tools, |tool| ToolJson { name: tool.name() }),
            targets: rows(&profile.targets, |target| TargetJson { target }),
            critical_path: PathJson {
                wall_seconds: Seconds(profile.critical_seconds()),
                steps: profile.critical_steps().map(on_path).collect(),
            },
            cache: CacheJson {
                local: (&cache.local).into(),
                shared: (&cache.shared).into(),
                misses: cache.ran(true),
                uncached: cache.ran(false),
                traffic: cache.other_traffic.into(),
                reasons: cache.causes.iter().map(CauseJson::from).collect(),
            },
            farm: FarmJson {
                step_count: cache.farm.steps,
                worker_seconds: cache.farm.seconds.map(Seconds),
                queued_seconds: Seconds(cache.queued),
                traffic: cache.farm.traffic.into(),
            },
            files: rows(&profile.files, file),
        }
    }
}

fn rows<K: Copy, T>(totals: &[(K, Total)], what: impl Fn(K) -> T) -> Vec<Row<T>> {
    let row = |&(key, total): &(K, Total)| Row {
        what: what(key),
        total: total.into(),
    };
    totals.iter().map(row).collect()
}

impl From<Total> for TotalJson {
    fn from(total: Total) -> Self {
        Self {
            cpu_seconds: Seconds(total.cpu),
            worker_seconds: Seconds(total.work - total.cpu),
            peak_bytes: total.peak_bytes,
            step_count: total.steps,
            hit_count: total.hits,
        }
    }
}

impl<'a> From<&'a Step> for StepJson<'a> {
    fn from(step: &'a Step) -> Self {
        Self {
            kind: &step.kind,
            target: step.target,
            cpu_seconds: Seconds(step.cpu),
            peak_bytes: step.peak_bytes,
            cache: step.verdict.as_ref().map(|verdict| &*verdict.0),
            start_seconds: Seconds(seconds(&(0..step.span.start))),
            wall_seconds: Seconds(seconds(&step.span)),
            failed: step.has_failed,
            place: step.place,
            saved_cpu_seconds: step.saved.map(Seconds),
            worker_seconds: step.worker.map(Seconds),
            traffic: (step.traffic != Traffic::default()).then(|| step.traffic.into()),
        }
    }
}

impl From<Traffic> for TrafficJson {
    fn from(traffic: Traffic) -> Self {
        Self {
            sent_bytes: traffic.sent,
            received_bytes: traffic.received,
        }
    }
}

impl From<&Served> for HitsJson {
    fn from(served: &Served) -> Self {
        Self {
            hits: served.steps,
            saved_cpu_seconds: served.seconds.map(Seconds),
            traffic: served.traffic.into(),
        }
    }
}

impl<'a> From<&'a Cause> for CauseJson<'a> {
    fn from(cause: &'a Cause) -> Self {
        Self {
            reason: &cause.reason,
            meaning: cause.meaning,
            is_miss: cause.is_miss,
            step_count: cause.steps,
            seconds: Seconds(cause.seconds),
            culprit: cause.culprit.as_deref(),
        }
    }
}
