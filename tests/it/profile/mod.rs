//! `cudrive profile`.

mod advice;
mod command;
mod page;
mod traces;

use serde_json::{Value, json};

use crate::support::{Output, Sandbox};

/// The events of a build on four cores that runs `jobs` compiles at once. Each source has its seconds,
/// and goes to the first job that is free, in the order of the list, as under make.
fn simulated(sources: &[(&str, u64)], jobs: usize) -> Vec<Value> {
    let mut free = vec![1_800_000_000_000_000; jobs];
    let mut events = Vec::new();
    for (compile, (source, seconds)) in sources.iter().enumerate() {
        let now = free.iter_mut().min().unwrap();
        for (step, (kind, part)) in [("cicc", 750_000), ("ptxas", 250_000)].iter().enumerate() {
            let length = seconds * part;
            let args = json!({
                "compile": compile.to_string(), "directory": "/project", "cores": 4,
                "source": source, "target": "sm_80", "step": step, "after": Vec::from_iter(0..step),
                "cpu_us": length, "peak_bytes": length * 100, "cache": "miss (new)",
            });
            events.push(json!({"name": kind, "cat": kind, "ph": "X", "ts": *now, "dur": length, "args": args}));
            *now += length;
        }
    }
    events
}

impl Sandbox {
    fn write_trace(&self, events: &[Value]) {
        self.write("t.json", json!(events).to_string());
    }

    /// The JSON report on these events.
    #[track_caller]
    fn profile_of(&self, events: &[Value]) -> Output {
        self.write_trace(events);
        self.cudrive("profile t.json --json").ok()
    }
}

/// The field `name` of each object in a list.
fn column(list: &Value, name: &str) -> Value {
    let rows = list.as_array().unwrap().iter();
    rows.map(|row| row[name].clone()).collect()
}

fn codes(output: &Output) -> Value {
    column(&output.json()["findings"], "code")
}
