//! The clang front end, on real clangs and real toolkits.

mod cross;
mod cuda_9_1;
mod dialect;
mod fatbins;
mod ldg;
mod library;
mod modes;
mod module_names;
mod pairs;
mod refusals;
mod stub_names;
mod text_for_tools;

use std::collections::BTreeMap;

use object::{Object, ObjectSymbol};
use serde_json::Value;

use crate::support::{Cmd, Sandbox, Toolkit, recorder, repository, tool};

const CLANGS: &[u32] = &[14, 19, 22, 23];
const NEWEST: u32 = 22;

/// A machine on which cudrive compiles with this clang, and with the test programs at hand.
fn with_clang(major: u32, toolkit: Toolkit) -> Sandbox {
    println!("clang {major} on {toolkit}");
    let mut sandbox = Sandbox::on(toolkit);
    sandbox.copy(repository("tests/programs"), ".");
    sandbox
        .set("CUDRIVE_FRONTEND", "clang")
        .set("CUDRIVE_CACHE", "off")
        .set("CUDRIVE_CLANG", tool(&format!("clang++-{major}")));
    sandbox
}

/// A link against the recording runtime, into `app`.
fn link<'a>(sandbox: &'a Sandbox, line: &str) -> Cmd<'a> {
    let link = sandbox.cudrive(&format!("-arch=sm_80 -o app {line}"));
    link.arg(recorder())
}

/// The command of each step of one kind in the plan for `line`.
fn planned(sandbox: &Sandbox, line: &str, kind: &str) -> Vec<Vec<String>> {
    let plan = sandbox.cudrive(&format!("--plan=json {line}")).ok().json();
    let steps = plan["steps"].as_array().unwrap().iter();
    let words = |step: &Value| serde_json::from_value(step["command"].clone()).unwrap();
    steps.filter(|it| it["kind"] == kind).map(words).collect()
}

/// An object's symbols with their addresses, which undefined ones lack.
fn symbols(sandbox: &Sandbox, file: &str) -> BTreeMap<String, Option<u64>> {
    let bytes = sandbox.read(file);
    let object = object::File::parse(&*bytes).unwrap();
    let entry = |symbol: object::Symbol| {
        let address = (!symbol.is_undefined()).then(|| symbol.address());
        (symbol.name().unwrap().to_owned(), address)
    };
    object.symbols().map(entry).collect()
}

/// Each kernel's instructions, by its name.
fn kernels(ptx: &str) -> BTreeMap<&str, Vec<&str>> {
    let bodies = ptx.split(".entry ").skip(1);
    bodies
        .map(|text| {
            let (name, body) = text.split_once('(').unwrap();
            (name, body.lines().map(str::trim).collect())
        })
        .collect()
}
