//! The cases. Their rounds are chosen so that all of them together take under nine minutes on two cores.

mod edits;
mod inspect;
mod project;
mod store;
mod toolchain;

use crate::results::Results;

pub struct Case {
    pub name: &'static str,
    pub rounds: usize,
    pub run: fn(rounds: usize, &mut Results),
}

const fn case(name: &'static str, rounds: usize, run: fn(usize, &mut Results)) -> Case {
    Case { name, rounds, run }
}

pub const CASES: &[Case] = &[
    case("small", 3, edits::small),
    case("targets", 3, edits::three_targets),
    case("thrust", 1, edits::thrust),
    case("ptxas", 2, edits::ptxas_heavy),
    case("busy", 4, project::busy_cores),
    case("project", 1, project::clean_build),
    case("store", 100, store::large_store),
    case("toolchain", 30, toolchain::reports),
    case("inspect", 3, inspect::listing),
];
