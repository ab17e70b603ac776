//! `cudrive profile`.

mod traced;

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::output::warn;
use crate::config::{Environment, Options, Settings};
use crate::diagnose::Finding;
use crate::diagnose::profile::{advise, nothing_traced};
use crate::error::{Error, Result};
use crate::plan::Overwrite;
use crate::profile::{Profile, Trace};
use crate::report::profile::{self, ProfileFields};
use crate::report::{Report, ReportOptions};
use crate::text::joined;
use crate::text::shell::pasteable;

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
            shares_stdout: !self.report.is_document(),
        };
        let (trace, ending) = match build.run(env)? {
            traced::Outcome::Ran { trace, ending } => (trace, ending),
            traced::Outcome::NotStarted(status) => return Ok(status),
        };
        let shown = trace.and_then(|trace| {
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
                Error::new("there is no trace and no build to profile").fix(
                    "run `cudrive profile -- COMMAND` with your build's command, or name a trace",
                )
            })?,
        };
        if self
            .html
            .as_ref()
            .is_some_and(|page| is_same_file(page, &path))
        {
            return Err(
                Error::new(format!("the page {} is also the trace", path.display()))
                    .fix("give --html another name"),
            );
        }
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

fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize()
        .is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

/// Fails before a long build if its page could not be written afterwards.
fn check_directory(page: &Path) -> Result<()> {
    let place = match page.exists() {
        true => page,
        false => page.parent().unwrap_or(page),
    };
    let checked = match page.is_dir() {
        true => Err(rustix::io::Errno::ISDIR),
        false => rustix::fs::access(place, rustix::fs::Access::WRITE_OK),
    };
    checked.map_err(|error| Error::cannot_write(page, &error.into()))
}

/// Writes the page whole or not at all.
fn write_page(path: &Path, page: &str) -> Result<()> {
    check_directory(&std::path::absolute(path)?)?;
    let mut staged = tempfile::Builder::new()
        .permissions(PermissionsExt::from_mode(0o666))
        .tempfile()?;
    staged.write_all(page.as_bytes())?;
    crate::run::publish(staged.path(), path, Overwrite::Content)
}
