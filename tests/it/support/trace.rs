//! Reads the Chrome trace that `--trace` writes.

use std::path::Path;

use serde::Deserialize;

use super::Sandbox;

/// One finished step. Times are in microseconds.
#[derive(Debug, Deserialize)]
pub struct Span {
    pub name: String,
    /// The step's kind, such as `ptxas`.
    #[serde(rename = "cat")]
    pub kind: String,
    pid: u32,
    pub ts: u64,
    pub dur: u64,
    pub args: serde_json::Value,
}

impl Span {
    /// What the cache said of the step, as `--explain` words it. `None` if the cache took no part.
    pub fn verdict(&self) -> Option<&str> {
        self.args["cache"].as_str()
    }

    /// The steps of the same compile that this one waited for.
    pub fn awaited<'a>(&'a self, spans: &'a [Self]) -> impl Iterator<Item = &'a Self> {
        let numbers = self.args["after"].as_array().unwrap();
        spans
            .iter()
            .filter(|other| other.pid == self.pid && numbers.contains(&other.args["step"]))
    }
}

impl Sandbox {
    #[track_caller]
    pub fn trace(&self, file: impl AsRef<Path>) -> Vec<Span> {
        serde_json::from_slice(&self.read(file)).unwrap()
    }
}

/// The largest number of `spans` that ran at one moment.
pub fn most_at_once(spans: &[Span]) -> usize {
    let running_at = |time| {
        spans
            .iter()
            .filter(|span| (span.ts..span.ts + span.dur).contains(&time))
            .count()
    };
    spans
        .iter()
        .map(|span| running_at(span.ts))
        .max()
        .unwrap_or(0)
}
