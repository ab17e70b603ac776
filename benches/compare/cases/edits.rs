//! One file: compiled with no cache, then through each cache after each kind of edit.

use std::collections::BTreeMap;
use std::ffi::OsString;

use crate::contender::Contender::{self, *};
use crate::measure::{lower_bound, measure, median};
use crate::race::{Entrant, ROUNDS, Race, those};
use crate::row::Goal::{self, *};
use crate::row::{Quantity, Row, Who};
use crate::support::Cmd;
use crate::unit::{FILE, Place};

pub const SMALL: &str = include_str!("../sources/small.cu");
/// The rounds of an unchanged file, which take milliseconds.
const HITS: usize = 200;
/// The edits that are compiled before an edit is timed, so that a row shows the steady state of an edit loop.
const EARLIER_EDITS: usize = 2;
/// The most that a compile which fills the cache may take, over one with no cache.
const FIRST_COMPILE: Goal = AtMost(1.5);
const OWN_MEMORY: Goal = AtMost(64e6);

type Goals = &'static [(Contender, Goal)];

/// A source, and what is measured on it.
pub struct Edits<'a> {
    pub name: &'static str,
    pub template: &'static str,
    /// Prepares an entrant's lab, and gives the command that compiles the source there.
    pub command: &'a dyn Fn(&Entrant) -> Vec<OsString>,
    pub contenders: &'static [Contender],
    /// Those that are also timed with no cache.
    pub uncached: &'static [Contender],
    /// The edits that are timed. The first is to the kernel.
    pub edits: &'static [(Place, Goals)],
    /// The goals for the unchanged file, if that is timed.
    pub unchanged: Option<Goals>,
}

/// An optimised compile of the unit for these targets.
fn optimised(entrant: &Entrant, targets: &[u32]) -> Vec<OsString> {
    let mut words = entrant.lab.words(entrant.contender, targets);
    words.extend([FILE, "-o", "unit.o"].map(OsString::from));
    words
}

pub fn small_kernel(race: &Race) -> Vec<Row> {
    let edits = Edits {
        name: "small kernel",
        template: SMALL,
        command: &|entrant| optimised(entrant, &[80]),
        contenders: &[Nvcc, Ccache, Sccache, Clang, CudriveNvidia, CudriveClang],
        uncached: &[Nvcc, Clang, CudriveNvidia, CudriveClang],
        edits: &[(Place::Kernel, &[]), (Place::Comment, &[])],
        unchanged: Some(&[
            (CudriveNvidia, Faster(1.5, Ccache)),
            (CudriveClang, Faster(1.5, Ccache)),
        ]),
    };
    edits.run(race)
}

pub fn three_targets(race: &Race) -> Vec<Row> {
    let contenders = &[Nvcc, NvccThreads, Clang, CudriveNvidia, CudriveClang];
    let edits = Edits {
        name: "small kernel, three targets",
        template: SMALL,
        command: &|entrant| optimised(entrant, &[80, 86, 90]),
        contenders,
        uncached: contenders,
        edits: &[],
        unchanged: None,
    };
    edits.run(race)
}

pub fn heavy_header(race: &Race) -> Vec<Row> {
    let command = |entrant: &Entrant| {
        let header = include_str!("../sources/solver.h");
        entrant.lab.sandbox.write("include/solver.h", header);
        [optimised(entrant, &[80]), vec!["-Iinclude".into()]].concat()
    };
    let edits = Edits {
        name: "heavy project header",
        template: include_str!("../sources/relax.cu"),
        command: &command,
        contenders: &[Nvcc, CudriveNvidia, CudriveClang],
        uncached: &Contender::CUDRIVE,
        edits: &[
            (
                Place::Kernel,
                &[
                    (CudriveNvidia, Faster(2.2, Nvcc)),
                    (CudriveClang, Faster(10.0, Nvcc)),
                ],
            ),
            (
                Place::Host,
                &[
                    (CudriveNvidia, Faster(2.0, Nvcc)),
                    (CudriveClang, Faster(10.0, Nvcc)),
                ],
            ),
        ],
        unchanged: Some(&[]),
    };
    edits.run(race)
}

impl Edits<'_> {
    pub fn run(&self, race: &Race) -> Vec<Row> {
        let mut entrants = race.entrants(self.contenders);
        let commands = entrants.iter().map(|e| (e.who(), (self.command)(e)));
        let mut session = Session {
            edits: self,
            race,
            commands: commands.collect(),
            peak_bytes: BTreeMap::new(),
        };
        let (uncached, overhead) = session.without_cache(&mut entrants);
        let (mut times, mut figures) = (vec![uncached], vec![overhead]);
        if !self.edits.is_empty() {
            let first = session.first_compiles(&mut entrants);
            figures.push(self.over_uncached(&first, &times[0]));
            times.push(first);
        }
        for &(place, goals) in self.edits {
            times.push(
                session
                    .edited(place, &mut entrants)
                    .aiming_for(goals.to_vec()),
            );
        }
        if let Some(goals) = self.unchanged {
            times.push(session.unchanged(&mut entrants).aiming_for(goals.to_vec()));
        }
        figures.push(session.own_memory());
        let cacheless =
            (times.iter()).fold(Row::new("", Quantity::Seconds), Row::with_cacheless_of);
        let times = times
            .into_iter()
            .map(|row| row.with_cacheless_of(&cacheless));
        times.chain(figures).collect()
    }

    fn work(&self, label: &str) -> String {
        format!("{}, {label}", self.name)
    }

    fn over_uncached(&self, first: &Row, uncached: &Row) -> Row {
        let work = self.work("slowest of the first three compiles over no cache");
        let mut row = Row::new(work, Quantity::Factor);
        for (&who, uncached) in &uncached.samples {
            for seconds in first.samples.get(&who).into_iter().flatten() {
                row.add(who, seconds / median(uncached));
            }
        }
        row.aiming_for([(CudriveClang, FIRST_COMPILE)])
    }
}

