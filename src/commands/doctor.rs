//! `cudrive doctor`.

use std::process::ExitCode;

use serde::Serialize;

use super::{checked_toolchain, probe_program};
use crate::config::{Environment, Options, Settings};
use crate::diagnose::{Checker, machine_findings, server_finding};
use crate::error::Result;
use crate::remote::{self, Access, Role, Verdict};
use crate::report::toolchain::{ToolchainDescription, row};
use crate::report::{Report, ReportOptions, driver, text};
use crate::toolchain::{FoundLibrary, InstalledDriver, Machine};

/// Say what is wrong with CUDA on this machine, and how to fix it
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    report: ReportOptions,
}

/// What the JSON report of `doctor` holds beside its findings.
#[derive(Serialize)]
struct DoctorFields {
    cudrive: &'static str,
    #[serde(flatten)]
    toolchain: ToolchainDescription,
    driver: InstalledDriver,
    /// The shared runtime that the loader would take.
    runtime: Option<FoundLibrary>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    servers: Vec<Verdict>,
}

impl Args {
    pub fn run(self, env: &Environment) -> Result<ExitCode> {
        let settings = Settings::resolve(&self.options, None, env)?;
        let machine = &Machine::new(env, &settings);
        let driver = machine.driver();
        let with = checked_toolchain::libraries_of_project(&settings)?;
        let mut runtime = None;
        let (toolchain, mut findings) = match checked_toolchain::resolve(machine, None)? {
            Ok(ref toolchain) => {
                runtime = machine.loaded_runtime(&toolchain.toolkit);
                let checker = Checker { machine, toolchain };
                let mut findings = checker.doctor(&driver, &with);
                if checker.needs_probe_program() {
                    findings.extend(probe_program::try_front_end(machine)?);
                }
                (ToolchainDescription::of(toolchain), findings)
            }
            Err(finding) => (ToolchainDescription::default(), vec![finding]),
        };
        findings.extend(machine_findings(machine));
        let servers = remote::examine(&settings);
        findings.extend(servers.iter().filter_map(server_finding));
        let fields = DoctorFields {
            cudrive: env!("CARGO_PKG_VERSION"),
            toolchain,
            driver,
            runtime,
            servers,
        };
        let report = Report {
            command: "doctor",
            body: fields.text(),
            fields,
            findings,
        };
        Ok(report.emit(&self.report, &mut anstream::stdout())?.into())
    }
}

impl DoctorFields {
    fn text(&self) -> String {
        let mut rows = vec![row("cudrive", self.cudrive)];
        rows.extend_from_slice(&self.toolchain.rows);
        rows.extend(driver::rows(&self.driver, self.runtime.as_ref()));
        rows.extend(self.servers.iter().map(server_row));
        text::table(&rows)
    }
}

fn server_row(server: &Verdict) -> [String; 2] {
    let label = match server.role {
        Role::Cache => "shared cache",
        Role::Farm => "remote steps",
    };
    let state = match server.works[..] {
        [] => "not usable",
        [Access::Read] => "reads",
        [Access::Execute] => "has a worker",
        _ => "reads and writes",
    };
    let time = (server.round_trip).map(|time| format!(", answers in {time:.0?}"));
    row(
        label,
        format!("{} ({state}{})", server.url, time.unwrap_or_default()),
    )
}
