//! Finding toolkits and host compilers, the view, `list` and `install`.

mod host;
mod install;
mod layouts;
mod order;
mod real;
mod stubs;
mod view;

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Cmd, Sandbox, repository};

/// A sandbox whose search root is a copy of a fixture, with the links of its `links.txt`.
fn machine(fixture: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let root = sandbox.copy(repository("fixtures/toolkits").join(fixture), "../system");
    let links = fs_err::read_to_string(root.join("links.txt")).unwrap_or_default();
    for (link, target) in links.lines().filter_map(|line| line.split_once(" -> ")) {
        symlink(target, root.join(link));
    }
    sandbox
}

/// Keeps this machine's glibc and clang, and the quirks that they bring, out of a snapshot.
fn without_compilers(mut sandbox: Sandbox) -> Sandbox {
    sandbox.set("PATH", "/nowhere");
    sandbox
}

fn symlink(target: impl AsRef<std::path::Path>, link: PathBuf) {
    fs_err::create_dir_all(link.parent().unwrap()).unwrap();
    fs_err::os::unix::fs::symlink(target, link).unwrap();
}

fn era(release: &str) -> PathBuf {
    repository("fixtures/toolkits/eras/usr/local").join(format!("cuda-{release}"))
}

/// The toolkits that a `list --json` shows.
#[track_caller]
fn listed(list: Cmd) -> Vec<Value> {
    list.ok().json()["toolkits"].as_array().unwrap().clone()
}

#[track_caller]
fn selected(list: Cmd) -> Value {
    let mut toolkits = listed(list);
    toolkits.retain(|toolkit| toolkit["selected"] == true);
    assert_eq!(toolkits.len(), 1, "{toolkits:?}");
    toolkits.remove(0)
}

/// One line per toolkit, of the fields at these JSON pointers.
fn columns(toolkits: &[Value], pointers: &[&str]) -> String {
    let cell = |toolkit: &Value, pointer: &str| match toolkit.pointer(pointer) {
        Some(Value::String(text)) => text.clone(),
        other => other.map_or("-".into(), Value::to_string),
    };
    let line = |toolkit| {
        pointers
            .iter()
            .map(|pointer| cell(toolkit, pointer))
            .collect::<Vec<_>>()
            .join(" | ")
            + "\n"
    };
    toolkits.iter().map(line).collect()
}
