//! What a run found, printed as Markdown.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use crate::contender::Contender;
use crate::measure::median;

/// The seconds that each contender took for one kind of work, a sample per round.
pub struct Row {
    pub work: String,
    pub samples: BTreeMap<Contender, Vec<f64>>,
}

impl Row {
    pub fn new(work: impl Into<String>) -> Self {
        Self {
            work: work.into(),
            samples: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, contender: Contender, seconds: f64) {
        self.samples.entry(contender).or_default().push(seconds);
    }

    pub fn seconds(&self, contender: Contender) -> Option<f64> {
        self.samples.get(&contender).map(|samples| median(samples))
    }

    /// How many times faster `contender` is than `other`, if both took part.
    pub fn speed(&self, contender: Contender, other: Contender) -> Option<f64> {
        Some(self.seconds(other)? / self.seconds(contender)?)
    }
}

#[derive(Default)]
pub struct Results {
    pub rows: Vec<Row>,
    figures: Vec<(String, String)>,
}

impl Results {
    /// Adds a figure that the table of times does not show.
    pub fn figure(&mut self, what: impl Into<String>, value: String) {
        self.figures.push((what.into(), value));
    }

    /// Adds the ratio of two times.
    pub fn ratio(&mut self, what: impl Into<String>, seconds: f64, other: f64) {
        self.figure(
            what,
            format!(
                "{:.3} ({} / {})",
                seconds / other,
                time(seconds),
                time(other)
            ),
        );
    }
}

pub fn time(seconds: f64) -> String {
    format!("{:.2?}", Duration::from_secs_f64(seconds))
}

pub fn factor(speed: f64) -> String {
    let decimals = if speed < 10.0 { 2 } else { 0 };
    format!("{speed:.decimals$}x")
}

fn cell(row: &Row, contender: Contender) -> String {
    match (
        row.seconds(contender),
        row.speed(contender, Contender::Nvcc),
    ) {
        (Some(seconds), Some(speed)) if contender != Contender::Nvcc => {
            format!("{} ({})", time(seconds), factor(speed))
        }
        (seconds, _) => seconds.map(time).unwrap_or_default(),
    }
}

pub fn table(
    f: &mut fmt::Formatter<'_>,
    heading: Vec<String>,
    rows: Vec<Vec<String>>,
) -> fmt::Result {
    if rows.is_empty() {
        return Ok(());
    }
    let width = |column: usize| {
        rows.iter()
            .chain([&heading])
            .map(|row| row[column].len())
            .max()
            .unwrap()
    };
    let rule = (0..heading.len())
        .map(|column| "-".repeat(width(column)))
        .collect();
    for row in [&heading, &rule].into_iter().chain(&rows) {
        for (column, cell) in row.iter().enumerate() {
            write!(f, "| {cell:0$} ", width(column))?;
        }
        writeln!(f, "|")?;
    }
    writeln!(f)
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |first: &str, cell: &dyn Fn(Contender) -> String| {
            [first.to_owned()]
                .into_iter()
                .chain(Contender::ALL.map(cell))
                .collect()
        };
        let times = self
            .rows
            .iter()
            .map(|row| line(&row.work, &|contender| cell(row, contender)));
        table(
            f,
            line("Median time (speed against nvcc)", &|contender| {
                contender.to_string()
            }),
            times.collect(),
        )?;
        let figures = self
            .figures
            .iter()
            .map(|(what, value)| vec![what.clone(), value.clone()]);
        table(f, vec!["Figure".into(), "Value".into()], figures.collect())
    }
}
