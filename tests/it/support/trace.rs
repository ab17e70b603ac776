//! Reads the Chrome trace that `--trace` writes.

use std::path::Path;

use serde::Deserialize;

use super::Sandbox;

/// One finished step. Times are in microseconds.
#[derive(Debug, Deserialize)]
pub struct Span {
    pub name: String,
    pub pid: u32,
    pub ts: u64,
    pub dur: u64,
    pub args: serde_json::Value,
}

impl Sandbox {
    /// The format lets the array stay open, so that a whole build can append to one file.
    #[track_caller]
    pub fn trace(&self, file: impl AsRef<Path>) -> Vec<Span> {
        let text = self.text(file);
        let closed = format!("{}]", text.trim_end().trim_end_matches([',', ']']));
        let events: Vec<serde_json::Value> = serde_json::from_str(&closed).unwrap();
        let spans = events.into_iter().filter(|event| event["ph"] == "X");
        spans
            .map(|event| serde_json::from_value(event).unwrap())
            .collect()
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
