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
use crate::error::{Error, Result};
use crate::system::write_output;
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
        let rendered = self.render(options.format())?;
        write_output(out, rendered.as_bytes())?;
        Ok(u8::from(self.fails()))
    }

    fn fails(&self) -> bool {
        let is_error = |finding: &Finding| finding.severity == Severity::Error;
        self.findings.iter().any(is_error)
    }

    fn render(&self, format: ReportFormat) -> Result<String> {
        match format {
            ReportFormat::Text => Ok(text::render(&self.body, &self.findings)),
            ReportFormat::Github => Ok(github::render(&self.findings)),
            ReportFormat::Junit => junit::render(self.command, &self.findings),
            ReportFormat::Json => {
                let json = ReportJson {
                    schema: SCHEMA,
                    fields: &self.fields,
                    findings: &self.findings,
                };
                Ok(serde_json::to_string_pretty(&json).map_err(Error::new)? + "\n")
            }
        }
    }
}

#[cfg(test)]
mod tests;
