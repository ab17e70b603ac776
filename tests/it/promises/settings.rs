//! Every key of the first release's `cudrive.toml`, and every variable, still has its effect.

use serde_json::json;

use super::fixture;
use crate::support::{KERNEL, Sandbox, Toolkit, most_at_once, tool};

/// A machine that has everything the fixture's settings name, and on which the defaults choose otherwise.
fn machine() -> Sandbox {
    let mut sandbox = Sandbox::new();
    for toolkit in [Toolkit::Wheels13_0, Toolkit::Conda12_9] {
        sandbox.prepend_path(toolkit.program("nvcc").parent().unwrap());
    }
    sandbox
        .unset("CUDRIVE_SEARCH_ROOT")
        .unset("CUDRIVE_HANDOFF");
    sandbox.script("image/usr/local/cuda-9.1/bin/ptxas", "exit 1");
    sandbox.write("k.cu", KERNEL);
    sandbox.write("a.cpp", "int a;\n");
    sandbox.write("b.cpp", "int b;\n");
    fs_err::create_dir(sandbox.path("tools")).unwrap();
    for (name, program) in [("tools/clang++", "clang++-22"), ("tools/g++", "g++-11")] {
        fs_err::os::unix::fs::symlink(tool(program), sandbox.path(name)).unwrap();
    }
    sandbox
}

fn toml() -> String {
    fs_err::read_to_string(fixture("cudrive.toml")).unwrap()
}

/// Asserts the effect of each setting that has both a key and a variable.
fn assert_settings_hold(sandbox: &Sandbox) {
    let report = sandbox.cudrive("check --no-probe --json").run().json();
    assert!(
        report["toolkit"]["version"]
            .as_str()
            .unwrap()
            .starts_with("13.0.")
    );
    assert_eq!(report["frontend"], "clang");
    assert_eq!(
        report["clang"]["program"],
        json!(sandbox.path("tools/clang++"))
    );

    let listed = sandbox.cudrive("list --json").ok().json();
    assert_eq!(
        listed["skipped"][0]["path"],
        json!(sandbox.path("image/usr/local/cuda-9.1"))
    );

    let plan = sandbox.cudrive("--plan -arch=native -c k.cu").ok();
    plan.says(&["ptxas k.cu sm_86", "ptxas k.cu sm_89"]);

    let compile = sandbox.cudrive("-t2 -c a.cpp b.cpp").ok();
    compile.says(&["cudrive: front end: clang"]);
    let mut tools = sandbox.trace("steps.json");
    tools.retain(|span| span.kind == "host-compile");
    assert_eq!(tools.len(), 2);
    assert_eq!(most_at_once(&tools), 1, "the memory has room for one tool");

    let stats = sandbox.cudrive("cache stats --json").ok().json();
    assert_eq!(stats["directory"], json!(sandbox.path("store")));
    assert_eq!(stats["limit"], 3u64 << 30);
    assert_eq!(stats["compiles"], 1);

    sandbox
        .cudrive("--frontend=nvidia --time times.csv -c a.cpp")
        .exits(1)
        .says(&["only nvcc itself can do -time"]);
}

/// Asserts that a compile works and leaves the cache alone.
#[track_caller]
fn assert_cache_is_off(sandbox: &Sandbox) {
    let compiles = || sandbox.cudrive("cache stats --json").ok().json()["compiles"].clone();
    let before = compiles();
    sandbox.cudrive("-c a.cpp").ok();
    assert_eq!(compiles(), before);
}

#[test]
fn every_key_has_its_effect() {
    let sandbox = machine();
    sandbox.write("cudrive.toml", toml());
    assert_settings_hold(&sandbox);
    for off in [
        toml()
            .replace("\ncache = true", "\ncache = false")
            .replace("no-cache = true", ""),
        toml().replace("\ncache = true", ""),
    ] {
        sandbox.write("cudrive.toml", off);
        assert_cache_is_off(&sandbox);
    }
}

#[test]
fn every_key_of_the_check_table_has_its_effect() {
    let sandbox = machine();
    sandbox.write("cudrive.toml", toml());
    // Paths in the file count from its own directory.
    let check = |options: &str| {
        sandbox
            .cudrive(&format!("check --json {options}"))
            .cwd("tools")
    };
    let report = check("").ok().json();
    assert_eq!(report["probe"], "skipped");
    assert_eq!(
        report["host_compiler"]["program"],
        json!(sandbox.path("tools/g++"))
    );
    let needs = &report["needs"];
    assert_eq!(
        [&needs["cuda"], &needs["driver"], &needs["std"]],
        [">=12.4,<14", "580", "c++20"]
    );
    assert_eq!(
        [0, 1].map(|index| &needs["arch"][index]["target"]),
        ["sm_80", "sm_90"]
    );

    let severity = |report: serde_json::Value, code: &str| {
        let findings = report["findings"].as_array().unwrap();
        let finding = findings.iter().find(|finding| finding["code"] == code);
        finding.unwrap()["severity"].clone()
    };
    assert_eq!(
        severity(check("--cuda 12").ok().json(), "cuda-version"),
        "note"
    );
    let denied = check("--toolkit 12.9 --driver 535 --arch 80")
        .exits(1)
        .json();
    assert_eq!(severity(denied, "driver-too-old-for-ptx"), "error");
}

#[test]
fn the_other_spellings_of_keys_mean_the_same() {
    let sandbox = machine();
    let answers = |toml: String| {
        sandbox.write("cudrive.toml", toml);
        ["check --json", "list --json", "cache stats --json"]
            .map(|line| sandbox.cudrive(line).ok().json())
    };
    // With the cache off, no answer changes the next.
    let usual = toml().replace("\ncache = true", "");
    let expected = answers(usual.clone());
    for search_root in ["search-root", "search_root"] {
        let mut other = usual.replace("sysroot-for-search", search_root);
        for key in ["no-cache", "cache-dir", "cache-size", "no-probe"] {
            other = other.replace(key, &key.replace('-', "_"));
        }
        assert_eq!(answers(other), expected);
    }
    assert_cache_is_off(&sandbox);
}

#[test]
fn every_variable_has_its_effect() {
    let mut sandbox = machine();
    for (name, value) in [
        ("CUDRIVE_TOOLKIT", ">=13,<14"),
        ("CUDRIVE_FRONTEND", "clang"),
        ("CUDRIVE_CLANG", "tools/clang++"),
        ("CUDRIVE_SEARCH_ROOT", "image"),
        ("CUDRIVE_CACHE_DIR", "store"),
        ("CUDRIVE_CACHE_SIZE", "3G"),
        ("CUDRIVE_MEMORY", "1M"),
        ("CUDRIVE_HANDOFF", "never"),
        ("CUDRIVE_NATIVE", "86,sm_89"),
        ("CUDRIVE_EXPLAIN", "1"),
        ("CUDRIVE_TRACE", "steps.json"),
    ] {
        sandbox.set(name, value);
    }
    assert_settings_hold(&sandbox);
    assert_cache_is_off(sandbox.set("CUDRIVE_CACHE", "off"));
}

/// The tests of each feature show its effect. An unknown key would be an error.
#[test]
fn the_later_keys_are_still_known() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    for base_dir in ["base-dir = 'auto'", "base_dir = '.'"] {
        let toml = format!("{base_dir}\njobs = 2\nwith = ['cccl']\n");
        sandbox.write("cudrive.toml", toml);
        sandbox.cudrive("check --no-probe").ok();
    }
}
