//! `cudrive inspect`.

use std::path::PathBuf;
use std::process::ExitCode;

use indicatif::ProgressBar;

use crate::binary::{BinaryReader, Detail, FoundBinaries, Location};
use crate::config::Environment;
use crate::cuda::parse_named_list;
use crate::diagnose::binary::{Deployment, check_loading, empty_files};
use crate::error::Result;
use crate::report::binaries::{self, FullLists, InspectFields};
use crate::report::text::printable;
use crate::report::{Report, ReportOptions};

/// Show what device code binaries hold, and where it loads
#[derive(Debug, clap::Args)]
pub struct Args {
    /// Objects, archives, shared libraries, programs, cubins, fatbins, PTX, wheels or directories
    #[arg(required = true, value_name = "PATHS")]
    paths: Vec<PathBuf>,
    /// The GPUs to run on: sm_80,sm_90, '80;90', '8.0;9.0' or A100,H100
    #[arg(long, value_name = "LIST")]
    gpu: Vec<String>,
    /// The oldest driver to run on: 580.65.06 or 580
    #[arg(long, value_name = "VER")]
    driver: Option<String>,
    /// Require a cubin for each GPU; PTX does not count
    #[arg(long)]
    no_jit: bool,
    #[command(flatten)]
    lists: FullLists,
    #[command(flatten)]
    report: ReportOptions,
}

impl Args {
    pub fn run(self, env: &Environment) -> Result<ExitCode> {
        let deployment = self.deployment()?;
        let needs_kernels =
            self.lists.kernels || self.report.is_json() || !deployment.rows().is_empty();
        let detail = if needs_kernels {
            Detail::Kernels
        } else {
            Detail::Summary
        };
        let FoundBinaries { binaries, empty } = self.read(env, detail)?;
        let mut loading = check_loading(&binaries, &deployment);
        loading.findings.extend(empty_files(&empty));
        let report = Report {
            command: "inspect",
            body: binaries::render(&binaries, &loading, self.lists),
            fields: InspectFields::new(&binaries, &loading),
            findings: loading.findings.clone(),
        };
        Ok(report.emit(&self.report, &mut anstream::stdout())?.into())
    }

    fn deployment(&self) -> Result<Deployment> {
        let list = (!self.gpu.is_empty()).then(|| parse_named_list(&self.gpu.join(","), &[]));
        let list = list.transpose().map_err(|error| error.within("--gpu"))?;
        let (entries, gpu_names) = list.unwrap_or_default();
        let driver = self.driver.as_deref().map(str::parse).transpose();
        Ok(Deployment {
            gpus: entries.iter().map(|entry| entry.target).collect(),
            gpu_names,
            driver: driver.map_err(|error: crate::error::Error| error.within("--driver"))?,
            no_jit: self.no_jit,
        })
    }

    /// Reads the paths, with a spinner. That shows only on a terminal, and clears itself when it is
    /// dropped.
    fn read(&self, env: &Environment, detail: Detail) -> Result<FoundBinaries> {
        let spinner = ProgressBar::new_spinner();
        let progress =
            |location: &Location| spinner.set_message(printable(&format!("reading {location}")));
        BinaryReader::new(env, detail, &progress).read(&self.paths)
    }
}
