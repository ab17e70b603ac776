//! What a run found, printed as Markdown.

use std::fmt;

use crate::contender::Contender;
use crate::row::{Goal, Quantity, Row};

#[derive(Default)]
pub struct Results {
    pub rows: Vec<Row>,
    figures: Vec<(String, String)>,
}

impl Results {
    /// The rows that are times.
    fn times(&self) -> Vec<&Row> {
        let rows = self.rows.iter();
        rows.filter(|row| row.quantity == Quantity::Seconds)
            .collect()
    }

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

fn time(seconds: f64) -> String {
    Quantity::Seconds.show(seconds)
}

pub fn factor(speed: f64) -> String {
    let decimals = match speed {
        ..10.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    format!("{speed:.decimals$}x")
}

fn cell(row: &Row, contender: Contender) -> String {
    match (row.median(contender), row.speed(contender, Contender::Nvcc)) {
        (Some(seconds), Some(speed)) if contender != Contender::Nvcc => {
            format!("{} ({})", time(seconds), factor(speed))
        }
        (seconds, _) => seconds.map(time).unwrap_or_default(),
    }
}

/// A figure's spread as text. One round has none.
fn range((low, high): (f64, f64), show: impl Fn(f64) -> String) -> String {
    match low < high {
        true => format!("{} to {}", show(low), show(high)),
        false => String::new(),
    }
}

/// A row of the table of goals. A speed's spread runs from the worst pairing of the two spreads to the best.
fn beside_goal(row: &Row, contender: Contender, goal: Goal) -> Option<Vec<String>> {
    let (low, high) = row.spread(contender)?;
    let rounds = row.rounds(contender).len();
    let (figure, spread, rounds, target, is_met) = match goal {
        Goal::Faster(least, peer) => {
            let (speed, (peer_low, peer_high)) = (row.speed(contender, peer)?, row.spread(peer)?);
            (
                factor(speed),
                range((peer_low / high, peer_high / low), factor),
                format!("{rounds} and {}", row.rounds(peer).len()),
                format!("{least}x {peer}"),
                speed >= least,
            )
        }
        Goal::AtMost(most) => {
            let (value, show) = (row.median(contender)?, |value| row.quantity.show(value));
            (
                show(value),
                range((low, high), show),
                rounds.to_string(),
                format!("at most {}", show(most)),
                value <= most,
            )
        }
    };
    let verdict = if is_met { "yes" } else { "NO" }.into();
    Some(vec![
        row.work.clone(),
        contender.to_string(),
        figure,
        target,
        verdict,
        spread,
        rounds,
    ])
}

/// A contender's median with its spread and its number of rounds.
fn in_full(row: &Row, contender: Contender) -> Option<Vec<String>> {
    let show = |value| row.quantity.show(value);
    Some(vec![
        row.work.clone(),
        contender.to_string(),
        show(row.median(contender)?),
        range(row.spread(contender)?, show),
        row.rounds(contender).len().to_string(),
    ])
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
        let goals = self.rows.iter().flat_map(|row| {
            (row.goals.iter()).filter_map(|&(contender, goal)| beside_goal(row, contender, goal))
        });
        let heading = [
            "Work",
            "Front end",
            "Figure",
            "Target",
            "Met",
            "Spread",
            "Rounds",
        ];
        table(f, heading.map(String::from).into(), goals.collect())?;
        let line = |first: &str, cell: &dyn Fn(Contender) -> String| {
            [first.to_owned()]
                .into_iter()
                .chain(Contender::ALL.map(cell))
                .collect()
        };
        let times = self
            .times()
            .into_iter()
            .map(|row| line(&row.work, &|contender| cell(row, contender)));
        table(
            f,
            line("Median time (speed against nvcc)", &|contender| {
                contender.to_string()
            }),
            times.collect(),
        )?;
        let all = (self.rows.iter())
            .flat_map(|row| Contender::ALL.map(|contender| in_full(row, contender)));
        let heading = ["Work", "Contender", "Median", "Spread", "Rounds"];
        table(f, heading.map(String::from).into(), all.flatten().collect())?;
        let figures = self
            .figures
            .iter()
            .map(|(what, value)| vec![what.clone(), value.clone()]);
        table(f, vec!["Figure".into(), "Value".into()], figures.collect())
    }
}
