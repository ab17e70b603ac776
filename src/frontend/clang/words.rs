//! From the values of a request's options to the words of a tool's command line.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use bstr::ByteSlice;

use crate::args::{Opt, Request};

/// The items of a list of paths or names, in which quotes only protect commas.
pub fn unquoted(request: &Request, opt: Opt) -> Vec<OsString> {
    let unquote = |item: OsString| OsString::from_vec(item.as_bytes().replace("\"", ""));
    request.list(opt).into_iter().map(unquote).collect()
}

/// Whether `-Werror all-warnings` is given, which NVIDIA's tools heed too.
pub fn warnings_are_errors(request: &Request) -> bool {
    request
        .list(Opt::Werror)
        .iter()
        .any(|it| it == "all-warnings")
}

/// `prefix` and `value` as one word.
pub fn glued(prefix: &str, value: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([prefix.as_ref(), value.as_ref()])
}

/// `stem` and `suffix` as one name.
pub fn suffixed(stem: &OsStr, suffix: &str) -> OsString {
    OsString::from_iter([stem, suffix.as_ref()])
}

/// The flag of each row whose condition holds.
pub fn flags_if<const N: usize>(rows: [(bool, &str); N]) -> impl Iterator<Item = OsString> {
    let holding = rows.into_iter().filter(|(holds, _)| *holds);
    holding.map(|(_, flag)| flag.into())
}
