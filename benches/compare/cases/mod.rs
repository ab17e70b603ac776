//! The cases, and how many rounds each takes.
//!
//! The rounds are chosen for two cores. All the cases together take about twelve minutes there,
//! and about eight with `--against`.

mod edits;
mod inspect;
mod project;
mod store;
mod toolchain;

use crate::against::Comparison;
use crate::results::Results;

/// A function that measures a case for a number of rounds, and adds what it finds to a `T`.
type Measure<T> = fn(rounds: usize, &mut T);

pub struct Case {
    pub name: &'static str,
    pub rounds: usize,
    /// Measures cudrive beside the other tools.
    pub run: Measure<Results>,
    pub paired_rounds: usize,
    /// Measures the same work under two cudrives.
    pub compare: Measure<Comparison>,
}

const fn case(
    name: &'static str,
    (rounds, run): (usize, Measure<Results>),
    (paired_rounds, compare): (usize, Measure<Comparison>),
) -> Case {
    Case {
        name,
        rounds,
        run,
        paired_rounds,
        compare,
    }
}

pub const CASES: &[Case] = &[
    case(
        "small",
        (3, |rounds, to| edits::SMALL_KERNEL.run(rounds, to)),
        (4, |rounds, to| edits::SMALL_KERNEL.compare(rounds, to)),
    ),
    case(
        "targets",
        (3, |rounds, to| edits::THREE_TARGETS.run(rounds, to)),
        (2, |rounds, to| edits::THREE_TARGETS.compare(rounds, to)),
    ),
    case(
        "thrust",
        (1, |rounds, to| edits::THRUST.run(rounds, to)),
        (1, |rounds, to| edits::THRUST.compare(rounds, to)),
    ),
    case(
        "ptxas",
        (2, |rounds, to| edits::PTXAS_HEAVY.run(rounds, to)),
        (2, |rounds, to| edits::PTXAS_HEAVY.compare(rounds, to)),
    ),
    case(
        "busy",
        (4, |rounds, to| project::BUSY_CORES.run(rounds, to)),
        (2, |rounds, to| project::BUSY_CORES.compare(rounds, to)),
    ),
    case(
        "project",
        (1, |rounds, to| project::CLEAN_BUILD.run(rounds, to)),
        (1, |rounds, to| project::CLEAN_BUILD.compare(rounds, to)),
    ),
    case("store", (100, store::large_store), (150, store::compare)),
    case(
        "toolchain",
        (30, toolchain::reports),
        (150, toolchain::compare),
    ),
    case("inspect", (3, inspect::listing), (100, inspect::compare)),
];
