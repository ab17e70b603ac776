//! Reports on traces: of this release and of earlier ones, cut, and damaged.

use serde_json::{Value, json};

use super::{codes, column, simulated};
use crate::support::{Sandbox, repository};

/// A build with hits of both kinds, a remote step, several kinds of miss and a failure.
pub fn mixed_build() -> Vec<Value> {
    let sources = [
        ("a/k.cu", 8),
        ("b/k.cu", 4),
        ("local.cu", 1),
        ("shared.cu", 1),
        ("\u{1b}[2J.cu", 4),
    ];
    let mut events = simulated(&sources, 4);
    let hit =
        json!({"cache": "hit", "cpu_us": null, "peak_bytes": null, "saved_cpu_us": 5_000_000});
    for (at, changes) in [
        (0, &json!({"cache": "miss (file-changed: common.h)"})),
        (
            2,
            &json!({"place": "farm", "cpu_us": null, "peak_bytes": null, "worker_us": 2_000_000}),
        ),
        (
            2,
            &json!({"queued_us": 500_000, "sent_bytes": 3 << 20, "received_bytes": 2048}),
        ),
        (3, &json!({"target": "sm_90", "sent_bytes": 4096})),
        (4, &hit),
        (5, &hit),
        (6, &hit),
        (
            6,
            &json!({"place": "shared-cache", "received_bytes": 1 << 20}),
        ),
        (9, &json!({"status": 255, "cache": "uncached (failed)"})),
    ] {
        let args = events[at]["args"].as_object_mut().unwrap();
        args.extend(changes.as_object().unwrap().clone());
    }
    events
}

