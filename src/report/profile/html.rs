//! A profile as one HTML page that needs no other file and no network.
//!
//! All that comes from a trace reaches the page as JSON, which its script shows as text.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use serde::Serialize;

use super::facts;
use super::json::ProfileFields;
use super::labels::Labels;
use crate::diagnose::Finding;
use crate::error::{Error, Result};
use crate::profile::{Place, Profile, Step};

/// The page. Its one `@SCRIPTS@` and its one `@STYLE@` are filled in.
const FRAME: &str = include_str!("page/frame.html");
const STYLE: &str = include_str!("page/style.css");
const SCRIPTS: [&str; 4] = [
    include_str!("page/figures.js"),
    include_str!("page/tables.js"),
    include_str!("page/timeline.js"),
    include_str!("page/main.js"),
];

/// What the page's script is given.
#[derive(Serialize)]
struct Data<'a> {
    headline: Vec<String>,
    topics: Vec<(&'static str, Vec<String>)>,
    findings: &'a [Finding],
    /// The JSON report, without the files' steps.
    report: ProfileFields<'a>,
    /// The name of each file of `report`.
    labels: Vec<&'a str>,
    /// The cores in use, in equal parts of the build.
    load: Vec<f32>,
    critical: &'a [usize],
    /// The texts that the steps name by their indices, since there are few and they repeat.
    words: Vec<String>,
    steps: Vec<StepRow>,
}

/// One step, as an array. `page/main.js` names its fields.
#[derive(Serialize)]
struct StepRow(
    usize,
    /// Its kind, tool, target and verdict, as indices into the words.
    [usize; 4],
    Place,
    /// Its start, its length and its CPU time with a worker's, in microseconds.
    [u64; 3],
    Option<u64>,
    /// The bytes that it moved.
    u64,
    /// Its row in the timeline, if it is drawn.
    Option<usize>,
    /// 1 if it failed.
    u8,
);

pub fn page(profile: &Profile, findings: &[Finding]) -> Result<String> {
    const LOAD_SAMPLES: u32 = 2000;
    let (steps, labels) = (&profile.build.steps, Labels::of(profile));
    let mut ranks = vec![0; profile.files.len()];
    for (rank, (file, _)) in profile.files.iter().enumerate() {
        ranks[*file] = rank;
    }
    let (mut words, mut indices) = (Vec::new(), HashMap::new());
    let mut index = |word: &str| match indices.get(word) {
        Some(&at) => at,
        None => {
            indices.insert(word.to_owned(), words.len());
            words.push(word.to_owned());
            words.len() - 1
        }
    };
    let rows = steps.iter().zip(lanes(steps)).map(|(step, lane)| {
        let target = step.target.map(|it| it.to_string()).unwrap_or_default();
        let verdict = step.verdict.as_ref().map_or("", |verdict| &verdict.0);
        let (span, work) = (&step.span, (step.work() * 1e6).round() as u64);
        StepRow(
            ranks[step.file],
            [&step.kind, step.tool.name(), &target, verdict].map(&mut index),
            step.place,
            [span.start, span.end - span.start, work],
            step.peak_bytes,
            step.traffic.sent.saturating_add(step.traffic.received),
            lane,
            step.has_failed.into(),
        )
    });
    let load = profile.cores_in_use.averages(&profile.span, LOAD_SAMPLES);
    let data = Data {
        headline: facts::headline(profile),
        topics: facts::topics(profile, &labels),
        findings,
        report: ProfileFields::new(profile, false),
        labels: Vec::from_iter(profile.files.iter().map(|(file, _)| labels.file(*file))),
        load: load.into_iter().map(|level| level as f32).collect(),
        critical: &profile.critical_path,
        steps: rows.collect(),
        words,
    };
    // Only `<` can end a script or begin a comment in it, and in JSON it occurs only within strings.
    let data = serde_json::to_string(&data).map_err(Error::new)?;
    let scripts = format!(
        "<script type=\"application/json\" id=\"data\">{}</script>\n<script>\n\"use strict\";\n{}</script>",
        data.replace('<', "\\u003c"),
        SCRIPTS.join("\n"),
    );
    Ok((FRAME.replacen("@STYLE@", STYLE, 1)).replacen("@SCRIPTS@", &scripts, 1))
}

/// A row of the timeline for each step, so that none overlap. The farm's rows come after this machine's.
fn lanes(steps: &[Step]) -> Vec<Option<usize>> {
    let (mut lanes, mut count) = (vec![None; steps.len()], 0);
    for is_farm in [false, true] {
        let (mut busy, mut free) = (BinaryHeap::new(), BinaryHeap::new());
        for (at, step) in steps.iter().enumerate() {
            if step.is_frame || (step.place == Place::Farm) != is_farm {
                continue;
            }
            while let Some(&Reverse((end, lane))) = busy.peek()
                && end <= step.span.start
            {
                busy.pop();
                free.push(Reverse(lane));
            }
            let lane = free.pop().map_or(count, |Reverse(lane)| lane);
            count = count.max(lane + 1);
            busy.push(Reverse((step.span.end, lane)));
            lanes[at] = Some(lane);
        }
    }
    lanes
}
