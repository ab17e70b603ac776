//! What cudrive adds to nvcc's command line: `--plan`, `--explain`, `--trace` and the hand-off.

use serde_json::Value;

use crate::support::{Sandbox, Span, Toolkit, most_at_once};

const TWO_TARGETS: &str = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90";

/// The planner's own tests check the edges, on the recorded dry runs of every release.
#[test]
fn the_plan_shows_steps_files_and_edges_and_runs_nothing() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let line = format!("--plan=json -c k.cu {TWO_TARGETS}");
    let plan = sandbox.cudrive(&line).ok().json();
    assert_eq!(plan["schema"], 1);
    let steps = plan["steps"].as_array().unwrap();
    let list = |step: &Value, field: &str| step[field].as_array().unwrap().clone();

    let ptxas: Vec<_> = (steps.iter().filter(|step| step["kind"] == "ptxas")).collect();
    let targets: Vec<_> = ptxas.iter().map(|step| &step["target"]).collect();
    assert_eq!(targets, ["sm_80", "sm_90"]);
    for step in ptxas {
        let ptx = &step["inputs"][0];
        assert!(list(step, "command").contains(ptx), "{step}");
        let writer = (steps.iter()).find(|other| list(other, "outputs").contains(ptx));
        assert_eq!(list(step, "after"), [writer.unwrap()["id"].clone()]);
    }
    assert_eq!(list(steps.last().unwrap(), "outputs"), ["k.o"]);

    let text = sandbox.cudrive("--plan -c k.cu").ok();
    text.says(&["cudafe++", "ptxas", "(after "]);
    assert_eq!(sandbox.files(".").len(), 2);
}

#[test]
fn explain_gives_each_choice_and_step_on_stderr() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let by_option = sandbox.cudrive("--explain -cubin -arch=sm_80 k.cu").ok();
    let by_variable = sandbox
        .cudrive("--no-cache -cubin -arch=sm_80 k.cu")
        .env("CUDRIVE_EXPLAIN", "1")
        .ok();
    for output in [by_option, by_variable] {
        output.says(&[
            "13.0.88",
            "CUDRIVE_TOOLKIT",
            "nvidia",
            "gcc",
            "cicc",
            "ptxas",
            "sm_80",
            "MiB",
        ]);
        assert_eq!(output.stdout, "");
    }
}

#[test]
fn compiles_share_one_trace_in_which_each_step_follows_those_it_waits_for() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.cudrive("--trace=build.json -c k.cu").silent();
    sandbox
        .cudrive("-c main.cpp")
        .env("CUDRIVE_TRACE", "build.json")
        .silent();
    let spans: Vec<Span> = sandbox.trace("build.json");
    for tool in ["cudafe", "cicc", "ptxas", "main.cpp"] {
        assert_eq!(
            spans.iter().filter(|span| span.name.contains(tool)).count(),
            1,
            "{tool}: {spans:?}"
        );
    }
    for span in &spans {
        for before in span.awaited(&spans) {
            assert!(
                before.ts + before.dur <= span.ts,
                "{before:?} overlaps {span:?}"
            );
        }
    }
    assert!(spans.iter().any(|span| span.awaited(&spans).count() > 1));
}

#[test]
fn a_trace_can_go_into_a_pipe() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let script = r#"set -o pipefail; "$0" --trace=/dev/stdout -c main.cpp | cat >piped.json"#;
    sandbox
        .command("bash", "-c")
        .arg(script)
        .arg(crate::support::CUDRIVE)
        .silent();
    assert!(sandbox.trace("piped.json")[0].name.contains("main.cpp"));
}

/// The slots come from a jobserver, so that they do not depend on the machine's cores.
#[test]
fn the_number_of_job_slots_changes_no_byte() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let [alone, together] = [0, 8].map(|tokens| {
        let line = format!("--no-cache --trace={tokens}.json -c k.cu {TWO_TARGETS}");
        let mut command = sandbox.cudrive(&line).into_std();
        let jobserver = jobserver::Client::new(tokens).unwrap();
        jobserver.configure_make(&mut command);
        assert!(command.status().unwrap().success());
        sandbox.read("k.o")
    });
    assert!(alone == together);

    let mut tools = sandbox.trace("0.json");
    tools.retain(|span| span.args["cpu_us"].is_number());
    assert_eq!(most_at_once(&tools), 1, "{tools:?}");
}

/// nvcc writes the table of `--time` itself, in no line of its plan.
#[test]
fn a_plan_that_is_not_understood_goes_to_nvcc_unless_that_is_forbidden() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    insta::assert_snapshot!(sandbox.cudrive("-ptx k.cu --time times.csv").exits(1), @r"
    status: 1
    --- stderr
    cudrive: error: cudrive cannot run this command's steps itself: only nvcc itself can do -time
      fix: let nvcc run it: CUDRIVE_HANDOFF=auto, without --plan
    ");
    assert_eq!(sandbox.files(".").len(), 2);

    sandbox.unset("CUDRIVE_HANDOFF");
    sandbox
        .cudrive("-ptx k.cu --time times.csv --no-cache")
        .silent();
    assert_eq!(sandbox.text("times.csv").matches("cicc").count(), 1);
    assert!(sandbox.path("k.ptx").exists());
}

#[test]
fn a_forced_hand_off_keeps_flags_status_and_the_cure_for_linking() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox
        .set("CUDRIVE_HANDOFF", "always")
        .set("NVCC_APPEND_FLAGS", "-include once.h");
    sandbox.write("once.h", "struct OnlyOnce {};\n");
    sandbox
        .cudrive("k.cu main.cpp -v --no-cache")
        .ok()
        .says(&["tmpxft_"]);
    sandbox.command("./a.out", "").silent();

    sandbox.write("broken.cu", "void host() { undeclared(); }\n");
    sandbox
        .cudrive("-c broken.cu")
        .exits(2)
        .says(&["undeclared"]);
}
