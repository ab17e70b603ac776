//! `cudrive inspect`, on what the real compilers and linkers build.

mod bad_input;
mod baseline;
mod formats;
mod linking;
mod members;
mod needs;
mod resources;
mod targets;
mod verdicts;

use serde_json::Value;

use crate::support::{Output, Sandbox};

/// The JSON report of a call that finds nothing wrong.
#[track_caller]
fn report(sandbox: &Sandbox, line: &str) -> Value {
    sandbox
        .cudrive(&format!("inspect --json {line}"))
        .ok()
        .json()
}

/// One text field of each element of an array.
#[track_caller]
fn column<'a>(array: &'a Value, field: &str) -> Vec<&'a str> {
    let elements = array.as_array().unwrap().iter();
    elements
        .map(|element| element[field].as_str().unwrap_or("null"))
        .collect()
}

/// The one finding of a call that fails, which must have `code`.
#[track_caller]
fn sole_error(sandbox: &Sandbox, line: &str, code: &str) -> Output {
    let output = sandbox.cudrive(&format!("inspect --json {line}")).exits(1);
    let findings = &output.json()["findings"];
    assert_eq!(column(findings, "code"), [code], "{output:?}");
    assert_eq!(column(findings, "severity"), ["error"]);
    output
}

/// Packs `members` as a wheel does, deflated.
fn write_wheel(sandbox: &Sandbox, name: &str, members: &[(&str, &[u8])]) {
    let mut wheel = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in members {
        wheel
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        std::io::Write::write_all(&mut wheel, content).unwrap();
    }
    sandbox.write(name, wheel.finish().unwrap().into_inner());
}
