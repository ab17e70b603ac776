//! The two promises: scripts for the first release keep working, and what it stored still opens.
//!
//! `fixtures/format-1` holds what that release wrote. When one of these tests fails, the product
//! has to change, because the recordings stand for files that users already have. `later` in it
//! holds the answers, the names and a lock of the last commit of version 0.1.0, which had more.

mod listing;
mod scripts;
mod settings;
mod shape;
mod stored;

use std::path::PathBuf;

use crate::support::repository;

/// A path in `fixtures/format-1`.
fn fixture(name: &str) -> PathBuf {
    repository("fixtures/format-1").join(name)
}

/// The directories of the recordings.
const RECORDINGS: [&str; 2] = ["recorded", "later"];

/// The text of a file that the first release wrote.
#[track_caller]
fn recorded(name: &str) -> String {
    recorded_in("recorded", name)
}

#[track_caller]
fn recorded_in(recording: &str, name: &str) -> String {
    fs_err::read_to_string(fixture(recording).join(name)).unwrap()
}
