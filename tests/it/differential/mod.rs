//! cudrive against the real nvcc: the same command must give the same status, text, files and machine code.

mod comparison;
mod existing;
mod fallbacks;
mod messages;
mod modes;
mod options;
mod recorded;
mod round;
mod twins;

use twins::Twins;

use crate::support::Toolkit;

/// One toolkit by default, and all that have an nvcc under `--full`.
fn toolkits() -> impl Iterator<Item = Twins> {
    Toolkit::matrix(&[Toolkit::Wheels13_0], Toolkit::WITH_NVCC)
        .into_iter()
        .map(Twins::on)
}

/// For what differs between releases and takes no compile.
fn every_toolkit() -> impl Iterator<Item = Twins> {
    Toolkit::matrix(Toolkit::WITH_NVCC, Toolkit::WITH_NVCC)
        .into_iter()
        .map(Twins::on)
}

/// For a compile that differs between releases: the oldest and the newest by default.
fn oldest_and_newest() -> impl Iterator<Item = Twins> {
    let default = [Toolkit::Conda12_0, Toolkit::WheelsNewest];
    Toolkit::matrix(&default, Toolkit::WITH_NVCC)
        .into_iter()
        .map(Twins::on)
}
