//! `--trace`: a Chrome trace that all the compiles of a build add to.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;

use super::done::Done;
use crate::error::{Error, Result};
use crate::plan::{Graph, Plan};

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
    write(path, &events.collect::<Vec<_>>().join(",\n")).map_err(|error| {
        Error::new(format!(
            "cannot add to the trace {}: {error}",
            path.display()
        ))
        .fix("give --trace a new file in a directory that exists")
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
    if file.metadata()?.len() == 0 {
        return file.write_all(format!("[\n{events}{END}").as_bytes());
    }
    let mut tail = Vec::new();
    let end = file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(END.len() as u64),
    ))?;
    file.read_to_end(&mut tail)?;
    if tail != END.as_bytes() {
        return Err(io::Error::other("it holds something else"));
    }
    file.seek(SeekFrom::Start(end))?;
    file.write_all(format!(",\n{events}{END}").as_bytes())
}
