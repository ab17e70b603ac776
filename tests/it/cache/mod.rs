//! The cache. Each compile here is made twice, with and without it, and must give the same.
//!
//! Whatever does not depend on CUDA is shown with a C++ source, which is a single step of gcc's.

mod base_dir;
mod checkouts;
mod events;
mod headers;
mod host_prefix;
mod kernel_edits;
mod keys;
mod machines;
mod midway;
mod precompiled;
mod random;
mod refusals;
mod restored;
mod shared;
mod store;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::support::{Cmd, Sandbox, Toolkit};

/// A compile of `a.cpp`. Every command here writes `out`, and at most `out.d` besides.
const HOST: &str = "-c a.cpp -o out";

fn project() -> Sandbox {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("a.cpp", "int value() { return 1; }\n");
    sandbox
}

/// All that a user can see of a compile.
#[derive(PartialEq)]
struct Effect {
    status: i32,
    messages: String,
    output: Option<Vec<u8>>,
    depfile: Option<String>,
}

/// A compile through the cache.
struct Compiled {
    effect: Effect,
    /// The kinds of the steps that were not hits, without those that ran on their behalf.
    ran: Vec<String>,
    /// The reasons for that, as `cache stats` names them.
    reasons: String,
}

fn effect(command: Cmd, directory: &Path) -> Effect {
    let take = |name: &str| {
        let content = std::fs::read(directory.join(name)).ok()?;
        fs_err::remove_file(directory.join(name)).unwrap();
        Some(content)
    };
    let output = command.run();
    Effect {
        status: output.status,
        messages: output.stdout + &output.stderr,
        output: take("out"),
        depfile: take("out.d").map(|text| String::from_utf8(text).unwrap()),
    }
}

fn stats(sandbox: &Sandbox) -> serde_json::Value {
    sandbox.cudrive("cache stats --json --zero").ok().json()
}

fn cached_in(sandbox: &Sandbox, directory: &str, line: &str) -> Compiled {
    let trace = sandbox.root().join("trace.json");
    let command = sandbox
        .cudrive(line)
        .cwd(directory)
        .env("CUDRIVE_TRACE", &trace);
    let effect = effect(command, &sandbox.path(directory));
    let events = std::fs::read(&trace)
        .unwrap_or_else(|_| panic!("`{line}` ran no step: {}", effect.messages));
    fs_err::remove_file(trace).unwrap();
    let events: Vec<serde_json::Value> = serde_json::from_slice(&events).unwrap();
    let did_run = |event: &&serde_json::Value| {
        let verdict = &event["args"]["cache"];
        let is_never_stored = event["cat"] == "module-id" && verdict == "uncached (final)";
        let is_helper = event["args"]["parent"].is_number();
        verdict != "hit" && !is_helper && event["cat"] != "publish" && !is_never_stored
    };
    let mut ran: Vec<_> = events
        .iter()
        .filter(did_run)
        .map(|event| event["cat"].as_str().unwrap().to_owned())
        .collect();
    ran.sort();
    let stats = stats(sandbox);
    let reasons = ["misses", "uncacheable"]
        .iter()
        .flat_map(|kind| stats[kind].as_object().unwrap().keys().cloned());
    Compiled {
        effect,
        ran,
        reasons: reasons.collect::<Vec<_>>().join(" "),
    }
}

fn cached(sandbox: &Sandbox, line: &str) -> Compiled {
    cached_in(sandbox, ".", line)
}

#[track_caller]
fn assert_same(cached: &Effect, fresh: &Effect, line: &str) {
    assert_eq!(
        (cached.status, &cached.messages),
        (fresh.status, &fresh.messages),
        "{line}"
    );
    assert_eq!(cached.depfile, fresh.depfile, "{line}");
    assert!(
        cached.output == fresh.output,
        "the output of `{line}` is not the uncached one"
    );
}

/// Compiles through the cache, and asserts that `--no-cache` gives the same.
#[track_caller]
fn checked_in(sandbox: &Sandbox, directory: &str, line: &str) -> Compiled {
    let compiled = cached_in(sandbox, directory, line);
    let fresh = effect(
        sandbox.cudrive(line).cwd(directory).arg("--no-cache"),
        &sandbox.path(directory),
    );
    assert_same(&compiled.effect, &fresh, line);
    compiled
}

#[track_caller]
fn checked(sandbox: &Sandbox, line: &str) -> Compiled {
    checked_in(sandbox, ".", line)
}

/// Compiles twice. The second time must be a full hit, with the same effect.
#[track_caller]
fn warm(sandbox: &Sandbox, line: &str) -> Compiled {
    let first = cached(sandbox, line);
    assert_eq!(first.effect.status, 0, "{line}: {}", first.effect.messages);
    let second = cached(sandbox, line);
    assert_eq!(second.reasons, "", "{line}");
    assert_same(&second.effect, &first.effect, line);
    second
}

/// A change after a hit alters what the compile gives, and is noticed for the given reason.
#[track_caller]
fn notices(
    sandbox: &mut Sandbox,
    line: &str,
    reason: &str,
    change: impl FnOnce(&mut Sandbox),
) -> Compiled {
    let before = warm(sandbox, line);
    change(sandbox);
    let after = checked(sandbox, line);
    assert!(
        after.effect != before.effect,
        "the change does not affect `{line}`"
    );
    assert_eq!(after.reasons, reason, "{line}");
    after
}

/// A change after a hit causes a miss, though what the compile gives may stay the same.
#[track_caller]
fn misses(
    sandbox: &mut Sandbox,
    line: &str,
    reason: &str,
    change: impl FnOnce(&mut Sandbox),
) -> Compiled {
    warm(sandbox, line);
    change(sandbox);
    let after = checked(sandbox, line);
    assert_eq!(after.reasons, reason, "{line}");
    after
}

/// A change that writes one file.
fn writing<'a>(name: &'a str, text: &'a str) -> impl FnOnce(&mut Sandbox) + 'a {
    move |sandbox| drop(sandbox.write(name, text))
}

/// A change that sets one variable.
fn setting<'a>(name: &'a str, value: &'a str) -> impl FnOnce(&mut Sandbox) + 'a {
    move |sandbox| _ = sandbox.set(name, value)
}

/// Runs a line of shell in the working directory.
fn shell(sandbox: &Sandbox, line: &str) {
    sandbox.command("sh", "-ec").arg(line).silent();
}

fn cache_dir(sandbox: &Sandbox) -> PathBuf {
    sandbox.root().join("cache/cudrive")
}

/// Each file of the cache's with its content.
fn cache_files(sandbox: &Sandbox, below: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    let dir = cache_dir(sandbox).join(below);
    let read = |name: PathBuf| (dir.join(&name), fs_err::read(dir.join(name)).unwrap());
    sandbox.files(&dir).into_iter().map(read).collect()
}
