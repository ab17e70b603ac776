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

pub fn foreign() -> Error {
    Error::new("not a kind of file that inspect reads").fix(
        "name a 64-bit ELF object, program or shared library with its section table, \
         an archive, a cubin, a fatbin, PTX, a HIP bundle, a wheel or a directory",
    )
}

pub fn cannot_open(error: impl Display) -> Error {
    Error::new(error).fix("check that it exists, and that you may read it")
}
