//! cudrive against the real nvcc: the same command must give the same status, text, files and machine code.

mod messages;
mod modes;
mod options;
mod twins;

use twins::Twins;

use crate::support::Toolkit;

/// One toolkit by default, and all that have an nvcc under `--full`.
fn toolkits() -> impl Iterator<Item = Twins> {
    Toolkit::matrix(&[Toolkit::Wheels13_0], Toolkit::WITH_NVCC)
        .into_iter()
        .map(Twins::on)
}

/// For what differs most between releases.
fn every_toolkit() -> impl Iterator<Item = Twins> {
    Toolkit::matrix(Toolkit::WITH_NVCC, Toolkit::WITH_NVCC)
        .into_iter()
        .map(Twins::on)
}
