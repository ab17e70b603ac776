//! Each piece of advice, applied.
//!
//! Advice needs a build of some length. So real compiles have their times stretched, and the advice
//! on schedules, which no loaded machine could check, is applied to a simulated build tool.

use serde_json::{Value, json};

use super::{codes, column, simulated};
use crate::support::{KERNEL, Output, Sandbox, Toolkit, tool};

impl Sandbox {
    /// The report on a shell script's compiles, as if the machine were `slowness` times slower.
    #[track_caller]
    fn profile_script(&self, script: &str, slowness: u64) -> Output {
        let trace = self.write("real.json", "");
        self.paste(script).env("CUDRIVE_TRACE", trace).ok();
        let mut events: Vec<Value> = serde_json::from_slice(&self.read("real.json")).unwrap();
        let start = events[0]["ts"].as_u64().unwrap() - 60_000_000;
        for event in &mut events {
            event["ts"] = (event["ts"].as_u64().unwrap() - start).into();
            for field in ["/ts", "/dur", "/args/cpu_us", "/args/own_cpu_us"] {
                let time = event.pointer_mut(field).unwrap();
                *time = json!(time.as_u64().map(|time| time * slowness));
            }
        }
        self.profile_of(&events)
    }
}

fn has(output: &Output, code: &str) -> bool {
    codes(output).as_array().unwrap().contains(&code.into())
}

fn wall(output: &Output) -> f64 {
    output.json()["wall_seconds"].as_f64().unwrap()
}

/// The seconds that a finding says its cure saves.
#[track_caller]
fn saving(output: &Output, code: &str) -> f64 {
    let report = output.json();
    let mut findings = report["findings"].as_array().unwrap().iter();
    let message = findings.find(|it| it["code"] == code).unwrap()["message"].as_str();
    let (_, figures) = message.unwrap().rsplit_once(": ").unwrap();
    figures.split_once(" s ").unwrap().0.parse().unwrap()
}

#[test]
fn a_base_directory_makes_the_next_checkout_hit() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let build = |checkout: &str, setting: &str| {
        sandbox.write(
            format!("{checkout}/a.cpp"),
            "#include <vector>\nstd::vector<int> v(1);\n",
        );
        let script = format!("cd '{checkout}'; {setting}\ncudrive -c \"$PWD/a.cpp\"");
        sandbox.profile_script(&script, 100)
    };
    assert_eq!(codes(&build("one", "")), json!([]));
    let fix = build("it is", "").fix("other-checkout");
    build("it is", fix.line());
    let cured = build("one", &fix.line().replace("it is", "one"));
    assert_eq!(codes(&cured), json!([]));
    assert_eq!(cured.json()["cache"]["misses"], 0);
}

/// Only the preprocessor is told of the other checkout, and it is the cheapest of the steps.
#[test]
fn the_steps_that_miss_for_a_path_in_their_text_count_towards_a_base_directory() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let build = |checkout: &str| {
        let source = "__global__ void k(const char **p) { *p = __FILE__; }\n";
        sandbox.write(format!("{checkout}/k.cu"), source);
        let script = format!("cd {checkout}; cudrive -cubin \"$PWD/k.cu\"");
        sandbox.profile_script(&script, 100)
    };
    build("one");
    let second = build("two");
    let misses = &second.json()["cache"]["misses"];
    assert!(misses.as_u64() >= Some(3), "{second:?}");
    second.says(&[&format!("{misses} steps ran only because")]);
}

#[test]
fn a_step_that_also_follows_another_miss_is_no_part_of_that_saving() {
    let mut events = simulated(&[("k.cu", 40)], 1);
    events[0]["args"]["cache"] = "miss (other-directory)".into();
    let sandbox = Sandbox::new();
    sandbox.profile_of(&events).says(&["2 steps ran only"]);

    let mut changed = events[0].clone();
    (changed["args"]["step"], changed["args"]["cache"]) = (2.into(), "miss (new)".into());
    events[1]["args"]["after"] = json!([0, 2]);
    events.push(changed);
    sandbox.profile_of(&events).says(&["1 step ran only"]);
}

#[test]
fn a_costly_target_can_be_left_out() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let build = |list: &str| {
        let script = format!("CUDRIVE_NATIVE={list} cudrive --no-cache -fatbin -arch=native k.cu");
        sandbox.profile_script(&script, 20)
    };
    let fix = build("80,90").fix("costly-target");
    let left = fix
        .after("that: CMAKE_CUDA_ARCHITECTURES=")
        .trim_matches('\'');
    let cured = build(left);
    assert_eq!(
        column(&cured.json()["targets"], "target"),
        json!([format!("sm_{left}"), null])
    );
    assert_eq!(codes(&cured), json!([]));
}

