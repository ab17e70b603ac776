//! Two cudrive programs, measured in turns on the same work.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::contender::Contender;
use crate::measure::{measure, median};
use crate::results::table;
use crate::row::{self, Build, Quantity};
use crate::support::{CUDRIVE, Cmd};

/// The ratio above which a row counts as worse.
const TOLERANCE: f64 = 1.05;
/// The fewest rounds that can bound a median with 95% confidence.
pub const ENOUGH_ROUNDS: usize = 6;

/// One value for the old program and one for the new, in that order.
pub type Pair<T> = [T; 2];

struct Row {
    work: String,
    quantity: Quantity,
    rounds: Vec<Pair<f64>>,
}

/// The rows of a run with `--against`. It displays as a Markdown table.
pub struct Comparison {
    programs: Pair<PathBuf>,
    rows: Vec<Row>,
}

impl Comparison {
    pub fn new(old: PathBuf) -> Self {
        Self {
            programs: [old, CUDRIVE.into()],
            rows: Vec::new(),
        }
    }

    /// Sets each program up in a place of its own.
    pub fn sides<T>(&self, set_up: impl Fn(&Path) -> T) -> Pair<T> {
        self.programs.each_ref().map(|program| set_up(program))
    }

    /// Adds a row for each front end that both programs raced with.
    pub fn add_raced(&mut self, row: &row::Row) {
        for contender in Contender::CUDRIVE {
            let [old, new] = [Build::Old, Build::This]
                .map(|build| row.samples.get(&(contender, build)).into_iter().flatten());
            for (&old, &new) in old.zip(new) {
                self.add(
                    &format!("{}: {contender}", row.work),
                    row.quantity,
                    [old, new],
                );
            }
        }
    }

    /// Adds one round to the row of `work`.
    pub fn add(&mut self, work: &str, quantity: Quantity, values: Pair<f64>) {
        let index = self.row(work, quantity);
        self.rows[index].rounds.push(values);
    }

    /// Times one round of `work`. The side that goes first changes with each round and each row.
    fn time<T>(&mut self, work: &str, sides: &Pair<T>, command: impl Fn(&T) -> Cmd<'_>) {
        let index = self.row(work, Quantity::Seconds);
        let rounds = &mut self.rows[index].rounds;
        let first = (index + rounds.len()) % 2;
        let mut measured = [first, 1 - first].map(|side| measure(command(&sides[side])));
        measured.swap(0, first);
        rounds.push(measured.each_ref().map(|side| side.seconds));
    }

    /// Times a command that changes nothing, after one unmeasured round.
    pub fn repeat<T>(
        &mut self,
        work: &str,
        rounds: usize,
        sides: &Pair<T>,
        command: impl Fn(&T) -> Cmd<'_>,
    ) {
        for side in sides {
            measure(command(side));
        }
        for _ in 0..rounds {
            self.time(work, sides, &command);
        }
    }

    fn row(&mut self, work: &str, quantity: Quantity) -> usize {
        let known = self.rows.iter().position(|row| row.work == work);
        known.unwrap_or_else(|| {
            self.rows.push(Row {
                work: work.into(),
                quantity,
                rounds: Vec::new(),
            });
            self.rows.len() - 1
        })
    }
}

impl Row {
    /// The ratio is taken within each round, so that a slow spell of the machine cancels out.
    fn cells(&self) -> Vec<String> {
        let side = |side: usize| {
            let value = median(&Vec::from_iter(self.rounds.iter().map(|round| round[side])));
            self.quantity.show(value)
        };
        let mut ratios = Vec::from_iter(self.rounds.iter().map(|[old, new]| new / old));
        ratios.sort_by(f64::total_cmp);
        let outside = outside_the_interval(ratios.len());
        let (low, high) = (ratios[outside], ratios[ratios.len() - 1 - outside]);
        let verdict = if ratios.len() < ENOUGH_ROUNDS {
            "too few rounds"
        } else if low > TOLERANCE {
            "YES"
        } else if high <= TOLERANCE {
            "no"
        } else {
            "unsettled"
        };
        vec![
            self.work.clone(),
            side(0),
            side(1),
            format!("{:.3}", median(&ratios)),
            format!("{low:.2} to {high:.2}"),
            ratios.len().to_string(),
            verdict.into(),
        ]
    }
}

/// The number of sorted samples that lie beyond each end of their median's 95% confidence interval.
///
/// This is the sign test in its normal approximation. It leaves none out of fewer than nine samples.
fn outside_the_interval(samples: usize) -> usize {
    let samples = samples as f64;
    ((samples - 1.96 * samples.sqrt() - 1.0) / 2.0) as usize
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [old, new] = self.programs.each_ref().map(|program| program.display());
        writeln!(f, "old: {old}\nnew: {new}\n")?;
        let heading = [
            "Row",
            "Old",
            "New",
            "New / old",
            "Range",
            "Rounds",
            "Over 5% worse",
        ];
        let rows = self.rows.iter().map(Row::cells).collect();
        table(f, heading.map(String::from).into(), rows)
    }
}
