//! Reading traces, and what is added up from them.

use serde_json::{Value, json};

use super::*;

/// An event. Its times are in seconds, and its kind is the first word of its title.
fn event(title: &str, pid: u32, [start, length]: [u64; 2], args: Value) -> Value {
    let kind = title.split(' ').next();
    let [ts, dur] = [start, length].map(|time| time * 1_000_000);
    json!({"name": title, "cat": kind, "ph": "X", "ts": ts, "dur": dur, "pid": pid, "args": args})
}

fn profile(events: &[Value]) -> Profile {
    let trace = Trace::parse(json!(events).to_string().as_bytes()).unwrap();
    Profile::of(trace, "/work".as_ref())
}

fn names(profile: &Profile) -> Vec<String> {
    Vec::from_iter(profile.build.files.iter().map(|file| profile.name_of(file)))
}

fn cause(text: &str) -> String {
    Trace::parse(text.as_bytes()).unwrap_err().cause
}

#[test]
fn a_trace_that_is_cut_anywhere_keeps_its_whole_events() {
    let line = event(
        "cicc \"é}\\.cu",
        1,
        [0, 1],
        json!({"after": [1], "cache": null}),
    )
    .to_string();
    let whole = format!("[\r\n{line},\r\n\r\n{line}\r\n]");
    for length in 0..=whole.len() {
        let cut = &whole.as_bytes()[..length];
        let kept = String::from_utf8_lossy(cut).matches(&line).count();
        for text in [cut.to_vec(), [cut, &[0; 9]].concat()] {
            let Ok(trace) = Trace::parse(&text) else {
                assert_eq!(text, [0; 9]);
                continue;
            };
            assert_eq!(
                (trace.events.len(), trace.is_cut),
                (kept, length < whole.len())
            );
        }
    }
}

#[test]
fn damage_is_told_from_a_cut_and_named_with_its_line() {
    let good = event("cicc k.cu", 1, [0, 1], json!({})).to_string();
    let deep = format!("{{\"a\":{}", "[".repeat(100_000));
    for (second, why) in [
        ("rubbish", "an event is expected"),
        ("]]", "an event is expected"),
        ("{\"name\" 1", "expected `:`"),
        ("{\"name\":\"k\"}", "missing field `cat`"),
        ("{\"ts\":-1}", "-1e0 is not a time"),
        ("{\"dur\":1e300}", "1e300 is not a time"),
        (&format!("{good} {good}"), "no comma follows the event"),
        (
            &good.replace("k.cu", &"k".repeat(9000)),
            "a name is longer than 8.0 KiB",
        ),
        (&deep, "brackets nest more than 32 deep"),
    ] {
        assert_eq!(
            cause(&format!("[\n{good},\n{second}")),
            format!("it is damaged at line 3: {why}")
        );
    }
    for foreign in [
        "{\"traceEvents\":[]}",
        "[package]",
        "[ {\"file\":\"k.cu\"}]",
    ] {
        assert_eq!(cause(foreign), "it is not a list of events");
    }
    let with_a_name_for_a_row = format!("\u{feff}[{{\"ph\":\"M\"}},{good}]");
    assert_eq!(
        Trace::parse(with_a_name_for_a_row.as_bytes())
            .unwrap()
            .events
            .len(),
        1
    );
}

#[test]
fn an_old_title_gives_the_source_and_the_target() {
    let profile = profile(&[
        event(
            "module-id my sm_70 file (2).cu sm_90a (PTX)",
            1,
            [0, 1],
            json!({"step": 0}),
        ),
        event("cudafe my sm_70 file (2).cu", 1, [1, 1], json!({"step": 1})),
        event("publish", 1, [2, 1], json!({"step": 2, "after": [1]})),
        event("nvlink sm_80", 1, [3, 1], json!({"step": 3})),
    ]);
    assert_eq!(names(&profile), ["my sm_70 file (2).cu", "(link)"]);
    let targets = profile.build.steps.iter().map(|step| step.target);
    assert_eq!(
        json!(Vec::from_iter(targets)),
        json!(["sm_90a", null, null, "sm_80"])
    );
    assert_eq!(
        (profile.idle_share(), profile.most_bytes_at_once),
        (None, None)
    );
}

