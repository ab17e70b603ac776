use std::io;

use clap::Parser;
use insta::assert_snapshot;

use super::*;
use crate::diagnose::Code;

#[derive(Parser)]
struct SampleCommandLine {
    #[command(flatten)]
    options: ReportOptions,
}

#[derive(Serialize)]
struct SampleFields {
    toolkit: &'static str,
}

fn sample() -> Vec<Finding> {
    vec![
        Finding::warning(Code::DriverTooOldForPtx, "PTX will not load"),
        Finding::error(Code::NoKernelImage, "<a&b>: 100%\n::stop-commands::\x1b[2J")
            .fix("add -gencode\nand rebuild")
            .at("a,b:c.so"),
    ]
}

fn emit_to(out: &mut dyn Write, words: &str, findings: Vec<Finding>) -> u8 {
    let options =
        SampleCommandLine::parse_from(format!("check {words}").split_whitespace()).options;
    let report = Report {
        command: "check",
        body: text::table(&[
            ["toolkit", "13.0"].map(String::from),
            ["gpu", "none"].map(String::from),
        ]),
        fields: SampleFields { toolkit: "13.0" },
        findings,
    };
    report.emit(&options, out).unwrap()
}

fn emit(words: &str, findings: Vec<Finding>) -> String {
    let mut out = anstream::StripStream::new(Vec::new());
    let status = emit_to(&mut out, words, findings);
    let text = String::from_utf8(out.into_inner()).unwrap();
    format!("{text}exit {status}")
}

#[test]
fn text_is_aligned_and_worst_first() {
    assert_snapshot!(emit("", sample()), @r"
    toolkit  13.0
    gpu      none

    error   <a&b>: 100%\n::stop-commands::\u{1b}[2J [no-kernel-image]
            fix: add -gencode
                 and rebuild

    warning PTX will not load [driver-too-old-for-ptx]

    1 error, 1 warning.
    exit 1
    ");
}

#[test]
fn json_holds_the_schema_and_the_commands_own_fields() {
    assert_snapshot!(emit("--json", sample()), @r#"
    {
      "schema": 1,
      "toolkit": "13.0",
      "findings": [
        {
          "code": "no-kernel-image",
          "severity": "error",
          "message": "<a&b>: 100%\n::stop-commands::\u001b[2J",
          "fix": "add -gencode\nand rebuild",
          "path": "a,b:c.so"
        },
        {
          "code": "driver-too-old-for-ptx",
          "severity": "warning",
          "message": "PTX will not load",
          "fix": null
        }
      ]
    }
    exit 1
    "#);
}

#[test]
fn junit_keeps_text_as_text() {
    assert_snapshot!(emit("--format junit", sample()), @r#"
    <?xml version="1.0" encoding="UTF-8"?>
    <testsuites name="cudrive" tests="2" skipped="0" failures="1" errors="0">
        <testsuite name="cudrive.check" tests="2" skipped="0" errors="0" failures="1">
            <testcase name="no-kernel-image: &lt;a&amp;b&gt;: 100%" classname="cudrive.check">
                <failure message="&lt;a&amp;b&gt;: 100%" type="no-kernel-image">&lt;a&amp;b&gt;: 100%
    ::stop-commands::
    fix: add -gencode
    and rebuild</failure>
            </testcase>
            <testcase name="driver-too-old-for-ptx: PTX will not load" classname="cudrive.check">
                <system-out>warning: PTX will not load</system-out>
            </testcase>
        </testsuite>
    </testsuites>
    exit 1
    "#);
}

#[test]
fn junit_has_a_test_case_when_all_is_well() {
    assert!(emit("--format junit", vec![]).contains(r#"<testcase name="check""#));
}

#[test]
fn annotations_keep_text_as_text() {
    assert_snapshot!(emit("--format github", sample()), @r"
    ::error file=a%2Cb%3Ac.so,title=no-kernel-image::<a&b>: 100%25%0A::stop-commands::\u{1b}[2J%0Afix: add -gencode%0Aand rebuild
    ::warning title=driver-too-old-for-ptx::PTX will not load
    1 error, 1 warning.
    exit 1
    ");
}

#[test]
fn allow_beats_deny() {
    let status = |words| emit_to(&mut io::sink(), words, sample());
    assert_eq!(status("--allow no-kernel-image"), 0);
    assert_eq!(status("--allow no-kernel-image --deny warnings"), 1);
    assert_eq!(
        status("--allow no-kernel-image,driver-too-old-for-ptx --deny warnings"),
        0
    );
}

#[test]
fn a_closed_pipe_keeps_the_verdict() {
    let (reader, mut writer) = io::pipe().unwrap();
    drop(reader);
    assert_eq!(emit_to(&mut writer, "", sample()), 1);
}
