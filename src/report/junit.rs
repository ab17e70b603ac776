//! JUnit XML: an error is a failed test case, any other finding a passed one that carries its text.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::diagnose::{Finding, Severity};
use crate::error::{Error, Result};

pub(super) fn render(command: &str, findings: &[Finding]) -> Result<String> {
    let class = format!("cudrive.{command}");
    let mut cases: Vec<TestCase> = findings.iter().map(case).collect();
    if cases.is_empty() {
        // CI servers take a report without a test case for a broken run.
        cases.push(TestCase::new(command, TestCaseStatus::success()));
    }
    for case in &mut cases {
        case.set_classname(&class);
    }
    let mut suite = TestSuite::new(&class);
    suite.add_test_cases(cases);
    let mut report = Report::new("cudrive");
    report.add_test_suite(suite);
    // XML forbids these two, which a file's name may hold, and the library lets them through.
    let text = report.to_string().map_err(Error::new)?;
    Ok(text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

fn case(finding: &Finding) -> TestCase {
    // Servers merge cases of equal name, so the name holds more than the code.
    let headline = finding.message.lines().next().unwrap_or_default();
    let name = format!("{}: {headline}", finding.code);
    if finding.severity == Severity::Error {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status
            .set_type(finding.code.name())
            .set_message(headline)
            .set_description(finding.message_and_fix());
        return TestCase::new(name, status);
    }
    let mut case = TestCase::new(name, TestCaseStatus::success());
    case.set_system_out(format!(
        "{}: {}",
        finding.severity,
        finding.message_and_fix()
    ));
    case
}
