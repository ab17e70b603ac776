//! A quick, repeatable stand-in for fuzzing `profile`: real traces with a few values or a byte exchanged.
//! `PROPTEST_CASES` asks for a longer run, with a new seed.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::generated::repository;

const TRACES: [&str; 3] = [
    "fixtures/format-1/recorded/answers/trace.json",
    "fixtures/format-1/later/answers/trace.json",
    "fixtures/traces/link-0.2.0.json",
];

/// Fields of an event, each with values that it should not have, or has only rarely.
fn changes() -> Vec<(&'static str, Value)> {
    let numbers = [0, 1, 5, 70_000_000, 1 << 53, u64::MAX].map(Value::from);
    let words = [
        "",
        "..",
        "/",
        "hit",
        "farm",
        "shared-cache",
        "sm_80",
        "sm_90a",
        "publish",
        "precompile",
        "cudafe",
        "miss (other-directory)",
        "miss (a: \u{1b}[2J)",
        "</script>\n\u{9b}é → ",
        "/a long directory's näme/that is longer than any/label may be.cu",
    ];
    let counted = "ts dur pid step parent cores status cpu_us saved_cpu_us worker_us queued_us peak_bytes sent_bytes";
    let named = "name cat compile directory source target output cache place base_dir_to_hit";
    let counts = counted
        .split(' ')
        .flat_map(|field| numbers.clone().map(|it| (field, it)));
    let names = named
        .split(' ')
        .flat_map(|field| words.map(|it| (field, json!(it))));
    let others = [
        ("after", json!([0, 1, 2, 3, 4, 5, 99])),
        ("objects", json!(["", ".."])),
        ("compile", Value::Null),
    ];
    counts.chain(names).chain(others).collect()
}

fn config() -> Config {
    let asked = std::env::var_os("PROPTEST_CASES").is_some();
    let usual = Config::default();
    Config {
        cases: if asked { usual.cases } else { 60 },
        rng_seed: if asked {
            usual.rng_seed
        } else {
            RngSeed::Fixed(1)
        },
        failure_persistence: None,
        ..usual
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn no_changed_trace_breaks_a_profile(
        trace in select(&TRACES[..]),
        changes in vec((any::<Index>(), select(changes())), 0..24),
        flip in proptest::option::weighted(0.3, any::<(Index, u8)>()),
        cut in any::<Option<Index>>(),
    ) {
        let mut events: Vec<Value> = serde_json::from_slice(&fs_err::read(repository(trace))?)?;
        for (at, (field, value)) in changes {
            let event = at.get_mut(&mut events);
            match event.get_mut(field) {
                Some(old) => *old = value,
                None => event["args"][field] = value,
            }
        }
        let mut text = serde_json::to_vec(&events)?;
        if let Some((at, byte)) = flip {
            *at.get_mut(&mut text) = byte;
        }
        super::traces(&text[..cut.map_or(text.len(), |at| at.index(text.len()))]);
    }
}
