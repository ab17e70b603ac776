//! `--trace`: a Chrome trace that all the compiles of a build add to.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;

use super::done::Done;
use crate::error::{Error, Result};
use crate::plan::{Graph, Plan};
use crate::text::joined;

/// Each writer replaces this with its events and writes it again, so the file is always JSON.
const END: &str = "\n]\n";

pub fn append(path: &Path, plan: &Plan, graph: &Graph, done: &[Option<Done>]) -> Result<()> {
    let mut finished: Vec<_> = done
        .iter()
        .enumerate()
        .filter_map(|(index, done)| Some((index, done.as_ref()?)))
        .collect();
    finished.sort_by_key(|(_, done)| done.start);
    let mut lanes: Vec<Duration> = Vec::new();
    let events = finished.into_iter().map(|(index, done)| {
        let start = done.start.duration_since(UNIX_EPOCH).unwrap_or_default();
        let lane = lanes
            .iter()
            .position(|&free| free <= start)
            .unwrap_or(lanes.len());
        lanes.resize(lanes.len().max(lane + 1), Duration::ZERO);
        lanes[lane] = start + done.wall;
        let step = &plan.steps[index];
        let event = json!({
            "name": step.title(),
            "cat": step.kind,
            "ph": "X",
            "ts": start.as_micros(),
            "dur": done.wall.as_micros(),
            "pid": std::process::id(),
            "tid": lane,
            "args": {
                "step": index,
                "after": graph.after[index],
                "status": done.status.code(),
                "cache": done.cache.as_ref().map(|account| account.verdict.to_string()),
                "cpu_us": done.usage.map(|usage| usage.cpu.as_micros()),
                "peak_bytes": done.usage.map(|usage| usage.peak_memory),
            },
        });
        event.to_string()
    });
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
