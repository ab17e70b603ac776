//! The flags that choose clang's warnings and errors.

use std::ffi::OsString;

use crate::args::{Opt, Request};
use crate::frontend::clang::words::{flags_if, glued};

/// The kinds of `-Werror`, each with clang's flag where clang has such a warning.
pub const WERROR_KINDS: &[(&str, Option<&str>)] = &[
    ("all-warnings", Some("-Werror")),
    ("reorder", Some("-Werror=reorder")),
    ("conversion", Some("-Werror=conversion")),
    (
        "deprecated-declarations",
        Some("-Werror=deprecated-declarations"),
    ),
    ("cross-execution-space-call", None),
    ("default-stream-launch", None),
    ("ext-lambda-captures-this", None),
    ("missing-launch-bounds", None),
];

/// nvcc's options about messages, in clang's spelling.
pub fn warnings(request: &Request) -> Vec<OsString> {
    // Host flags are written for gcc, and for the link too.
    let mut flags = Vec::from_iter(flags_if([
        (true, "-Qunused-arguments"),
        (true, "-Wno-unknown-warning-option"),
        (true, "-Wno-ignored-optimization-argument"),
        (true, "-Wno-unknown-cuda-version"),
        (request.has(Opt::NoWarnings), "-w"),
        (request.has(Opt::Wreorder), "-Wreorder"),
        (request.has(Opt::Wconversion), "-Wconversion"),
        (
            request.has(Opt::WnoDeprecatedDeclarations),
            "-Wno-deprecated-declarations",
        ),
    ]));
    let errors = request.list(Opt::Werror);
    let asked = WERROR_KINDS
        .iter()
        .filter(|(kind, _)| errors.iter().any(|asked| asked == kind));
    flags.extend(asked.filter_map(|(_, flag)| flag.map(OsString::from)));
    for (opt, flag) in [
        (Opt::MaxErrors, "-ferror-limit="),
        (Opt::TemplateBacktraceLimit, "-ftemplate-backtrace-limit="),
    ] {
        flags.extend(request.value(opt).map(|value| glued(flag, value)));
    }
    flags
}

/// The flags that leave the warnings about how a function ends to the device passes, unless the user
/// names them. The host pass reads device functions too, whose bodies `__CUDA_ARCH__` may have emptied.
pub fn host_pass_warnings(request: &Request) -> impl Iterator<Item = OsString> {
    let left = ["return-type", "invalid-noreturn"].into_iter();
    left.filter(|name| !asks_for_warning(request, name))
        .map(|name| glued("-Wno-", name))
}

/// Whether the user's host flags turn on the warning or the group `name`.
pub fn asks_for_warning(request: &Request, name: &str) -> bool {
    let spellings = [format!("-W{name}"), format!("-Werror={name}")];
    let words = request.host_flags().words();
    words
        .iter()
        .any(|word| spellings.iter().any(|flag| word == &**flag))
}
