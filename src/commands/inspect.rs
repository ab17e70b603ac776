//! `cudrive inspect`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use indicatif::ProgressBar;

use crate::binary::{BinaryReader, Detail, FoundBinaries, Location, Selection};
use crate::config::Environment;
use crate::cuda::parse_named_list;
use crate::diagnose::binary::baseline::{Build, Changes, GrowthLimit};
use crate::diagnose::binary::{Deployment, check_loading, empty_files, unreadable};
use crate::error::{Error, Result};
use crate::report::binaries::{self, FullLists, InspectFields};
use crate::report::text::printable;
use crate::report::{Report, ReportOptions};

/// Show a binary's kernels, the GPUs that it loads on, and what makes it big
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Objects, archives, shared libraries, programs, cubins, fatbins, PTX, wheels or directories
    #[arg(required = true, value_name = "PATHS")]
    paths: Vec<PathBuf>,
    /// Read only the members of a wheel, archive or directory that match: '*cuda*.so' or torch/lib
    #[arg(long, value_name = "GLOB")]
    only: Vec<OsString>,
    /// The GPUs to run on: sm_80,sm_90, '80;90', '8.0;9.0' or A100,H100
    #[arg(long, value_name = "LIST")]
    gpu: Vec<String>,
    /// The oldest driver to run on: 580.65.06 or 580
    #[arg(long, value_name = "VER")]
    driver: Option<String>,
    /// Require a cubin for each GPU; PTX does not count
    #[arg(long)]
    no_jit: bool,
    /// Compare with an earlier build: a file, a wheel or a directory
    #[arg(long, value_name = "OLD", help_heading = "Comparing")]
    baseline: Vec<PathBuf>,
    /// Fail if the device code has grown by more than this since the baseline: 5 or 0.5
    #[arg(
        long,
        value_name = "PERCENT",
        help_heading = "Comparing",
        requires = "baseline",
        allow_negative_numbers = true
    )]
    max_growth: Option<GrowthLimit>,
    #[command(flatten)]
    lists: FullLists,
    #[command(flatten)]
    report: ReportOptions,
}

impl Args {
    pub fn run(self, env: &Environment) -> Result<ExitCode> {
        let deployment = self.deployment()?;
        // The baseline comes first, so that a wrong one is refused before the long work.
        let old = self.read(env, &self.baseline, Detail::Kernels);
        let old = old.map_err(|error| error.within("--baseline"))?;
        let new = self.read(env, &self.paths, self.detail(&deployment))?;

        let loading = check_loading(&new.binaries, &deployment);
        let mut findings = loading.findings.clone();
        findings.extend(
            [&new, &old]
                .into_iter()
                .filter_map(|it| empty_files(&it.empty)),
        );
        let is_gated = deployment.limits_growth;
        findings.extend(
            old.binaries
                .iter()
                .filter_map(|it| unreadable(it, is_gated)),
        );
        let changes = (!self.baseline.is_empty()).then(|| {
            let build = |paths, binaries| Build { paths, binaries };
            Changes::between(
                build(&self.baseline, &old.binaries),
                build(&self.paths, &new.binaries),
            )
        });
        let changes = changes.as_ref();
        findings.extend(changes.iter().flat_map(|it| it.findings(self.max_growth)));

        let body =
            (self.report.is_text()).then(|| binaries::render(&new, &loading, changes, self.lists));
        let report = Report {
            command: "inspect",
            body: body.unwrap_or_default(),
            fields: InspectFields::new(&new.binaries, &loading, changes, self.lists.sort),
            findings,
        };
        Ok(report.emit(&self.report, &mut anstream::stdout())?.into())
    }

    fn detail(&self, deployment: &Deployment) -> Detail {
        let compares = !self.baseline.is_empty();
        if self.report.is_json() || (self.lists.kernels && !compares) {
            Detail::Stubs
        } else if self.lists.images && !compares && deployment.rows().is_empty() {
            Detail::Images
        } else {
            Detail::Kernels
        }
    }

    fn deployment(&self) -> Result<Deployment> {
        let list = (!self.gpu.is_empty()).then(|| parse_named_list(&self.gpu.join(","), &[]));
        let list = list.transpose().map_err(|error| error.within("--gpu"))?;
        let (entries, gpu_names) = list.unwrap_or_default();
        let driver = self.driver.as_deref().map(str::parse).transpose();
        Ok(Deployment {
            gpus: entries.iter().map(|entry| entry.target).collect(),
            gpu_names,
            driver: driver.map_err(|error: Error| error.within("--driver"))?,
            no_jit: self.no_jit,
            limits_growth: self.max_growth.is_some(),
        })
    }

    /// Reads the paths, with a spinner. That shows only on a terminal, and clears itself when it is
    /// dropped.
    fn read(&self, env: &Environment, paths: &[PathBuf], detail: Detail) -> Result<FoundBinaries> {
        if paths.is_empty() {
            return Ok(FoundBinaries::default());
        }
        let spinner = ProgressBar::new_spinner();
        let progress =
            |location: &Location| spinner.set_message(printable(&format!("reading {location}")));
        let reader = BinaryReader::new(env, detail, &progress).only(Selection::new(&self.only));
        // An error may hold the name of a member.
        reader.read(paths).map_err(|error| Error {
            cause: printable(&error.cause),
            fix: error.fix.as_deref().map(printable),
        })
    }
}
