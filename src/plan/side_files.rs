//! Flags with which a host tool names other files after its output.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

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
const MAY_DEPEND_ON_THE_NAME: &[&str] = &["--config", "-fprofile-", "-specs", "@"];

/// The flags in one word of a host compiler's command: the word, or the items of a `-Wp,` list or
/// its like. gcc takes `--name` for `-name` and for `-fname`, so those come too.
fn flags_in(word: &OsStr) -> impl Iterator<Item = OsString> {
    let is_list = starts_with_any(word, &["-Wp,", "-Wa,", "-Wl,"]);
    let items = word.as_bytes().split(move |&byte| is_list && byte == b',');
    items
        .flat_map(|item| {
            let short = |start: &[u8]| Some([start, item.strip_prefix(b"--")?].concat());
            [Some(item.to_vec()), short(b"-"), short(b"-f")]
        })
        .flatten()
        .map(OsString::from_vec)
}

/// Whether one of the [`flags_in`] the word begins in one of these ways.
pub fn holds_any(word: &OsStr, beginnings: &[&str]) -> bool {
    flags_in(word).any(|flag| starts_with_any(&flag, beginnings))
}

/// Whether the flag has an effect that no step declares.
pub fn writes_beside_the_output(word: &OsStr) -> bool {
    holds_any(word, WRITE_BESIDE)
}

/// Whether a host tool given this word must write its output in place, not into scratch space.
pub fn needs_real_output(word: &OsStr) -> bool {
    writes_beside_the_output(word) || holds_any(word, MAY_DEPEND_ON_THE_NAME)
}

/// Whether the word hands the linker flags of the user's. Linkers take any abbreviation of theirs,
/// and many record the output's name, so such a link is made in place.
pub fn speaks_to_the_linker(word: &OsStr) -> bool {
    starts_with_any(word, &["-Wl,", "-Xlinker", "--for-linker"])
        && word != "-Wl,--start-group"
        && word != "-Wl,--end-group"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_is_found_in_a_list_and_in_its_long_spelling() {
        for word in [
            "-Wp,-DX,-MD,k.d",
            "--specs=x",
            "--stack-usage",
            "-Wl,-z,now,-Map=k",
        ] {
            assert!(needs_real_output(word.as_ref()), "{word}");
        }
        for word in ["-DLIST=a,-MD", "-Wp,-DX", "--std=c++17", "-O2"] {
            assert!(!needs_real_output(word.as_ref()), "{word}");
        }
    }
}
