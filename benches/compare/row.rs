//! One kind of work: what each entrant measured for it, and what cudrive aims for.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::contender::Contender;
use crate::measure::median;

/// Which program is cudrive. It is `Old` only for the other side of `--against`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Build {
    Old,
    This,
}

/// Whose a sample is.
pub type Who = (Contender, Build);

/// What a row's numbers are. Less is better for each.
#[derive(Clone, Copy, PartialEq)]
pub enum Quantity {
    Seconds,
    Bytes,
    Factor,
}

impl Quantity {
    pub fn show(self, value: f64) -> String {
        match self {
            Self::Seconds => format!("{:.2?}", Duration::from_secs_f64(value)),
            Self::Bytes => format!("{:.1} MB", value / 1e6),
            Self::Factor => format!("{value:.3}"),
        }
    }
}

/// What a front end should reach in a row.
#[derive(Clone, Copy)]
pub enum Goal {
    /// At least this many times as fast as the peer.
    Faster(f64, Contender),
    AtMost(f64),
}

pub struct Row {
    pub work: String,
    pub quantity: Quantity,
    /// A sample for each round.
    pub samples: BTreeMap<Who, Vec<f64>>,
    pub goals: Vec<(Contender, Goal)>,
}

impl Row {
    pub fn new(work: impl Into<String>, quantity: Quantity) -> Self {
        Self {
            work: work.into(),
            quantity,
            samples: BTreeMap::new(),
            goals: Vec::new(),
        }
    }

    pub fn add(&mut self, who: Who, sample: f64) {
        self.samples.entry(who).or_default().push(sample);
    }

    /// Takes from `other` the missing samples of those who have no cache, and so do the same work in both rows.
    pub fn with_cacheless_of(mut self, other: &Self) -> Self {
        for (who, samples) in &other.samples {
            if !who.0.has_cache() {
                self.samples.entry(*who).or_insert_with(|| samples.clone());
            }
        }
        self
    }

    pub fn aiming_for(mut self, goals: impl IntoIterator<Item = (Contender, Goal)>) -> Self {
        self.goals.extend(goals);
        self
    }

    pub fn rounds(&self, contender: Contender) -> &[f64] {
        let samples = self.samples.get(&(contender, Build::This));
        samples.map_or(&[], Vec::as_slice)
    }

    pub fn median(&self, contender: Contender) -> Option<f64> {
        let samples = self.rounds(contender);
        (!samples.is_empty()).then(|| median(samples))
    }

    /// The lowest and the highest sample, once a tenth is left out at each end.
    pub fn spread(&self, contender: Contender) -> Option<(f64, f64)> {
        let mut sorted = self.rounds(contender).to_vec();
        sorted.sort_by(f64::total_cmp);
        let outside = sorted.len() / 10;
        Some((*sorted.get(outside)?, sorted[sorted.len() - 1 - outside]))
    }

    /// How many times faster `contender` is than `other`, if both took part.
    pub fn speed(&self, contender: Contender, other: Contender) -> Option<f64> {
        Some(self.median(other)? / self.median(contender)?)
    }
}
