//! Entrants that take turns on the same work: cudrive and its peers, or two builds of cudrive.

use std::path::Path;

use crate::against::ENOUGH_ROUNDS;
use crate::contender::Contender;
use crate::effort::Effort;
use crate::lab::Lab;
use crate::measure::median;
use crate::row::{Build, Quantity, Row, Who};
use crate::support::CUDRIVE;
use crate::unit::Unit;

/// The usual number of rounds.
pub const ROUNDS: usize = 5;
/// A round of more seconds than this is long, and is taken only once.
const LONG: f64 = 15.0;

/// A contender in a lab of its own, so that it shares no cache and no file with another.
pub struct Entrant {
    pub contender: Contender,
    build: Build,
    pub lab: Lab,
    pub unit: Unit,
}

impl Entrant {
    pub fn who(&self) -> Who {
        (self.contender, self.build)
    }
}

/// The rules of a run.
pub struct Race<'a> {
    /// The other cudrive of `--against`, which takes the place of all peers.
    pub old: Option<&'a Path>,
    pub effort: Effort,
}

impl Race<'_> {
    pub fn entrants(&self, contenders: &[Contender]) -> Vec<Entrant> {
        let entrant = |contender, build, program: &Path| Entrant {
            contender,
            build,
            lab: Lab::for_contender(contender, program),
            unit: Unit::new(),
        };
        let mut entrants = Vec::new();
        for &contender in contenders {
            match self.old {
                Some(old) if contender.is_cudrive() => {
                    entrants.push(entrant(contender, Build::Old, old));
                }
                Some(_) => continue,
                None => {}
            }
            entrants.push(entrant(contender, Build::This, CUDRIVE.as_ref()));
        }
        entrants
    }

    /// Has the entrants take turns at `round`, which gives its seconds. The order is reversed after each round.
    pub fn time<'e>(
        &self,
        work: impl Into<String>,
        rounds: usize,
        entrants: impl IntoIterator<Item = &'e mut Entrant>,
        mut round: impl FnMut(&mut Entrant) -> f64,
    ) -> Row {
        let rounds = self.old.map_or(rounds, |_| rounds.max(ENOUGH_ROUNDS));
        let mut row = Row::new(work, Quantity::Seconds);
        let mut entrants = Vec::from_iter(entrants);
        while !entrants.is_empty() {
            entrants.retain_mut(|entrant| {
                row.add(entrant.who(), round(entrant));
                let samples = &row.samples[&entrant.who()];
                let usual = if median(samples) > LONG { 1 } else { rounds };
                samples.len() < self.effort.rounds(usual)
            });
            entrants.reverse();
        }
        row
    }
}

/// Those of the entrants whose contender passes `test`.
pub fn those(
    entrants: &mut [Entrant],
    test: impl Fn(Contender) -> bool,
) -> impl Iterator<Item = &mut Entrant> {
    (entrants.iter_mut()).filter(move |entrant| test(entrant.contender))
}
