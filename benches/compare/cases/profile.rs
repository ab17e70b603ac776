//! `cudrive profile` on a trace of 100,000 steps.

use serde_json::Value;

use crate::against::Comparison;
use crate::measure::in_turns;
use crate::results::Results;
use crate::row::Quantity;
use crate::support::{CUDRIVE, Sandbox, Toolkit, tool};

const STEPS: usize = 100_000;
/// How many of the trace's compiles overlap.
const JOBS: u64 = 64;
const LINES: [&str; 3] = [
    "profile large.json",
    "profile large.json --json",
    "profile large.json --html large.html",
];

pub fn large_trace(rounds: usize, results: &mut Results) {
    let sandbox = with_large_trace();
    let times = in_turns(rounds, || LINES.map(|line| sandbox.cudrive(line)));
    for (line, seconds) in LINES.iter().zip(times) {
        results.figure(
            format!("{line}, 100,000 steps"),
            Quantity::Seconds.show(seconds),
        );
    }
    let timed = sandbox.command(tool("time"), "-f %M").arg(CUDRIVE);
    let kibibytes = timed.args(LINES[2].split(' ')).ok().stderr;
    let sizes = [
        sandbox.read("large.json").len() as f64,
        sandbox.read("large.html").len() as f64,
        kibibytes.trim().parse::<f64>().unwrap() * 1024.0,
    ];
    results.figure(
        "that trace / its page / the peak memory of profile",
        sizes.map(|size| Quantity::Bytes.show(size)).join(" / "),
    );
}

/// A cudrive from before 0.2.0 has no `profile`, and so gets no row.
pub fn compare(rounds: usize, comparison: &mut Comparison) {
    let sides = comparison.sides(|program| (with_large_trace(), program.to_owned()));
    let (sandbox, old) = &sides[0];
    if sandbox.command(old, LINES[0]).run().status != 0 {
        return;
    }
    for line in LINES {
        comparison.repeat(
            &format!("{line}, 100,000 steps"),
            rounds,
            &sides,
            |(sandbox, program)| sandbox.command(program, line),
        );
    }
}

/// Writes `large.json`: the events of one real compile for two targets, again and again under other names.
fn with_large_trace() -> Sandbox {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let targets = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90";
    sandbox
        .cudrive(&format!("{targets} -c k.cu --trace one.json"))
        .silent();
    let events: Vec<Value> = serde_json::from_slice(&sandbox.read("one.json")).unwrap();
    let spans = sandbox.trace("one.json");
    let length = spans.iter().map(|it| it.ts + it.dur).max().unwrap() - spans[0].ts;
    let copy = |number: u64, event: &Value| {
        let mut event = event.clone();
        event["ts"] = (event["ts"].as_u64().unwrap() + number * length / JOBS).into();
        event["args"]["compile"] = number.to_string().into();
        let name = format!("src/part-{}/kernel-{number}", number % 40);
        (event.to_string().replace("k.cu", &format!("{name}.cu")))
            .replace("\"k.o", &format!("\"{name}.o"))
    };
    let copies = (0..).flat_map(|number| events.iter().map(move |event| copy(number, event)));
    let lines = Vec::from_iter(copies.take(STEPS));
    sandbox.write("large.json", format!("[\n{}\n]\n", lines.join(",\n")));
    sandbox
}
