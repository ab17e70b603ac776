//! Findings as text, JSON, JUnit and GitHub annotations.

pub mod binaries;
pub mod driver;
mod github;
mod junit;
mod options;
pub mod profile;
pub mod text;
pub mod toolchain;
pub mod toolkits;

use std::io::Write;

use serde::Serialize;

use crate::diagnose::{Finding, Severity};
use crate::error::Result;
use crate::system::{stream_output, write_output};
use options::ReportFormat;
pub use options::ReportOptions;

/// The version of every JSON report. Fields are only ever added to it.
const SCHEMA: u32 = 1;

/// What a command found out.
pub struct Report<T> {
    /// The subcommand, which names the JUnit suite.
    pub command: &'static str,
    /// The command's own facts for a reader, printed above the findings. It may hold styles.
    pub body: String,
    /// The same facts for a program: a struct whose fields join JSON's top level.
    pub fields: T,
    pub findings: Vec<Finding>,
}

/// The top level of a JSON report.
#[derive(Serialize)]
struct ReportJson<'a, T> {
    schema: u32,
    #[serde(flatten)]
    fields: &'a T,
    findings: &'a [Finding],
}

impl<T: Serialize> Report<T> {
    /// Writes the report, and returns the exit status: 1 if it has an error, else 0.
    ///
    /// `out` should be an `anstream` stream, which drops the styles where they are not wanted.
    /// A reader that has left does not change the verdict.
    pub fn emit(mut self, options: &ReportOptions, out: &mut dyn Write) -> Result<u8> {
        options.apply_policy(&mut self.findings);
        self.findings.sort_by_key(|finding| finding.severity);
        self.write(options.format(), out)?;
        Ok(u8::from(self.fails()))
    }

    fn fails(&self) -> bool {
        let is_error = |finding: &Finding| finding.severity == Severity::Error;
        self.findings.iter().any(is_error)
    }

    /// The body and the fields can be tens of megabytes long, so neither is copied.
    fn write(&self, format: ReportFormat, out: &mut dyn Write) -> Result<()> {
        let findings = &self.findings;
        match format {
            ReportFormat::Text => stream_output(out, |out| {
                let gap = if self.body.is_empty() { "" } else { "\n" };
                write!(out, "{}{gap}{}", self.body, text::render(findings))
            }),
            ReportFormat::Github => write_output(out, github::render(findings).as_bytes()),
            ReportFormat::Junit => {
                write_output(out, junit::render(self.command, findings)?.as_bytes())
            }
            ReportFormat::Json => stream_output(out, |out| {
                let json = ReportJson {
                    schema: SCHEMA,
                    fields: &self.fields,
                    findings,
                };
                serde_json::to_writer_pretty(&mut *out, &json)?;
                writeln!(out)
            }),
        }
    }
}

#[cfg(test)]
mod tests;
