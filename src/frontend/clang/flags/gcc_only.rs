//! Host flags of gcc's that clang rejects.

use std::ffi::OsStr;

use crate::text::starts_with_any;

/// They tune gcc's own passes, or turn off what clang never does.
const IDLE: &[&str] = &[
    "-fconcepts-diagnostics-depth",
    "-fconstexpr-ops-limit",
    "-fipa-",
    "-flifetime-dse",
    "-fno-canonical-system-headers",
    "-fno-gnu-unique",
    "-fno-ipa-",
    "-fno-lifetime-dse",
    "-fno-tree-",
    "-fno-var-tracking",
    "-ftree-",
    "-fvar-tracking",
    "-fvect-cost-model",
    "-mno-avx256-split",
];

/// Those of the above that clang acts on.
const SHARED: &[&str] = &[
    "-ftree-vectorize",
    "-fno-tree-vectorize",
    "-ftree-slp-vectorize",
    "-fno-tree-slp-vectorize",
];

/// They change the language, the ABI or the files written, so a compile must not drop them.
const MEANINGFUL: &[&str] = &[
    "-fabi-version",
    "-fconcepts",
    "-fdeps-",
    "-fmodule-mapper",
    "-fmodules-ts",
];

/// Whether a compile with clang can go on without the flag.
pub fn is_idle(word: &OsStr) -> bool {
    starts_with_any(word, IDLE) && !starts_with_any(word, SHARED)
}

pub fn is_unknown_to_clang(word: &OsStr) -> bool {
    is_idle(word) || starts_with_any(word, MEANINGFUL)
}
