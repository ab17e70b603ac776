//! `cudrive check`.

use std::ffi::OsString;
use std::process::ExitCode;

use serde::Serialize;

use super::{checked_toolchain, probe_program};
use crate::config::{CheckTable, Environment, Options, Setting, Settings, library_names};
use crate::cuda::{Library, Target, parse_named_list};
use crate::diagnose::{Checker, Finding, ProjectNeeds, Severity};
use crate::error::Result;
use crate::report::toolchain::{ToolchainDescription, row};
use crate::report::{Report, ReportOptions, text};
use crate::toolchain::Machine;

/// Check that the toolkit can build your project, before the build starts
///
/// The table [check] in cudrive.toml gives the defaults of these options.
#[derive(Debug, clap::Args)]
pub struct Args {
    /// The CUDA versions that will do, such as 12.4 or '>=12.4,<13'
    #[arg(long, value_name = "REQ")]
    cuda: Option<String>,
    /// The targets to build for, such as sm_80,sm_90a, '80-real;90', '8.0;9.0+PTX' or A100
    #[arg(long, value_name = "LIST")]
    arch: Vec<String>,
    /// The oldest driver that must run the code, such as 580.65.06 or 580
    #[arg(long, value_name = "VER")]
    driver: Option<String>,
    /// The C++ standard, such as c++17
    #[arg(long, value_name = "STD")]
    std: Option<String>,
    /// The libraries that the toolkit must have, such as cublas,nccl [default: `with` in cudrive.toml]
    #[arg(long, value_name = "LIBRARIES")]
    with: Vec<String>,
    /// The host compiler
    #[arg(long, value_name = "CXX")]
    ccbin: Option<OsString>,
    /// Do not compile and link a small test program
    #[arg(long)]
    no_probe: bool,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    report: ReportOptions,
}

/// What the JSON report of `check` holds beside its findings.
#[derive(Serialize)]
struct CheckFields {
    #[serde(flatten)]
    toolchain: ToolchainDescription,
    needs: ProjectNeeds,
    probe: ProbeResult,
}

/// What came of building the probe program.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum ProbeResult {
    Passed,
    Failed,
    /// By `--no-probe`, or because an error was already found.
    Skipped,
}

impl Args {
    pub fn run(mut self, env: &Environment) -> Result<ExitCode> {
        let settings = Settings::resolve(&self.options, None, env)?;
        let machine = &Machine::new(env, &settings);
        self.ccbin = self.ccbin.map(|ccbin| env.with_home(ccbin).into());
        if let Some(Setting {
            value: table,
            origin,
        }) = &settings.check
        {
            self.report
                .extend(table)
                .map_err(|error| error.within(origin))?;
            self.ccbin = self.ccbin.or(table.ccbin.clone().map(Into::into));
            self.no_probe |= table.no_probe;
        }
        let toolchain = checked_toolchain::resolve(machine, self.ccbin.as_ref())?;
        let own_targets =
            (toolchain.as_ref()).map_or(Vec::new(), |toolchain| toolchain.toolkit.targets(machine));
        let needs = self.needs(&settings, &own_targets)?;
        let (toolchain, (findings, probe)) = match toolchain {
            Ok(ref toolchain) => (
                ToolchainDescription::of(toolchain),
                self.judge(Checker { machine, toolchain }, &needs)?,
            ),
            Err(finding) => (
                ToolchainDescription::default(),
                (vec![finding], ProbeResult::Skipped),
            ),
        };
        let fields = CheckFields {
            toolchain,
            needs,
            probe,
        };
        let report = Report {
            command: "check",
            body: fields.text(),
            fields,
            findings,
        };
        Ok(report.emit(&self.report, &mut anstream::stdout())?.into())
    }

    fn needs(&self, settings: &Settings, own_targets: &[Target]) -> Result<ProjectNeeds> {
        let file = settings.check.as_ref();
        let with = match self.with.is_empty() {
            true => checked_toolchain::libraries_of_project(settings)?,
            false => (library_names(&self.with).iter())
                .map(|name| Library::named(name).map_err(|error| error.within("--with")))
                .collect::<Result<_>>()?,
        };
        let list = (!self.arch.is_empty()).then(|| self.arch.join(","));
        let given = |key, option: &Option<String>, stored: fn(&CheckTable) -> &Option<String>| {
            let from_file = || {
                let file = file?;
                Some((
                    stored(&file.value).clone()?,
                    format!("{}: check.{key}", file.origin),
                ))
            };
            NeedText(
                option
                    .clone()
                    .map(|text| (text, format!("--{key}")))
                    .or_else(from_file),
            )
        };
        let (arch, gpu_names) = given("arch", &list, |table| &table.arch)
            .read(|text| parse_named_list(text, own_targets))?
            .unwrap_or_default();
        Ok(ProjectNeeds {
            cuda: given("cuda", &self.cuda, |table| &table.cuda).read(str::parse)?,
            arch,
            gpu_names,
            driver: given("driver", &self.driver, |table| &table.driver).read(str::parse)?,
            std: given("std", &self.std, |table| &table.std).read(str::parse)?,
            with,
        })
    }

    /// Applies the rules, and then builds the probe program. After an error the probe would only
    /// repeat it, unless that error is allowed.
    fn judge(&self, checker: Checker, needs: &ProjectNeeds) -> Result<(Vec<Finding>, ProbeResult)> {
        let mut findings = checker.check(needs);
        let stops = |finding: &Finding| {
            finding.severity == Severity::Error && !self.report.allows(finding.code)
        };
        if self.no_probe || findings.iter().any(stops) {
            return Ok((findings, ProbeResult::Skipped));
        }
        let failure = probe_program::run(checker.machine, needs, self.ccbin.as_ref())?;
        let probe = if failure.is_none() {
            ProbeResult::Passed
        } else {
            ProbeResult::Failed
        };
        findings.extend(failure);
        Ok((findings, probe))
    }
}

/// One need as the user wrote it, with the option or the key of cudrive.toml that gave it.
struct NeedText(Option<(String, String)>);

impl NeedText {
    fn read<T>(self, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        let read =
            |(text, place): (String, String)| parse(&text).map_err(|error| error.within(place));
        self.0.map(read).transpose()
    }
}

impl CheckFields {
    fn text(&self) -> String {
        let ProjectNeeds {
            cuda, driver, std, ..
        } = &self.needs;
        let label = |target| self.needs.gpu_names.label(target);
        let targets: Vec<String> = self.needs.targets().into_iter().map(label).collect();
        let needs = [
            cuda.as_ref().map(|cuda| format!("CUDA {cuda}")),
            (!targets.is_empty()).then(|| targets.join(" ")),
            driver.map(|driver| format!("driver {driver}")),
            std.map(|std| std.to_string()),
        ];
        let libraries = self.needs.with.iter().map(|it| it.name.to_owned());
        let needs: Vec<String> = needs.into_iter().flatten().chain(libraries).collect();
        let mut rows = self.toolchain.rows.clone();
        rows.extend((!needs.is_empty()).then(|| row("needs", needs.join(", "))));
        rows.push(row(
            "probe",
            match self.probe {
                ProbeResult::Passed => "compiled and linked",
                ProbeResult::Failed => "failed",
                ProbeResult::Skipped => "skipped",
            },
        ));
        text::table(&rows)
    }
}
