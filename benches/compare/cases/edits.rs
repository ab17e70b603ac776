//! One file: compiled with no cache, then through each cache after each kind of edit.

use std::time::{Duration, Instant};

use crate::against::{Comparison, Pair, Quantity};
use crate::contender::Contender::{self, *};
use crate::lab::Lab;
use crate::measure::{in_turns, lower_bound, measure, median};
use crate::results::{Results, Row};
use crate::support::Cmd;
use crate::unit::{FILE, Place, Unit};

pub const SMALL: &str = include_str!("../sources/small.cu");
/// A hit takes milliseconds, so each round takes the median of this many.
const HITS: usize = 7;
/// The number of hits of each program when two cudrives are compared.
const PAIRED_HITS: usize = 120;
/// When two cudrives are compared, each round repeats an edit until this time has passed.
const TIME_PER_EDIT: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy, PartialEq)]
enum Change {
    FirstCompile,
    Nothing,
    Comment,
    Host,
    Kernel,
}

use Change::*;

impl Change {
    fn label(self) -> &'static str {
        match self {
            FirstCompile => "first compile",
            Nothing => "unchanged",
            Comment => "comment edited",
            Host => "host code edited",
            Kernel => "kernel edited",
        }
    }
}

/// A source, its targets, and the changes that are made to it in each round.
pub struct Edits {
    name: &'static str,
    template: &'static str,
    targets: &'static [u32],
    changes: &'static [Change],
}

pub const SMALL_KERNEL: Edits = Edits {
    name: "small kernel",
    template: SMALL,
    targets: &[80],
    changes: &[FirstCompile, Nothing, Comment, Host, Kernel],
};

pub const THREE_TARGETS: Edits = Edits {
    name: "small kernel, three targets",
    template: SMALL,
    targets: &[80, 86, 90],
    changes: &[],
};

pub const THRUST: Edits = Edits {
    name: "Thrust unit",
    template: include_str!("../sources/thrust.cu"),
    targets: &[80],
    changes: &[FirstCompile, Nothing, Comment, Kernel],
};

pub const PTXAS_HEAVY: Edits = Edits {
    name: "ptxas-heavy unit",
    template: include_str!("../sources/unrolled.cu"),
    targets: &[80],
    changes: &[FirstCompile, Host],
};

impl Edits {
    pub fn run(&self, rounds: usize, results: &mut Results) {
        Session::new(self.name, self.template, self.targets).run(self.changes, rounds, results);
    }

    pub fn compare(&self, rounds: usize, comparison: &mut Comparison) {
        let labs = comparison.sides(Lab::alone);
        let mut unit = Unit::new(self.template);
        for contender in Contender::CUDRIVE {
            for _ in 0..rounds {
                unit.edit(Place::Kernel, &labs);
                self.compare_uncached(contender, &labs, comparison);
                for &change in self.changes {
                    let work = self.row(change.label(), contender);
                    let place = match change {
                        Comment => Place::Comment,
                        Host => Place::Host,
                        Kernel => Place::Kernel,
                        FirstCompile => {
                            labs.iter().for_each(Lab::empty_cudrives_cache);
                            let compiles =
                                comparison.time(&work, &labs, |lab| self.compile(lab, contender));
                            let peaks = compiles.map(|compile| compile.peak_bytes as f64);
                            let work = self.row("own peak memory in a first compile", contender);
                            comparison.add(&work, Quantity::Bytes, peaks);
                            continue;
                        }
                        Nothing => {
                            let hits = comparison.rounds(PAIRED_HITS).div_ceil(rounds);
                            comparison
                                .repeat(&work, hits, &labs, |lab| self.compile(lab, contender));
                            continue;
                        }
                    };
                    let start = Instant::now();
                    while start.elapsed() < TIME_PER_EDIT {
                        unit.edit(place, &labs);
                        comparison.time(&work, &labs, |lab| self.compile(lab, contender));
                    }
                }
            }
        }
    }

    /// Also adds the time over its lower bound, which shows cudrive's overhead with little of the machine's noise.
    fn compare_uncached(
        &self,
        contender: Contender,
        labs: &Pair<Lab>,
        comparison: &mut Comparison,
    ) {
        let compiles = comparison.time(&self.row("no cache", contender), labs, |lab| {
            self.compile(lab, contender)
                .args(["--no-cache", "--trace=trace.json"])
        });
        let overheads = [0, 1].map(|side| {
            let sandbox = &labs[side].sandbox;
            let bound = lower_bound(&sandbox.trace("trace.json"));
            fs_err::remove_file(sandbox.path("trace.json")).unwrap();
            compiles[side].seconds / bound
        });
        let work = self.row("no cache, time over its lower bound", contender);
        comparison.add(&work, Quantity::Factor, overheads);
    }