#[test]
fn ptx_that_another_target_needs_is_no_part_of_a_saving() {
    let sandbox = Sandbox::new();
    let mut events = simulated(&[("k.cu", 40)], 1);
    let mut borrower = events[1].clone();
    (borrower["args"]["step"], borrower["args"]["target"]) = (2.into(), "sm_86".into());
    events.push(borrower);
    assert_eq!(codes(&sandbox.profile_of(&events)), json!([]));
}

#[test]
fn heavy_headers_lead_to_the_clang_front_end() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox
        .set("CUDRIVE_CLANG", tool("clang++-22"))
        .set("CUDRIVE_CACHE", "off");
    let slow = sandbox.profile_script("cudrive -arch=sm_80 -c k.cu", 20);
    let adopt = slow.fix("heavy-headers");
    let cured =
        sandbox.profile_script(&format!("{}; nvcc -arch=sm_80 -c k.cu", adopt.quoted()), 20);
    assert_eq!(codes(&cured), json!([]));
    cured.says(&["clang-device"]);
}

#[test]
#[ignore = "compiles Thrust several times; `scripts/test --full` runs it"]
fn clang_saves_most_of_what_was_estimated_for_an_edit() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.set("CUDRIVE_CLANG", tool("clang++-22"));
    let edit = |setting: &str, factor: u8| {
        let kernel = KERNEL.replace("2.f", &format!("{factor}.f"));
        sandbox.write(
            "k.cu",
            format!("#include <thrust/device_vector.h>\n{kernel}"),
        );
        sandbox.profile_script(&format!("{setting}; nvcc -arch=sm_80 -c k.cu"), 4)
    };
    let cpu = |output: &Output| output.json()["cpu_seconds"].as_f64().unwrap();
    let [first, nvidia] = [2, 3].map(|factor| edit("eval \"$(cudrive env)\"", factor));
    let adopt = first.fix("heavy-headers");
    let [.., clang] = [4, 5, 6, 7].map(|factor| edit(adopt.quoted(), factor));
    let (saved, estimated) = (cpu(&nvidia) - cpu(&clang), saving(&first, "heavy-headers"));
    assert!(saved > estimated / 2.0, "{saved} s of {estimated} s");
}

const EVEN: [(&str, u64); 8] = [
    ("a.cu", 8),
    ("b.cu", 8),
    ("c.cu", 8),
    ("d.cu", 8),
    ("e.cu", 8),
    ("f.cu", 8),
    ("g.cu", 8),
    ("h.cu", 8),
];

#[test]
fn a_serial_build_is_given_more_jobs() {
    let sandbox = Sandbox::new();
    let serial = sandbox.profile_of(&simulated(&EVEN, 1));
    sandbox.cudrive("profile t.json --deny warnings").exits(1);
    let jobs = serial.fix("serial-build").after("-j").parse().unwrap();
    let cured = sandbox.profile_of(&simulated(&EVEN, jobs));
    assert_eq!(
        wall(&serial) - wall(&cured),
        saving(&serial, "serial-build")
    );
    assert_eq!(codes(&cured), json!([]));
}

#[test]
fn a_source_that_holds_up_the_end_is_started_first_or_split() {
    let sandbox = Sandbox::new();
    let build = |parts: &[&[(&str, u64)]]| sandbox.profile_of(&simulated(&parts.concat(), 4));
    let (small, big) = (&[("x.cu", 4), ("y.cu", 4)], &[("big.cu", 48)]);
    let is_near = |slow: &Output, cured: &Output| {
        let (saved, estimated) = (wall(slow) - wall(cured), saving(slow, "slow-tail"));
        assert!(
            (0.8..1.25).contains(&(saved / estimated)),
            "{saved} s of {estimated} s"
        );
    };
    let late = build(&[&EVEN, small, big]);
    assert!(late.fix("slow-tail").line().starts_with("put it first"));
    assert_eq!(late.json()["findings"][0]["path"], "/project/big.cu");
    let early = build(&[big, &EVEN, small]);
    is_near(&late, &early);

    assert!(early.fix("slow-tail").line().starts_with("move half"));
    let split = build(&[&[("one.cu", 24), ("two.cu", 24)], &EVEN, small]);
    is_near(&early, &split);
    assert!(!has(&split, "slow-tail"));
}

#[test]
fn a_tiny_build_and_an_edit_loop_get_no_advice() {
    let sandbox = Sandbox::new();
    let mut tiny = simulated(&EVEN, 1);
    for event in &mut tiny {
        for field in ["/ts", "/dur", "/args/cpu_us"] {
            let time = event.pointer_mut(field).unwrap();
            *time = (time.as_u64().unwrap() / 40).into();
        }
    }
    for events in [tiny, simulated(&[EVEN, EVEN].concat(), 1)] {
        assert_eq!(codes(&sandbox.profile_of(&events)), json!([]));
    }
}
