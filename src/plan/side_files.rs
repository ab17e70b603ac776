//! Flags with which a host tool names other files after its output.

use std::ffi::OsStr;

use crate::text::starts_with_any;

/// Beginnings of flags that write such a file, or record the output's name.
const WRITE_BESIDE: &[&str] = &[
    "--Map",
    "--coverage",
    "--dependency-file",
    "--save-stats",
    "--save-temps",
    "--write-dependencies",
    "--write-user-dependencies",
    "-M",
    "-coverage",
    "-fbranch-probabilities",
    "-fcallgraph-info",
    "-fdeps-",
    "-fdiagnostics-add-output",
    "-fdiagnostics-format=json-file",
    "-fdiagnostics-format=sarif-file",
    "-fdiagnostics-set-output",
    "-fdump-",
    "-fprofile-arcs",
    "-fprofile-generate",
    "-fprofile-note",
    "-fsave-optimization-record",
    "-fstack-usage",
    "-ftest-coverage",
    "-ftime-trace",
    "-gsplit-dwarf",
    "-save-stats",
    "-save-temps",
];

/// Beginnings of flags that read such a file, or hold other flags that are not seen here.
const MAY_DEPEND_ON_THE_NAME: &[&str] = &[
    "--config",
    "-Wl,--Map",
    "-Wl,--dependency-file",
    "-Wl,-M",
    "-Wp,-M",
    "-fprofile-",
    "-specs",
    "@",
];

/// Whether the flag has an effect that no step declares.
pub fn writes_beside_the_output(word: &OsStr) -> bool {
    starts_with_any(word, WRITE_BESIDE)
}

/// Whether a host tool given this word must write its output in place, not into scratch space.
pub fn needs_real_output(word: &OsStr) -> bool {
    writes_beside_the_output(word) || starts_with_any(word, MAY_DEPEND_ON_THE_NAME)
}
