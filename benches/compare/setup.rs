//! What only some cases need, which is installed when one of them runs.

use std::path::PathBuf;

use crate::support::repository;

/// Has `scripts/setup` install one of its extras, and returns the directory that holds it.
pub fn extra(name: &str) -> PathBuf {
    let setup = duct::cmd!(repository("scripts/setup"), name);
    setup.read().unwrap().into()
}

/// The value of an expression in the Python that `scripts/setup` installs wheels for.
pub fn ask_python(expression: &str) -> String {
    let program = format!("import sys, sysconfig; print({expression})");
    duct::cmd!("python3", "-c", program).read().unwrap()
}
