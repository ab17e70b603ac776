//! `--plan`, `--explain`, the trace, the statistics and the log tell of the same work.

use std::collections::BTreeSet;

use serde_json::Value;

use super::*;
use crate::support::{CUDRIVE, tool};

/// The seconds in a field of bash's `times`, such as `0m1.250s`.
fn seconds(field: &str) -> f64 {
    let (minutes, seconds) = field.trim_end_matches('s').split_once('m').unwrap();
    minutes.parse::<f64>().unwrap() * 60.0 + seconds.parse::<f64>().unwrap()
}

#[test]
fn precompiled_headers_and_probes_are_steps() {
    let mut sandbox = project();
    // clang's `@` files are cut at blanks, and the precompiled headers' path stands in one.
    let cache = sandbox.path("a 'cache\\ \"dir");
    sandbox
        .set("CUDRIVE_FRONTEND", "clang")
        .set("CUDRIVE_CLANG", tool("clang++-22"))
        .set("CUDRIVE_CACHE_DIR", cache);
    let line = "-arch=sm_80 -ptx k.cu";
    let plan = sandbox.cudrive(line).arg("--plan=json").ok().json();
    let planned = plan["steps"].as_array().unwrap();
    let kinds: Vec<_> = planned.iter().map(|step| &step["kind"]).collect();
    assert_eq!(kinds, ["identify", "precompile", "clang-device", "publish"]);
    assert_eq!(planned[1]["on_miss_of"], planned[2]["id"]);
    let flags_file = format!("@{}", planned[1]["outputs"][0].as_str().unwrap());
    assert!(
        planned[2]["on_miss_args"]
            .as_array()
            .unwrap()
            .contains(&flags_file.into())
    );

    let script = format!("\"$0\" {line} --explain --trace=t.json; times");
    let output = sandbox.command("bash", "-ec").arg(script).arg(CUDRIVE).ok();
    output.says(&[
        "identify the tool of clang-device k.cu sm_80: ",
        "precompile k.cu sm_80: ",
        " s CPU, ",
    ]);
    assert!(
        !output.stderr.contains("compiled again"),
        "{}",
        output.stderr
    );
    let spans = sandbox.trace("t.json");
    let mut added = BTreeSet::new();
    for span in &spans {
        match planned.iter().find(|step| step["id"] == span.args["step"]) {
            Some(step) => assert_eq!(step["kind"], span.kind),
            None => {
                let parent = &planned[span.args["parent"].as_u64().unwrap() as usize];
                assert!(
                    parent["action"] == "expand" && span.args["command"].is_array(),
                    "{span:?}"
                );
                added.insert(span.kind.as_str());
            }
        }
    }
    assert_eq!(added, ["pch-build", "pch-trial", "probe"].into());

    let spent: f64 = output
        .stdout
        .lines()
        .last()
        .unwrap()
        .split(' ')
        .map(seconds)
        .sum();
    let figures = spans
        .iter()
        .flat_map(|span| [&span.args["cpu_us"], &span.args["own_cpu_us"]]);
    let traced = figures.filter_map(Value::as_f64).sum::<f64>() / 1e6;
    assert!(
        (0.85..1.05).contains(&(traced / spent)),
        "{traced} s of {spent} s are in the trace"
    );
}

/// That a text holds the time is found only when the result is about to be stored.
#[test]
fn all_three_give_the_last_verdict() {
    let sandbox = project();
    sandbox.write("a.cpp", "auto t = __TIME__;\n");
    for explains in [true, false] {
        let trace = format!("{explains}.json");
        let output = sandbox
            .cudrive(HOST)
            .args(explains.then_some("--explain"))
            .env("CUDRIVE_TRACE", &trace)
            .ok();
        assert_eq!(
            output.stderr.contains(", uncached (clock: a.cpp)\n"),
            explains
        );
        assert_eq!(
            sandbox.trace(trace)[0].verdict(),
            Some("uncached (clock: a.cpp)")
        );
        assert_eq!(
            stats(&sandbox)["uncacheable"],
            serde_json::json!({ "clock": 1 })
        );
    }
}

#[test]
fn a_miss_names_what_differs_from_the_last_compile_of_its_source() {
    let mut sandbox = project();
    let explain =
        |sandbox: &Sandbox, flags: &str| sandbox.cudrive(&format!("{HOST} --explain {flags}")).ok();
    explain(&sandbox, "-O1").says(&[", miss (new)\n"]);
    sandbox.cudrive("-c main.cpp").silent();
    explain(&sandbox, "-O2").says(&[", miss (new): argument -O1 became -O2\n"]);
    explain(&sandbox, "-O1").says(&[", hit\n"]);
    sandbox.write("a.cpp", "int other;\n");
    sandbox.set("CPATH", "inc");
    let output = explain(&sandbox, "-O1");
    output.says(&[", miss (new): variable CPATH is new; input a.cpp changed\n"]);
    assert!(
        !output.stderr.contains("purpose:"),
        "whole keys belong in the log"
    );
}

#[test]
fn the_log_says_why_a_result_is_not_stored() {
    let sandbox = project();
    let compile = |filter| {
        sandbox
            .cudrive(HOST)
            .env("CUDRIVE_CACHE_DIR", "a.cpp/cache")
            .env("CUDRIVE_LOG", filter)
    };
    let output = compile("cudrive::store=warn").ok();
    output.says(&["cannot write to ", "a.cpp/cache/store: Not a directory"]);
    assert!(!output.stderr.contains("step "), "{}", output.stderr);
    compile("cudrive=loud")
        .exits(1)
        .says(&["CUDRIVE_LOG is no filter"]);
}
