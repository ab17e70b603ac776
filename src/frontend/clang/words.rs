//! From the values of a call's options to the words of a tool's command line.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use bstr::ByteSlice;

use crate::args::{Opt, Request};
use crate::text::shell;

/// The words of an option such as `-Xcompiler`. Quotes group as in a shell; nothing is expanded.
pub fn shell_words(request: &Request, opt: Opt) -> Vec<OsString> {
    let line = request.list(opt).join(OsStr::new(" "));
    shell::split(line.as_bytes(), &[]).words
}

/// The items of a list of paths or names, in which quotes only protect commas.
pub fn unquoted(request: &Request, opt: Opt) -> Vec<OsString> {
    let unquote = |item: OsString| OsString::from_vec(item.as_bytes().replace("\"", ""));
    request.list(opt).into_iter().map(unquote).collect()
}

/// The unknown options, if `opt` or `-forward-unknown-opts` sends them on.
pub fn forwarded(request: &Request, opt: Opt) -> impl Iterator<Item = OsString> {
    let sent = request.has(opt) || request.has(Opt::ForwardUnknown);
    request.unknown().filter(move |_| sent).map(OsStr::to_owned)
}

/// What the user has for the host compiler.
pub fn host_words(request: &Request) -> Vec<OsString> {
    let mut words = shell_words(request, Opt::Xcompiler);
    words.extend(forwarded(request, Opt::ForwardToCompiler));
    words
}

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

/// The flag of each row whose condition holds.
pub fn flags_if<const N: usize>(rows: [(bool, &str); N]) -> impl Iterator<Item = OsString> {
    let holding = rows.into_iter().filter(|(holds, _)| *holds);
    holding.map(|(_, flag)| flag.into())
}