    fn row(&self, label: &str, contender: Contender) -> String {
        format!("{}, {label}: {contender}", self.name)
    }

    fn compile<'a>(&self, lab: &'a Lab, contender: Contender) -> Cmd<'a> {
        lab.compile(contender, self.targets)
            .args([FILE, "-o", "unit.o"])
    }
}

struct Session {
    name: &'static str,
    targets: &'static [u32],
    lab: Lab,
    unit: Unit,
}

impl Session {
    fn new(name: &'static str, template: &'static str, targets: &'static [u32]) -> Self {
        Self {
            name,
            targets,
            lab: Lab::new(),
            unit: Unit::new(template),
        }
    }

    fn run(mut self, changes: &[Change], rounds: usize, results: &mut Results) {
        let row = |label| Row::new(format!("{}, {label}", self.name));
        let mut uncached = row("no cache");
        let mut cached: Vec<_> = changes.iter().map(|change| row(change.label())).collect();
        let mut bounds = row("lower bound");
        let mut peak_bytes = 0;
        for _ in 0..rounds {
            self.unit.edit(Place::Kernel, [&self.lab]);
            peak_bytes = peak_bytes.max(self.without_cache(&mut uncached, &mut bounds));
            for (&change, row) in changes.iter().zip(&mut cached) {
                peak_bytes = peak_bytes.max(self.after(change, row));
            }
        }

        let name = self.name;
        let seconds = |row: &Row, contender| median(&row.samples[&contender]);
        for contender in Contender::CUDRIVE {
            let what = format!(
                "{name}: {contender}, time over the larger of critical path and CPU time per core"
            );
            results.ratio(
                what,
                seconds(&uncached, contender),
                seconds(&bounds, contender),
            );
        }
        if let Some(first) = cached.first() {
            let what = format!("{name}: {CudriveNvidia}, first compile over no cache");
            results.ratio(
                what,
                seconds(first, CudriveNvidia),
                seconds(&uncached, CudriveNvidia),
            );
        }
        results.figure(
            format!("{name}: cudrive's own peak memory"),
            format!("{:.1} MB", peak_bytes as f64 / 1e6),
        );
        for row in &mut cached {
            let cacheless = uncached
                .samples
                .iter()
                .filter(|(contender, _)| Contender::CACHELESS.contains(contender));
            row.samples
                .extend(cacheless.map(|(contender, samples)| (*contender, samples.clone())));
        }
        results.rows.push(uncached);
        results.rows.extend(cached);
    }

    fn compile(&self, contender: Contender) -> Cmd<'_> {
        self.lab
            .compile(contender, self.targets)
            .args([FILE, "-o", "unit.o"])
    }

    /// Returns cudrive's peak memory.
    fn without_cache(&self, row: &mut Row, bounds: &mut Row) -> u64 {
        // nvcc's threads work on different targets, so with one target they change nothing.
        for contender in Contender::CACHELESS {
            if contender != NvccThreads || self.targets.len() > 1 {
                row.add(contender, measure(self.compile(contender)).seconds);
            }
        }
        let peaks = Contender::CUDRIVE.map(|contender| {
            let compile = measure(
                self.compile(contender)
                    .args(["--no-cache", "--trace=trace.json"]),
            );
            row.add(contender, compile.seconds);
            bounds.add(
                contender,
                lower_bound(&self.lab.sandbox.trace("trace.json")),
            );
            fs_err::remove_file(self.lab.sandbox.path("trace.json")).unwrap();
            compile.peak_bytes
        });
        peaks.into_iter().max().unwrap()
    }

    /// Makes the change, and compiles through each cache. Returns cudrive's peak memory.
    fn after(&mut self, change: Change, row: &mut Row) -> u64 {
        match change {
            // The round began with a new kernel, which the other caches have not seen either.
            FirstCompile => self.lab.empty_cudrives_cache(),
            Comment => self.unit.edit(Place::Comment, [&self.lab]),
            Host => self.unit.edit(Place::Host, [&self.lab]),
            Kernel => self.unit.edit(Place::Kernel, [&self.lab]),
            Nothing => {
                let hits = in_turns(HITS, || {
                    Contender::CACHING.map(|contender| self.compile(contender))
                });
                Contender::CACHING
                    .into_iter()
                    .zip(hits)
                    .for_each(|(contender, seconds)| row.add(contender, seconds));
                return 0;
            }
        }
        let peaks = Contender::CACHING.map(|contender| {
            let compile = measure(self.compile(contender));
            row.add(contender, compile.seconds);
            if Contender::CUDRIVE.contains(&contender) {
                compile.peak_bytes
            } else {
                0
            }
        });
        peaks.into_iter().max().unwrap()
    }
}
