//! `cudrive profile`.

mod page;
mod traced;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use self::page::{check_apart, check_directory, write_page};
use super::output::warn;
use crate::config::{Environment, Options, Settings};
use crate::diagnose::Finding;
use crate::diagnose::profile::{advise, nothing_traced};
use crate::error::{Error, Result};
use crate::profile::{Profile, Trace};
use crate::report::profile::{self, ProfileFields};
use crate::report::{Report, ReportOptions};
use crate::text::joined;
use crate::text::shell::pasteable;

const HOW_TO_CALL: &str =
    "run `cudrive profile -- COMMAND` with your build's command, or name a trace";

/// Show where a build's time went: cudrive profile -- COMMAND, or cudrive profile TRACE
#[derive(Debug, clap::Args)]
pub struct Args {
    /// A file in which compiles have recorded their work, through --trace or CUDRIVE_TRACE [default: the file that these name]
    #[arg(value_name = "TRACE", conflicts_with = "command")]
    file: Option<PathBuf>,
    /// Run this build first, with cudrive as its nvcc, and profile it. --trace keeps its trace
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// Also write one self-contained page, with a timeline and sortable tables
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    report: ReportOptions,
    #[command(flatten)]
    options: Options,
}

impl Args {
    pub fn run(self, env: &Environment) -> Result<ExitCode> {
        if self.command.is_empty() {
            let profile = Profile::of(self.read(env)?, &env.cwd);
            return self.show(&profile, advise(&profile)).map(ExitCode::from);
        }
        if let Some(page) = &self.html {
            check_directory(&env.cwd.join(page))?;
        }
        let build = traced::Build {
            words: &self.command,
            options: &self.options,
            page: self.html.as_deref(),
            shares_stdout: !self.report.is_document(),
        };
        let (trace, ending) = match build.run(env)? {
            traced::Outcome::Ran { trace, ending } => (trace, ending),
            traced::Outcome::NotStarted(status) => return Ok(status),
        };
        let shown = trace.and_then(|mut trace| {
            // A file that no compile has added to is empty, and so has no end either.
            trace.is_cut &= !trace.is_empty();
            let mut profile = Profile::of(trace, &env.cwd);
            profile.command = Some(ending.run);
            let findings = match (profile.total.steps, ending.run.status) {
                (0, 0) => vec![nothing_traced(&joined(
                    self.command.iter().map(pasteable),
                    " ",
                ))],
                _ => advise(&profile),
            };
            self.show(&profile, findings)
        });
        if ending.run.status == 0 {
            return shown.map(ExitCode::from);
        }
        if let Err(error) = shown {
            warn(error.render());
        }
        Ok(ending.pass_on())
    }

    /// The trace that is named, or else the one that compiles here would add to.
    fn read(&self, env: &Environment) -> Result<Trace> {
        let path = match &self.file {
            Some(path) => path.clone(),
            None => (Settings::resolve(&self.options, None, env)?.trace).ok_or_else(|| {
                Error::new("there is no trace and no build to profile").fix(HOW_TO_CALL)
            })?,
        };
        if path.is_dir() || matches!(path.try_exists(), Ok(false)) {
            let cause = format!("there is no trace at {}", path.display());
            return Err(Error::new(cause).fix(HOW_TO_CALL));
        }
        check_apart(self.html.as_deref(), &path)?;
        let trace = Trace::read(&path)?;
        if trace.is_empty() {
            return Err(
                Error::new(format!("the trace {} holds no whole step", path.display()))
                    .fix("record the build again with `cudrive profile -- COMMAND`"),
            );
        }
        Ok(trace)
    }

    /// Prints the report and then writes the page, so that a page that fails loses nothing else.
    fn show(&self, profile: &Profile, mut findings: Vec<Finding>) -> Result<u8> {
        self.report.apply_policy(&mut findings);
        let report = Report {
            command: "profile",
            body: profile::render(profile),
            fields: ProfileFields::new(profile, self.report.is_json()),
            findings: findings.clone(),
        };
        // JSON escapes all that could act on a terminal, and is too long to search for styles.
        let status = match self.report.is_json() {
            true => report.emit(&self.report, &mut std::io::stdout())?,
            false => report.emit(&self.report, &mut anstream::stdout())?,
        };
        if let Some(path) = &self.html {
            write_page(path, &profile::page(profile, &findings)?)?;
        }
        Ok(status)
    }
}
