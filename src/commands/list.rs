//! `cudrive list`.

use std::io::{self, Write};
use std::process::ExitCode;

use crate::config::{Environment, Options, Settings};
use crate::diagnose::{Code, Finding};
use crate::error::{Error, Result};
use crate::report::toolkits::ToolkitList;
use crate::report::{Report, ReportOptions};
use crate::toolchain::{Machine, ToolkitChoice};

/// List the CUDA toolkits on this machine, and which one is selected
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    report: ReportOptions,
}

impl Args {
    pub fn run(self, env: &Environment) -> Result<ExitCode> {
        let settings = Settings::resolve(&self.options, None, env)?;
        let machine = Machine::new(env, &settings);
        let request = ToolkitChoice::of(&machine)?;
        super::install::on_demand(&machine)?;
        let selected = machine.select();
        let list = ToolkitList::new(&machine, selected.as_ref().ok());
        let findings: Vec<Finding> = selected
            .err()
            .map(|error| no_toolkit(error, &request))
            .into_iter()
            .collect();
        if findings.is_empty() && self.report.is_text() {
            // A list judges nothing, so it does not end in a report's verdict.
            let mut text =
                anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stdout()));
            text.write_all(list.text().as_bytes())?;
            return super::output::print(text.into_inner()).map(|()| ExitCode::SUCCESS);
        }
        let report = Report {
            command: "list",
            body: list.text(),
            fields: list,
            findings,
        };
        Ok(report.emit(&self.report, &mut anstream::stdout())?.into())
    }
}

/// The finding for a machine on which no toolkit is selected. An empty list is an answer. A setting
/// that cannot be met is an error.
fn no_toolkit(error: Error, request: &ToolkitChoice) -> Finding {
    let finding = if *request == ToolkitChoice::Any {
        Finding::warning
    } else {
        Finding::error
    };
    // The lines after the first repeat the list.
    let cause = error.cause.lines().next().unwrap_or_default().to_owned();
    finding(Code::NoToolkit, cause).fix(error.fix.unwrap_or_default())
}
