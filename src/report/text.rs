//! Reports for a person: aligned, coloured, worst finding first.

use anstyle::{AnsiColor, Style};

use crate::diagnose::{Finding, Severity};
use crate::error::Error;
use crate::text::counted;

pub const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const FIX: Style = AnsiColor::Green.on_default().bold();

/// Where a finding's lines start: past the longest severity.
const MARGIN: usize = "warning ".len();

/// Text from a file or a file name, with control characters spelt out so that none acts on the terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// Rows of cells as lines, each column as wide as its widest cell.
pub fn table<Row: AsRef<[String]>>(rows: &[Row]) -> String {
    let cells = |row: &Row| row.as_ref().iter().map(|cell| printable(cell)).collect();
    let rows: Vec<Vec<String>> = rows.iter().map(cells).collect();
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..columns).map(width).collect();
    let line = |row: &Vec<String>| {
        let padded = row.iter().zip(&widths);
        let line: String = padded
            .map(|(cell, width)| format!("{cell:width$}  "))
            .collect();
        format!("{}\n", line.trim_end())
    };
    rows.iter().map(line).collect()
}

pub(super) fn render(findings: &[Finding]) -> String {
    let mut blocks: Vec<String> = findings
        .chunk_by(|a, b| a.code == b.code && a.fix.is_none() && b.fix.is_none())
        .map(|one_liners| one_liners.iter().map(block).collect())
        .collect();
    blocks.push(summary(findings));
    blocks.join("\n")
}

/// The findings in the form in which they go under a failed tool's own text.
pub fn cures(findings: &[Finding]) -> String {
    let cure = |finding: &Finding| {
        let fix = finding
            .fix
            .as_deref()
            .map(|fix| hanging(fix, "  fix: ".len()));
        Error {
            cause: format!("{} [{}]", hanging(&finding.message, 2), finding.code),
            fix,
        }
        .render()
    };
    findings.iter().map(cure).collect()
}

fn block(finding: &Finding) -> String {
    let Finding { severity, code, .. } = finding;
    let style = style_of(*severity);
    let message = hanging(&finding.message, MARGIN);
    let mut block = format!("{style}{severity:MARGIN$}{style:#}{message} {DIM}[{code}]{DIM:#}\n");
    if let Some(fix) = &finding.fix {
        let label = "fix: ";
        let fix = hanging(fix, MARGIN + label.len());
        block += &format!("{:MARGIN$}{FIX}{label}{FIX:#}{fix}\n", "");
    }
    block
}

/// Indents every line but the first. Lines are never wrapped, so that a cure can be pasted.
fn hanging(text: &str, indent: usize) -> String {
    let mut lines = text.lines().map(printable);
    let first = lines.next().unwrap_or_default();
    lines.fold(first, |text, line| {
        // At the start of a line, GitHub's runner would take part of a file's name for a command.
        if line.trim_start().starts_with("::") {
            format!("{text}\\n{line}")
        } else {
            format!("{text}\n{:indent$}{line}", "")
        }
    })
}

fn style_of(severity: Severity) -> Style {
    let colour = match severity {
        Severity::Error => AnsiColor::Red,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Note => AnsiColor::Cyan,
    };
    colour.on_default().bold()
}

/// `1 error, 2 warnings`, or that all is well.
pub(super) fn summary(findings: &[Finding]) -> String {
    let count = |severity| match findings.iter().filter(|f| f.severity == severity).count() {
        0 => None,
        many => Some(counted(many, &severity.to_string())),
    };
    let problems = [Severity::Error, Severity::Warning].map(count);
    let problems: Vec<String> = problems.into_iter().flatten().collect();
    if problems.is_empty() {
        "No problems found.\n".to_owned()
    } else {
        format!("{}.\n", problems.join(", "))
    }
}
