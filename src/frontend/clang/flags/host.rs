//! The flags for host code.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use super::preprocessor::{paths_and_macros, version_macros};
use crate::args::{InputKind, Opt, Request};
use crate::frontend::clang::context::PlanContext;
use crate::frontend::clang::words::{flags_if, glued};

/// The flags of the host compiler for a source that is not CUDA. They are nvcc's.
pub fn host_source(context: PlanContext, kind: InputKind) -> Vec<OsString> {
    let request = context.request;
    let mut flags = vec!["-D__NVCC__".into()];
    flags.extend(version_macros(context));
    flags.extend(request.host_flags().words());
    flags.extend(host_code(request));
    if kind == InputKind::Cxx {
        flags.extend(request.value(Opt::Std).map(|std| glued("-std=", std)));
        flags.extend(dialect(request));
    }
    flags.extend(paths_and_macros(context, kind));
    flags
}

/// The flags that say how host code is generated: optimisation, debug information and profiling.
pub fn host_code(request: &Request) -> Vec<OsString> {
    let level = request
        .value(Opt::Optimize)
        .map(|level| match level.as_bytes() {
            [b'0'..=b'2'] => glued("-O", level),
            _ => "-O3".into(),
        });
    let switches = flags_if([
        (request.has(Opt::Debug), "-g"),
        (request.has(Opt::Profile), "-pg"),
        (request.has(Opt::NoWarnings), "-w"),
    ]);
    level.into_iter().chain(switches).collect()
}

/// The flags for those options of the language that every C++ compiler spells alike.
pub fn dialect(request: &Request) -> Vec<OsString> {
    let valued = [
        (Opt::Stdlib, "-stdlib="),
        (Opt::TemplateDepth, "-ftemplate-depth="),
    ];
    valued
        .into_iter()
        .filter_map(|(opt, flag)| Some(glued(flag, request.value(opt)?)))
        .chain(flags_if([(
            request.has(Opt::NoExceptions),
            "-fno-exceptions",
        )]))
        .collect()
}
