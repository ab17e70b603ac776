//! `cudrive cache stats` and `cudrive cache clear`.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;

use crate::config::{Environment, Options, Settings, Size};
use crate::error::{Error, Result};
use crate::inputs::{MISSES, REFUSALS, Reason};
use crate::report::{Report, ReportOptions, text};
use crate::store::{self, Counts, Ledger};

/// Show the cache's statistics, or empty it
#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: CacheCommand,
}

#[derive(Debug, clap::Subcommand)]
enum CacheCommand {
    /// Show the cache's size, its hits, and why steps missed
    Stats {
        /// Set the counts back to zero after showing them
        #[arg(long)]
        zero: bool,
        #[command(flatten)]
        report: ReportOptions,
    },
    /// Delete all stored results, precompiled headers and remembered probes
    Clear,
}

#[derive(Serialize)]
struct Stats {
    directory: String,
    size: u64,
    limit: u64,
    files: u64,
    #[serde(flatten)]
    counts: Counts,
}

impl Args {
    pub fn run(self, env: &Environment) -> Result<ExitCode> {
        let settings = Settings::resolve(&Options::default(), None, env)?;
        let root = settings.cache_dir.ok_or_else(|| {
            Error::new("there is no cache directory").fix("set CUDRIVE_CACHE_DIR or HOME")
        })?;
        match self.action {
            CacheCommand::Stats { zero, report } => {
                stats(&root, settings.cache_size, zero, &report)
            }
            CacheCommand::Clear => {
                let gone = store::clear(&root).map_err(cannot_change(&root))?;
                super::output::print(format!(
                    "removed {} files, {}\n",
                    gone.files,
                    Size(gone.size)
                ))?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

fn cannot_change(root: &Path) -> impl Fn(std::io::Error) -> Error {
    move |error| {
        Error::new(format!(
            "cannot change the cache in {}: {error}",
            root.display()
        ))
        .fix("run this as the user who owns it")
    }
}

fn stats(root: &Path, limit: u64, zero: bool, options: &ReportOptions) -> Result<ExitCode> {
    let counts = if zero && root.exists() {
        Ledger::update(root, |ledger| std::mem::take(&mut ledger.counts))
            .map_err(cannot_change(root))?
    } else {
        Ledger::read(root).counts
    };
    let extent = store::measure(root);
    let fields = Stats {
        directory: root.display().to_string(),
        size: extent.size,
        limit,
        files: extent.files,
        counts,
    };
    if options.is_text() {
        // Statistics judge nothing, so they do not end in a report's verdict.
        return super::output::print(fields.table()).map(|()| ExitCode::SUCCESS);
    }
    let report = Report {
        command: "cache",
        body: String::new(),
        fields,
        findings: Vec::new(),
    };
    report
        .emit(options, &mut anstream::stdout())
        .map(ExitCode::from)
}

fn row(name: &str, count: u64, remark: &str) -> [String; 3] {
    [name.to_owned(), count.to_string(), remark.to_owned()]
}

/// A total, and below it each reason that has occurred.
fn breakdown(title: &str, counts: &BTreeMap<String, u64>, reasons: &[Reason]) -> Vec<[String; 3]> {
    let occurred = reasons.iter().filter_map(|(name, meaning)| {
        Some(row(&format!("  {name}"), *counts.get(*name)?, meaning))
    });
    [row(title, counts.values().sum(), "")]
        .into_iter()
        .chain(occurred)
        .collect()
}

impl Stats {
    fn table(&self) -> String {
        let counts = &self.counts;
        let mut rows = vec![
            row("compiles", counts.compiles, ""),
            row("  full hits", counts.full_hits, ""),
            row("step hits", counts.hits, ""),
        ];
        let used_servers = counts.sent_bytes + counts.received_bytes > 0;
        if used_servers {
            let local_hits = counts.hits.saturating_sub(counts.shared_hits);
            rows.push(row("  local", local_hits, ""));
            rows.push(row("  shared", counts.shared_hits, ""));
        }
        rows.extend(breakdown("step misses", &counts.misses, MISSES));
        rows.extend(breakdown("steps not cached", &counts.uncacheable, REFUSALS));
        if used_servers {
            let bytes = |name: &str, count| [name.into(), Size(count).to_string(), String::new()];
            rows.push(row("steps run remotely", counts.remote_steps, ""));
            rows.push(bytes("sent", counts.sent_bytes));
            rows.push(bytes("received", counts.received_bytes));
        }
        let (directory, files) = (text::printable(&self.directory), self.files);
        format!(
            "{directory}: {} of {}, {files} files\n\n{}",
            Size(self.size),
            Size(self.limit),
            text::table(&rows)
        )
    }
}
