//! `--trace`: a Chrome trace that all the compiles of a build add to. `profile/` reads it.

mod file;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::timeline::{StepReport, Timeline};
use crate::cache::Verdict;
use crate::error::{Error, Result};
use crate::inputs::Miss;
use crate::plan::{FileType, StepId};
use crate::text::{OsText, joined};

/// Adds one event for each step of a compile that has run in `cwd`. `after` holds the plan's edges.
pub fn append_from(
    cwd: &Path,
    path: &Path,
    timeline: &Timeline,
    after: &BTreeMap<StepId, Vec<StepId>>,
) -> Result<()> {
    let timed = timeline
        .0
        .iter()
        .filter_map(|(id, report)| Some((since_epoch(report.time.as_ref()?.start), id, report)));
    let mut finished: Vec<_> = timed.collect();
    finished.sort_by_key(|(start, ..)| *start);
    let Some(&(first_start, ..)) = finished.first() else {
        return Ok(());
    };
    // A process id alone would not do: it comes round again, and soonest in containers.
    let compile = format!("{:x}-{}", first_start.as_micros(), std::process::id());
    let cores = std::thread::available_parallelism().ok();
    // Steps that overlap get rows of their own in a viewer.
    let mut lanes: Vec<Duration> = Vec::new();
    let events = finished.into_iter().map(|(start, id, report)| {
        let lane = lanes
            .iter()
            .position(|&free| free <= start)
            .unwrap_or(lanes.len());
        lanes.resize(lanes.len().max(lane + 1), Duration::ZERO);
        lanes[lane] = start + report.wall();
        let mut args = facts(report);
        args["step"] = json!(id);
        args["after"] = json!(after.get(id).map_or(&[][..], Vec::as_slice));
        args["compile"] = json!(compile);
        args["directory"] = json!(OsText(cwd));
        args["cores"] = json!(cores);
        let event = json!({
            "name": report.step.title(),
            "cat": report.step.kind,
            "ph": "X",
            "ts": start.as_micros(),
            "dur": report.wall().as_micros(),
            "pid": std::process::id(),
            "tid": lane,
            "args": args,
        });
        (report.parent.is_some(), event.to_string())
    });
    let mut events: Vec<_> = events.collect();
    events.sort_by_key(|(is_helper, _)| *is_helper);
    let events = events.into_iter().map(|(_, event)| event);
    file::add(path, &joined(events, ",\n")).map_err(|error| refusal(path, &error))
}

/// Fails as a compile would that cannot add to this trace.
pub fn check_trace(path: &Path) -> Result<()> {
    (file::open(path).map(drop)).map_err(|error| refusal(path, &error))
}

fn refusal(path: &Path, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::InvalidData => Error::new(format!(
            "cannot add to the trace {}: {error}",
            path.display()
        ))
        .fix("give --trace a new file"),
        _ => Error::cannot_write(path, error),
    }
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// The fields of an event's `args` that follow from its step alone.
fn facts(report: &StepReport) -> Value {
    let step = &report.step;
    // `--plan` shows the commands of the steps that it knows beforehand.
    let command = report
        .parent
        .map(|_| Vec::from_iter(step.words("SCRATCH".as_ref()).into_iter().map(OsText)));
    let mut args = json!({
        "parent": report.parent,
        "command": command.filter(|words| !words.is_empty()),
        "status": report.status.code(),
        "cache": report.verdict.as_ref().map(ToString::to_string),
        "cpu_us": report.usage.map(|usage| usage.cpu.as_micros()),
        "own_cpu_us": report.own_cpu.as_micros(),
        "peak_bytes": report.usage.map(|usage| usage.peak_memory),
        "place": report.place,
        "sent_bytes": report.traffic.sent,
        "received_bytes": report.traffic.received,
    });
    let micros = |time: Option<Duration>| json!(time.map(|time| time.as_micros()));
    let base_dir = match &report.verdict {
        Some(Verdict::Miss(Miss::Elsewhere(dir))) => Some(OsText(dir)),
        _ => None,
    };
    let objects = (step.inputs.iter())
        .filter(|file| file.file_type == FileType::Object)
        .filter_map(|file| file.outside_scratch().map(OsText));
    let objects = Some(Vec::from_iter(objects)).filter(|objects| !objects.is_empty());
    let output = (step.outputs.iter())
        .filter(|file| file.file_type != FileType::MakeRule && report.parent.is_none())
        .find_map(|file| file.outside_scratch().map(OsText));
    // Most steps have few of these, and a large build has many steps.
    let optional = [
        ("source", json!(step.source.as_ref().map(OsText))),
        ("target", json!(step.target)),
        ("objects", json!(objects)),
        ("output", json!(output)),
        ("base_dir_to_hit", json!(base_dir)),
        ("queued_us", micros(report.queued)),
        ("worker_us", micros(report.worker_time)),
        ("saved_cpu_us", micros(report.saved_cpu)),
    ];
    for (name, value) in optional.into_iter().filter(|(_, value)| !value.is_null()) {
        args[name] = value;
    }
    args
}
