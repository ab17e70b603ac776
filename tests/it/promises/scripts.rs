//! A script for the first release gets the exit statuses, JSON fields and finding codes that it got then.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::shape::losses;
use super::{RECORDINGS, fixture, recorded_in};
use crate::support::{CUDRIVE, Output, Sandbox, Toolkit, repository, tool};

const STATUSES: &str = "answers/statuses.txt";

#[test]
fn every_call_keeps_its_status_and_its_fields() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox
        .prepend_path(tool("clang++-22").parent().unwrap())
        .prepend_path(Path::new(CUDRIVE).parent().unwrap());
    let run = sandbox.command("sh", "").arg(fixture("calls.sh")).ok();
    for recording in RECORDINGS {
        assert_answers_as(recording, &sandbox, &run);
    }
}

fn assert_answers_as(recording: &str, sandbox: &Sandbox, run: &Output) {
    let recorded = |name: &str| recorded_in(recording, name);
    let [before, now] = [recorded(STATUSES), sandbox.text(STATUSES)];
    assert_eq!(now.lines().count(), before.lines().count());
    for (now, before) in now.lines().zip(before.lines()) {
        assert_eq!(now, before, "an exit status has changed: {run:?}");
    }

    let answers = sandbox.files("answers");
    assert_eq!(answers, sandbox.files(fixture(recording).join("answers")));
    let mut broken = Vec::new();
    let names = answers
        .iter()
        .map(|name| format!("answers/{}", name.display()));
    for name in names.filter(|name| name.ends_with(".json")) {
        let [old, new] = [recorded(&name), sandbox.text(&name)].map(|text| {
            serde_json::from_str(&text).unwrap_or_else(|error| panic!("{name}: {error}"))
        });
        let mut lost = losses(&old, &new);
        let (before, now) = (errors(&old), errors(&new));
        lost.extend(
            before
                .difference(&now)
                .map(|code| format!("the error {code} is gone")),
        );
        broken.extend(
            lost.iter()
                .map(|loss| format!("{recording}/{name}: {loss}")),
        );
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

/// The codes of a report's errors. Its warnings and notes depend on the machine.
fn errors(report: &Value) -> BTreeSet<&str> {
    let findings = report["findings"].as_array().into_iter().flatten();
    findings
        .filter(|finding| finding["severity"] == "error")
        .filter_map(|finding| finding["code"].as_str())
        .collect()
}

/// `--allow` takes only the codes that cudrive has, and the page gives the names that it prints.
#[test]
fn every_finding_code_keeps_its_name() {
    let sandbox = Sandbox::new();
    let page = fs_err::read_to_string(repository("docs/findings.md")).unwrap();
    let lists = RECORDINGS.map(|recording| recorded_in(recording, "finding-codes.txt"));
    assert_eq!(lists.each_ref().map(|list| list.lines().count()), [46, 57]);
    let codes: Vec<_> = lists.iter().flat_map(|list| list.lines()).collect();
    for code in &codes {
        assert!(page.contains(&format!("| `{code}` |")), "{code} is gone");
    }
    sandbox.cudrive("check --allow").arg(codes.join(",")).ok();
    sandbox.cudrive("check --allow no-such-code").exits(2);
}

/// The man pages are generated from the tables that parse the options, and a unit test keeps them current.
#[test]
fn every_option_value_and_variable_keeps_its_name() {
    for line in recorded_in("later", "names.txt").lines() {
        let (page, names) = line.split_once(' ').unwrap();
        let text = fs_err::read_to_string(repository("man").join(page)).unwrap();
        let text = text.replace("\\-", "-");
        let unwrapped = text.replace('\n', " ");
        // A mention in another option's description does not count.
        let terms = text.lines().filter(|line| line.starts_with(".B \""));
        let values = unwrapped.split("One of:").skip(1);
        let words: BTreeSet<_> = terms
            .chain(values.filter_map(|rest| rest.split('.').next()))
            .flat_map(|part| part.split([' ', '"', ',', '[', '=']))
            .collect();
        for name in names.split(' ') {
            assert!(words.contains(name), "{name} is gone from {page}");
        }
    }
}