#[test]
fn the_text_is_one_screen_and_tells_the_places_apart() {
    let sandbox = Sandbox::new();
    let report = sandbox.profile_of(&mixed_build()).json();
    insta::assert_snapshot!(sandbox.cudrive("profile t.json").ok(), @r"
    status: 0
    --- stdout
    5 sources in 10 steps: 8.0 s, with 13.2 s of CPU time and 2.0 s on the farm

    Slowest files
      /project/a/k.cu        ████████████████████████       8.0 s  52%
      /project/\u{1b}[2J.cu  ████████████                   4.0 s  26%
      /project/b/k.cu        █████████                      3.0 s  20%
      /project/shared.cu     ▊                             250 ms   2%
      /project/local.cu      ▏                               0 ms   0%
    By tool
      cicc                   ████████████████████████      11.0 s  72%
      ptxas                  █████████▎                     4.2 s  28%
    By target
      sm_80                  ████████████████████████      14.2 s  93%
      sm_90                  █▋                             1.0 s   7%

    Load           start ▂▂▂▂▃▄▄▄▄▄▄▄▄▄▄▄▄▄▆▆▆▆▆▆▄▄▄▄▄▄▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂ end
    Cores          1.7 of 4 in use on average, 55% idle; up to 4 compiles at once
    Critical path  8.0 s, 100% of the build, in /project/a/k.cu
                   cicc sm_80 6.0 s > ptxas sm_80 2.0 s
    Peak memory    572.2 MiB in cicc sm_80 of /project/a/k.cu
                   at most 953.7 MiB in all the steps that ran at once
    Cache          2 local hits saved 10.0 s of CPU time
                   1 shared hit saved 5.0 s of CPU time; 0 B sent, 1.0 MiB received
                   for the steps that ran here: 4.0 KiB sent, 0 B received
    Why steps ran  8.2 s in 5 missed steps, new: no result for this input and these flags
                   6.0 s in 1 missed step, file-changed: common.h
                   1.0 s in 1 uncached step, failed: the step failed
    Farm           1 remote step: 2.0 s on workers, 500 ms queued; 3.0 MiB sent, 2.0 KiB received
    Failed         ptxas sm_80 of /project/\u{1b}[2J.cu

    No problems found.
    ");
    assert_eq!(
        [
            &report["cache"]["local"],
            &report["cache"]["shared"],
            &report["farm"]
        ]
        .map(Value::clone),
        [
            json!({"hits": 2, "saved_cpu_seconds": 10.0, "sent_bytes": 0, "received_bytes": 0}),
            json!({"hits": 1, "saved_cpu_seconds": 5.0, "sent_bytes": 0, "received_bytes": 1 << 20}),
            json!({"step_count": 1, "worker_seconds": 2.0, "queued_seconds": 0.5, "sent_bytes": 3 << 20, "received_bytes": 2048}),
        ]
    );
}

#[test]
fn a_trace_of_an_earlier_release_shows_what_it_knows() {
    let sandbox = Sandbox::new();
    let first = repository("fixtures/format-1/recorded/answers/trace.json");
    let report = sandbox.cudrive("profile --json").arg(first).ok().json();
    assert_eq!(column(&report["files"], "path"), json!(["k.cu"]));
    assert_eq!(report["files"][0]["cpu_seconds"], 1.866444);
    assert_eq!([&report["cores"], &report["idle_share"]], [&Value::Null; 2]);
    assert_eq!(report["findings"], json!([]));

    let last = repository("fixtures/format-1/later/answers/trace.json");
    let report = sandbox.cudrive("profile --json").arg(last).ok().json();
    assert_eq!(column(&report["files"], "path"), json!(["k.cu"]));
    assert_eq!(report["compiles"], 1);
    assert_eq!(report["cache"]["local"]["saved_cpu_seconds"], Value::Null);
}

#[test]
fn a_link_is_named_by_its_output_and_waits_for_its_objects() {
    let trace = repository("fixtures/traces/link-0.2.0.json");
    let report = Sandbox::new()
        .cudrive("profile --json")
        .arg(trace)
        .ok()
        .json();
    assert_eq!(
        column(&report["files"], "path"),
        json!(["/project/my kernel.cu", "/project/link.o"])
    );
    let path = column(&report["critical_path"]["steps"], "kind").to_string();
    assert!(
        path.contains("preprocess") && path.contains("nvlink"),
        "{path}"
    );
}

#[test]
fn a_cut_trace_is_read_in_every_format_and_says_so() {
    let sandbox = Sandbox::new();
    let whole = fs_err::read(repository("fixtures/format-1/later/answers/trace.json")).unwrap();
    sandbox.write("t.json", &whole[..whole.len() / 2]);
    assert_eq!(
        codes(&sandbox.cudrive("profile t.json --json").ok()),
        json!(["cut-trace"])
    );
    for (format, start) in [("junit", "<?xml"), ("github", "::notice title=cut-trace::")] {
        let output = sandbox
            .cudrive("profile --format")
            .arg(format)
            .env("CUDRIVE_TRACE", "t.json")
            .ok();
        assert!(output.stdout.starts_with(start), "{output:?}");
    }
}

#[test]
fn a_files_name_is_no_command_in_a_log_and_does_not_break_the_xml() {
    let sandbox = Sandbox::new();
    let mut events = simulated(&[("a.cu", 1), ("b.cu", 1), ("::error::\u{ffff}.cu", 20)], 4);
    for event in &mut events {
        event["args"]["directory"] = Value::Null;
    }
    sandbox.write_trace(&events);
    let run = |format| sandbox.cudrive("profile t.json --format").arg(format).ok();
    run("text").says(&["\n  ./::error::"]);
    run("junit").says(&["::error::\u{fffd}.cu holds up the end"]);
}

#[test]
fn what_cannot_be_read_exits_2_and_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "damaged.json",
        "[\n{\"name\":\"cicc k.cu\",\"ts\":oops},\n{}\n]\n",
    );
    sandbox.write("empty.json", "");
    let huge = fs_err::File::create(sandbox.path("huge.json")).unwrap();
    huge.set_len(2 << 30).unwrap();
    sandbox.write_trace(&simulated(&[("k.cu", 1)], 1));
    let lines = [
        "damaged.json --html p.html",
        "empty.json",
        "huge.json",
        "/dev/zero",
        "absent.json",
        "",
        "t.json --html ./t.json",
    ];
    let errors = lines.map(|line| sandbox.cudrive(&format!("profile {line}")).exits(2).stderr);
    insta::assert_snapshot!(errors.concat(), @r"
    cudrive: error: cannot read the trace damaged.json: it is damaged at line 2: expected value
      fix: remove it, and record the build again with `cudrive profile -- COMMAND`
    cudrive: error: the trace empty.json holds no whole step
      fix: record the build again with `cudrive profile -- COMMAND`
    cudrive: error: cannot read the trace huge.json: it is larger than 1.0 GiB
      fix: give each build a new trace
    cudrive: error: cannot read the trace /dev/zero: it is not a list of events
      fix: name a file that --trace or CUDRIVE_TRACE has written
    cudrive: error: there is no trace at absent.json
      fix: run `cudrive profile -- COMMAND` with your build's command, or name a trace
    cudrive: error: there is no trace and no build to profile
      fix: run `cudrive profile -- COMMAND` with your build's command, or name a trace
    cudrive: error: the page t.json is also the trace
      fix: give --html another name
    ");
    assert!(!sandbox.path("p.html").exists());
}
