//! Accounts for every finding code: a test pastes its fix, or there is a reason why none can.

use std::collections::BTreeSet;

use walkdir::WalkDir;

use crate::support::repository;

/// The codes whose fix a test pastes without `Output::fix`, each with that test.
#[rustfmt::skip]
const PASTED_BY_HAND: &[(&str, &str)] = &[
    ("probe-failed", "a_clang_that_cannot_compile_is_an_error_and_another_is_the_cure"),
    ("system-limit", "a_limit_that_stops_a_compile_is_named_and_raising_it_is_the_cure"),
];

/// The codes with no command or flag to paste, each with the reason.
#[rustfmt::skip]
const NOT_PASTED: &[(&str, &str)] = &[
    ("build-failed", "the build has said what is wrong"),
    ("clang-front-end", "a note with no fix"),
    ("command-too-long", "the project has to be rearranged"),
    ("cut-trace", "a note with no fix"),
    ("driver-mismatch", "the machine has to be restarted, or its driver installed again"),
    ("driver-too-old-for-gpu", "other machines need a newer driver"),
    ("host-substituted", "a note with no fix"),
    ("kernels-changed", "a note with no fix"),
    ("libc-clash", "no cure is known"),
    ("new-stack-use", "the cause may be an array, a call or too few registers"),
    ("no-device-code", "other files have to be named"),
    ("out-of-memory", "the right budget depends on the machine; faults::jobs shows that one is kept"),
    ("quirk", "a note with no fix"),
    ("skipped-toolkit", "only the user knows what the place was for"),
    ("tool-hangs", "the toolkit has to be installed again"),
    ("unknown-release", "a note with no fix"),
];

/// The codes in the generated page, which a unit test keeps current.
fn codes() -> BTreeSet<String> {
    let page = fs_err::read_to_string(repository("docs/findings.md")).unwrap();
    let code = |line: &str| Some(line.strip_prefix("| `")?.split_once('`')?.0.to_owned());
    page.lines().filter_map(code).collect()
}

/// The codes whose fix some test takes.
fn pasted() -> BTreeSet<String> {
    let files = WalkDir::new(repository("tests/it")).into_iter().flatten();
    let mut codes = BTreeSet::new();
    for file in files.filter(|file| file.file_type().is_file()) {
        let text = fs_err::read_to_string(file.path()).unwrap();
        let calls = text.split(".fix(\"").skip(1);
        codes.extend(calls.filter_map(|rest| Some(rest.split_once('"')?.0.to_owned())));
        let by_hand = PASTED_BY_HAND
            .iter()
            .filter(|row| text.contains(&format!("fn {}(", row.1)));
        codes.extend(by_hand.map(|row| row.0.to_owned()));
    }
    codes
}

#[test]
fn every_code_is_cured_by_a_test_or_has_nothing_to_paste() {
    let (codes, pasted) = (codes(), pasted());
    let excused = BTreeSet::from_iter(NOT_PASTED.iter().map(|row| row.0.to_owned()));
    println!(
        "tests paste the fixes of {} of {} codes",
        pasted.len(),
        codes.len()
    );
    let none = BTreeSet::new();
    let listed = &pasted | &excused;
    assert_eq!(
        &codes - &listed,
        none,
        "apply these fixes in a test, or say here why not"
    );
    assert_eq!(&listed - &codes, none, "these are no codes");
    assert_eq!(&pasted & &excused, none, "these are pasted now");
}
