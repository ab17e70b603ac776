//! From the values of a call's options to the words of a tool's command line.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use bstr::ByteSlice;

use crate::args::{Invocation, Opt};
use crate::plan::shell;

/// The words of an option such as `-Xcompiler`. Quotes group as in a shell; nothing is expanded.
pub fn shell_words(call: &Invocation, opt: Opt) -> Vec<OsString> {
    let line = call.list(opt).join(OsStr::new(" "));
    shell::split(line.as_bytes(), &[]).words
}

/// The items of a list of paths or names, in which quotes only protect commas.
pub fn unquoted(call: &Invocation, opt: Opt) -> Vec<OsString> {
    let unquote = |item: OsString| OsString::from_vec(item.as_bytes().replace("\"", ""));
    call.list(opt).into_iter().map(unquote).collect()
}

/// The unknown options, if `opt` or `-forward-unknown-opts` sends them on.
pub fn forwarded(call: &Invocation, opt: Opt) -> impl Iterator<Item = OsString> {
    let sent = call.has(opt) || call.has(Opt::ForwardUnknown);
    call.unknown().filter(move |_| sent).map(OsStr::to_owned)
}

/// What the user has for the host compiler.
pub fn host_words(call: &Invocation) -> Vec<OsString> {
    let mut words = shell_words(call, Opt::Xcompiler);
    words.extend(forwarded(call, Opt::ForwardToCompiler));
    words
}

pub fn warnings_are_errors(call: &Invocation) -> bool {
    call.list(Opt::Werror).iter().any(|it| it == "all-warnings")
}

/// `prefix` and `value` as one word.
pub fn glued(prefix: &str, value: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([prefix.as_ref(), value.as_ref()])
}

/// The flag of each row whose condition holds.
pub fn those_that_hold<const N: usize>(rows: [(bool, &str); N]) -> impl Iterator<Item = OsString> {
    let holding = rows.into_iter().filter(|(holds, _)| *holds);
    holding.map(|(_, flag)| flag.into())
}
