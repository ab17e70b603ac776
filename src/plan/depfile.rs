//! The step that writes the user's Make rule.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::builtin::{Builtin, DepfileSpec};
use super::escapes::escape_for_make;
use super::file::File;
use super::names::stem_of;
use super::step::Step;
use crate::args::{Opt, Request};

/// The Make rule for one source, from what its `passes` wrote. With no output it is printed.
/// `system_dirs` tells system headers from others where the passes wrote Make rules.
pub fn depfile_step(
    request: &Request,
    source: &Path,
    passes: Vec<File>,
    system_dirs: Vec<PathBuf>,
    output: Option<File>,
) -> Step {
    let asked = request.dependencies();
    let mut object = stem_of(source).to_owned();
    object.push(".o");
    let object = request
        .value(Opt::Output)
        .filter(|_| !asked.lists_only)
        .unwrap_or(&object);
    // nvcc puts the directory in front of any target, even one that -o or -MT names.
    let mut target = OsString::new();
    if let Some(dir) = request.value(Opt::OutputDir) {
        target.push(escape_for_make(dir));
        target.push("/");
    }
    target.push((asked.target.clone()).unwrap_or_else(|| escape_for_make(object)));
    let spec = DepfileSpec {
        target,
        system_headers: asked.system_headers,
        system_dirs,
        phony_targets: asked.phony_targets,
    };
    Step::builtin(
        Builtin::Depfile {
            spec,
            passes,
            output,
        },
        Some(source),
    )
}