#[test]
fn a_process_id_that_comes_round_again_is_another_compile() {
    let step = |title, start, number, after: &[u8]| {
        event(
            title,
            7,
            [start, 1],
            json!({"step": number, "after": after}),
        )
    };
    let profile = profile(&[
        step("cicc a.cu", 0, 0, &[]),
        step("ptxas a.cu", 1, 1, &[0]),
        step("cicc b.cu", 0, 0, &[]),
        step("publish", 1, 1, &[0]),
    ]);
    assert_eq!(names(&profile), ["a.cu", "b.cu"]);
    assert_eq!(profile.build.files[1].steps.len(), 2);
    assert_eq!(profile.most_compiles_at_once, 2);
}

#[test]
fn the_critical_path_goes_through_precompiled_headers_and_into_a_link() {
    let step = |compile: &str, title, time, mut args: Value| {
        (args["compile"], args["directory"]) = (compile.into(), "/work/build".into());
        event(title, 1, time, args)
    };
    let profile = profile(&[
        step("a", "precompile", [0, 4], json!({"step": 0, "parent": 1})),
        step(
            "a",
            "clang-host",
            [4, 1],
            json!({"step": 1, "source": "../a.cu", "output": "a.o"}),
        ),
        step(
            "b",
            "cicc",
            [0, 7],
            json!({"step": 0, "after": [0], "source": "b.cu"}),
        ),
        step(
            "c",
            "nvlink",
            [9, 3],
            json!({"objects": ["/work/build/a.o"], "output": "link.o"}),
        ),
    ]);
    let kinds = Vec::from_iter(profile.critical_steps().map(|step| &*step.kind));
    assert_eq!(kinds, ["precompile", "clang-host", "nvlink"]);
    assert_eq!(profile.critical_seconds(), 8.0);
    assert_eq!(names(&profile), ["a.cu", "build/b.cu", "build/link.o"]);
}

#[test]
fn cores_and_memory_are_added_up_over_time_without_long_pauses() {
    let args = |cpu: u64, peak| json!({"cores": 4, "cpu_us": cpu * 1_000_000, "peak_bytes": peak});
    let profile = profile(&[
        event("cicc a.cu", 1, [100, 4], args(4, 30)),
        event("cicc b.cu", 2, [102, 2], args(2, 20)),
        event("cicc c.cu", 3, [9104, 4], args(2, 40)),
    ]);
    assert_eq!(
        (profile.wall(), profile.build.pauses[0].seconds),
        (8.0, 9000.0)
    );
    assert_eq!(
        profile.cores_in_use.averages(&profile.span, 4),
        [1.0, 2.0, 0.5, 0.5]
    );
    assert_eq!(profile.idle_share(), Some(1.0 - 10.0 / 32.0));
    assert_eq!(
        (profile.total.peak_bytes, profile.most_bytes_at_once),
        (Some(40), Some(50))
    );
}

#[test]
fn every_kind_of_step_that_is_planned_has_a_tool() {
    let kinds = fs_err::read_to_string(crate::generated::repository("src/plan/kind.rs")).unwrap();
    let rows = kinds
        .lines()
        .filter_map(|line| line.strip_prefix("    ")?.split_once(": \""));
    let spelt = |(at, c): (usize, char)| match c.is_uppercase() && at > 0 {
        true => format!("-{c}").to_lowercase(),
        false => c.to_lowercase().to_string(),
    };
    let names = rows.map(|(name, _)| name.char_indices().map(spelt).collect::<String>());
    let others = Vec::from_iter(names.filter(|name| Tool::of(name) == Tool::Other));
    assert_eq!(others, ["unknown"]);
}
