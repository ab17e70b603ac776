//! `--trace`: a Chrome trace that all the compiles of a build add to.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;

use super::timeline::Timeline;
use crate::error::{Error, Result};
use crate::plan::StepId;
use crate::text::{OsText, joined};

/// The end of a trace. Each writer replaces it with its events and writes it again, so the file is always JSON.
const END: &str = "\n]\n";

/// Adds one event for each step. `after` holds the plan's edges.
pub fn append(
    path: &Path,
    timeline: &Timeline,
    after: &BTreeMap<StepId, Vec<StepId>>,
) -> Result<()> {
    let timed = timeline
        .0
        .iter()
        .filter_map(|(id, report)| Some((report.time.as_ref()?.start, id, report)));
    let mut finished: Vec<_> = timed.collect();
    finished.sort_by_key(|(start, ..)| *start);
    // Steps that overlap get rows of their own in a viewer.
    let mut lanes: Vec<Duration> = Vec::new();
    let events = finished.into_iter().map(|(start, id, report)| {
        let (start, step) = (
            start.duration_since(UNIX_EPOCH).unwrap_or_default(),
            &report.step,
        );
        let lane = lanes
            .iter()
            .position(|&free| free <= start)
            .unwrap_or(lanes.len());
        lanes.resize(lanes.len().max(lane + 1), Duration::ZERO);
        lanes[lane] = start + report.wall();
        // `--plan` shows the commands of the steps that it knows beforehand.
        let command = report
            .parent
            .map(|_| Vec::from_iter(step.words("SCRATCH".as_ref()).into_iter().map(OsText)));
        let event = json!({
            "name": step.title(),
            "cat": step.kind,
            "ph": "X",
            "ts": start.as_micros(),
            "dur": report.wall().as_micros(),
            "pid": std::process::id(),
            "tid": lane,
            "args": {
                "step": id,
                "after": after.get(id).map_or(&[][..], Vec::as_slice),
                "parent": report.parent,
                "command": command.filter(|words| !words.is_empty()),
                "status": report.status.code(),
                "cache": report.verdict.as_ref().map(ToString::to_string),
                "cpu_us": report.usage.map(|usage| usage.cpu.as_micros()),
                "own_cpu_us": report.own_cpu.as_micros(),
                "peak_bytes": report.usage.map(|usage| usage.peak_memory),
            },
        });
        (report.parent.is_some(), event.to_string())
    });
    let mut events: Vec<_> = events.collect();
    events.sort_by_key(|(is_helper, _)| *is_helper);
    let events = events.into_iter().map(|(_, event)| event);
    write(path, &joined(events, ",\n")).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => Error::new(format!(
            "cannot add to the trace {}: {error}",
            path.display()
        ))
        .fix("give --trace a new file"),
        _ => Error::cannot_write(path, &error),
    })
}

fn write(path: &Path, events: &str) -> io::Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    let mut file = std::fs::File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    file.lock()?;
    let length = file.metadata()?.len();
    if length == 0 {
        // This may be a pipe, which cannot seek.
        let written = file.write_all(format!("[\n{events}{END}").as_bytes());
        return written.inspect_err(|_| _ = file.set_len(0));
    }
    let end = file.seek(SeekFrom::Start(length.saturating_sub(END.len() as u64)))?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail)?;
    if tail != END.as_bytes() {
        return Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "it holds something else",
        ));
    }
    let added = file.write_all_at(format!(",\n{events}{END}").as_bytes(), end);
    // On a full disk, the other compiles' events stay readable.
    added.inspect_err(|_| {
        _ = file
            .set_len(length)
            .and_then(|()| file.write_all_at(&tail, end))
    })
}
