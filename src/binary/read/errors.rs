//! The errors that the readers give for a file that is not what it says.

use std::fmt::Display;

use crate::error::Error;

pub const REBUILD_FIX: &str = "build or download the file again";

pub fn damaged(why: impl Display) -> Error {
    Error::new(format!("damaged: {why}")).fix(REBUILD_FIX)
}

pub fn unknown_version(what: &str, version: u32) -> Error {
    Error::new(format!("cannot read version {version} of {what}"))
        .fix("if it comes from a recent clang, update cudrive")
}

pub fn truncated(what: &str) -> Error {
    Error::new(format!("truncated: {what} is cut short")).fix(REBUILD_FIX)
}
