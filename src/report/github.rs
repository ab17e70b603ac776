//! GitHub Actions workflow commands, which show as annotations on a run.

use super::text;
use crate::diagnose::{Finding, Severity};

pub(super) fn render(findings: &[Finding]) -> String {
    findings.iter().map(annotation).collect::<String>() + &text::summary(findings)
}

fn annotation(finding: &Finding) -> String {
    let command = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let file = finding.path.as_deref().map(escape_property);
    let file = file.map_or_else(String::new, |path| format!("file={path},"));
    let message = escape_data(&finding.message_and_fix());
    format!("::{command} {file}title={}::{message}\n", finding.code)
}

/// Escapes the text of a workflow command. A raw line break would end the command, and let the rest
/// of the text start another. Other control characters would act on the terminal that shows the log.
fn escape_data(text: &str) -> String {
    let escaped = text.replace('%', "%25");
    text::printable(&escaped.replace('\r', "%0D").replace('\n', "%0A"))
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
