//! The options that every report takes.

use clap::{Args, ValueEnum};

use crate::config::CheckTable;
use crate::diagnose::{Code, Finding, Severity};
use crate::error::Error;

/// A value of `--format`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(super) enum ReportFormat {
    /// For a person
    #[default]
    Text,
    /// For a program; fields are only ever added
    Json,
    /// JUnit XML, one test case per finding
    Junit,
    /// GitHub Actions annotations
    Github,
}

/// A value of `--deny`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Deny {
    Warnings,
}

/// The options that choose a report's format, and which findings fail it.
#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Report")]
pub struct ReportOptions {
    /// How to print the report
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: ReportFormat,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Report findings with this code as notes
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = parse_code)]
    allow: Vec<Code>,
    /// Report warnings as errors
    #[arg(long, value_enum, value_name = "warnings", hide_possible_values = true)]
    deny: Option<Deny>,
}

/// Reads a value of `--allow`. clap prints only an error's `Display` text, so the suggestion has to
/// be part of it.
fn parse_code(text: &str) -> Result<Code, String> {
    text.parse::<Code>()
        .map_err(|error| format!("{}; {}", error.cause, error.fix.unwrap_or_default()))
}

impl ReportOptions {
    /// Adds the `allow` and `deny` keys of `[check]` in `cudrive.toml`.
    pub fn extend(&mut self, table: &CheckTable) -> crate::error::Result<()> {
        for code in &table.allow {
            self.allow.push(code.parse()?);
        }
        if let Some(word) = &table.deny {
            self.deny = Some(Deny::from_str(word, true).map_err(|_| {
                Error::new(format!("`{word}` cannot be denied")).fix("write deny = \"warnings\"")
            })?);
        }
        Ok(())
    }

    pub fn is_json(&self) -> bool {
        self.format() == ReportFormat::Json
    }

    pub fn is_text(&self) -> bool {
        self.format() == ReportFormat::Text
    }

    /// Whether the report is one document, which nothing else on its stream may come before.
    pub fn is_document(&self) -> bool {
        matches!(self.format(), ReportFormat::Json | ReportFormat::Junit)
    }

    pub(super) fn format(&self) -> ReportFormat {
        if self.json {
            ReportFormat::Json
        } else {
            self.format
        }
    }

    pub fn allows(&self, code: Code) -> bool {
        self.allow.contains(&code)
    }

    /// Applies `--allow` and `--deny`. It changes severities rather than the verdict, so that every
    /// format agrees with the exit status.
    pub fn apply_policy(&self, findings: &mut [Finding]) {
        for finding in findings {
            if self.allows(finding.code) {
                finding.severity = Severity::Note;
            } else if finding.severity == Severity::Warning && self.deny.is_some() {
                finding.severity = Severity::Error;
            }
        }
    }
}