/// The compiles of one source.
struct Session<'a> {
    edits: &'a Edits<'a>,
    race: &'a Race<'a>,
    commands: BTreeMap<Who, Vec<OsString>>,
    /// The most memory that each cudrive has taken so far.
    peak_bytes: BTreeMap<Who, u64>,
}

impl Session<'_> {
    fn command<'e>(&self, entrant: &'e Entrant) -> Cmd<'e> {
        entrant.lab.command(&self.commands[&entrant.who()])
    }

    fn seconds(&mut self, entrant: &Entrant, command: Cmd) -> f64 {
        let measured = measure(command);
        if entrant.contender.is_cudrive() {
            let peak = self.peak_bytes.entry(entrant.who()).or_default();
            *peak = measured.peak_bytes.max(*peak);
        }
        measured.seconds
    }

    fn edit_and_compile(&mut self, entrant: &mut Entrant, place: Place) -> f64 {
        entrant.unit.edit(self.edits.template, place, &entrant.lab);
        self.seconds(entrant, self.command(entrant))
    }

    /// The times, and cudrive's over their lower bound. That shows its overhead with little of the machine's noise.
    fn without_cache(&mut self, entrants: &mut [Entrant]) -> (Row, Row) {
        let Self { edits, race, .. } = *self;
        let work = edits.work("no cache, over the larger of critical path and CPU time per core");
        let mut overhead = Row::new(work, Quantity::Factor);
        let entrants = those(entrants, |contender| edits.uncached.contains(&contender));
        let times = race.time(edits.work("no cache"), ROUNDS, entrants, |entrant| {
            if !entrant.contender.is_cudrive() {
                return self.edit_and_compile(entrant, Place::Kernel);
            }
            (entrant.unit).edit(edits.template, Place::Kernel, &entrant.lab);
            let command = self.command(entrant);
            let seconds = self.seconds(entrant, command.args(["--no-cache", "--trace=trace.json"]));
            let sandbox = &entrant.lab.sandbox;
            overhead.add(
                entrant.who(),
                seconds / lower_bound(&sandbox.trace("trace.json")),
            );
            fs_err::remove_file(sandbox.path("trace.json")).unwrap();
            seconds
        });
        (times, overhead)
    }

    /// A compile into an empty cache, and the first edits to the kernel. Any of them may build precompiled headers.
    fn first_compiles(&mut self, entrants: &mut [Entrant]) -> Row {
        let work = self.edits.work("slowest of the first three compiles");
        let entrants = those(entrants, Contender::is_cudrive);
        self.race.time(work, ROUNDS, entrants, |entrant| {
            entrant.lab.empty_cudrives_cache();
            let compiles =
                (0..=EARLIER_EDITS).map(|_| self.edit_and_compile(entrant, Place::Kernel));
            compiles.fold(0.0, f64::max)
        })
    }

    fn edited(&mut self, place: Place, entrants: &mut [Entrant]) -> Row {
        let has_had_them = |contender: Contender| contender.is_cudrive() && place == Place::Kernel;
        for entrant in those(entrants, |c| c.has_cache() && !has_had_them(c)) {
            for _ in 0..EARLIER_EDITS {
                self.edit_and_compile(entrant, place);
            }
        }
        let work = self.edits.work(&format!("{place} edited"));
        let uncached = self.edits.uncached;
        let entrants = those(entrants, |c| c.has_cache() || !uncached.contains(&c));
        (self.race).time(work, ROUNDS, entrants, |entrant| {
            self.edit_and_compile(entrant, place)
        })
    }

    fn unchanged(&mut self, entrants: &mut [Entrant]) -> Row {
        let work = self.edits.work("unchanged");
        let mut hit = |entrant: &mut Entrant| measure(self.command(entrant)).seconds;
        those(entrants, Contender::has_cache).for_each(|entrant| _ = hit(entrant));
        // sccache preprocesses on every hit, which takes a hundred times as long.
        let slow = self
            .race
            .time("", ROUNDS, those(entrants, |c| c == Sccache), &mut hit);
        let quick = those(entrants, |c| c.has_cache() && c != Sccache);
        let mut row = self.race.time(work, HITS, quick, hit);
        row.samples.extend(slow.samples);
        row
    }

    fn own_memory(&self) -> Row {
        let mut row = Row::new(
            self.edits.work("cudrive's own peak memory"),
            Quantity::Bytes,
        );
        for (&who, &bytes) in &self.peak_bytes {
            row.add(who, bytes as f64);
        }
        row.aiming_for(Contender::CUDRIVE.map(|contender| (contender, OWN_MEMORY)))
    }
}
