//! The cases. Their rounds are chosen for a machine with two cores.

mod busy;
mod edits;
mod farm;
mod inspect;
mod profile;
mod project;
mod shared;
mod store;
mod toolchain;
mod torch;
mod wheel;

use crate::against::Comparison;
use crate::race::Race;
use crate::results::Results;
use crate::row::Row;

/// A usual number of rounds, and a function that measures that many and adds what it finds to a `T`.
type Measure<T> = (usize, fn(rounds: usize, &mut T));

pub enum Case {
    /// Work that cudrive and its peers all do.
    Raced(fn(&Race) -> Vec<Row>),
    /// Figures of another kind: beside other tools, and under two cudrives.
    Figures(Measure<Results>, Measure<Comparison>),
}

use Case::*;

pub const CASES: &[(&str, Case)] = &[
    ("project", Raced(project::builds)),
    ("farm", Figures((1, farm::remote_steps), (1, farm::compare))),
    (
        "store",
        Figures((100, store::large_store), (150, store::compare)),
    ),
    (
        "profile",
        Figures((3, profile::large_trace), (6, profile::compare)),
    ),
    (
        "toolchain",
        Figures((30, toolchain::reports), (150, toolchain::compare)),
    ),
    (
        "inspect",
        Figures((3, inspect::listing), (100, inspect::compare)),
    ),
    (
        "kernels",
        Figures((3, inspect::kernels), (3, inspect::compare_kernels)),
    ),
    ("torch", Raced(torch::extension)),
    ("header", Raced(edits::heavy_header)),
    ("wheel", Raced(wheel::second_time)),
    ("small", Raced(edits::small_kernel)),
    ("targets", Raced(edits::three_targets)),
    ("busy", Raced(busy::builds)),
];
