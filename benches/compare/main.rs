//! `cargo bench [-- [--once] [CASE...]]`: cudrive beside the tools it replaces, as ratios from one run.
//!
//! A run of every case also rewrites `docs/performance.svg`. `--once` tries each case with one round.
//! With `--against PATH`, the cases compare this build with another cudrive instead, and draw no chart.

mod against;
mod cases;
mod chart;
mod contender;
mod lab;
mod measure;
mod options;
mod results;
#[path = "../../tests/it/support/mod.rs"]
pub mod support;
mod unit;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;

use against::{Comparison, Effort};
use cases::{CASES, Case};
use lab::Lab;
use options::Options;
use results::Results;

fn main() -> ExitCode {
    match run(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options) -> io::Result<()> {
    let filters = &options.filters;
    let selects =
        |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    let cases: Vec<_> = CASES.iter().filter(|case| selects(case.name)).collect();
    if cases.is_empty() {
        let names: Vec<_> = CASES.iter().map(|case| case.name).collect();
        return Err(io::Error::other(format!(
            "no such case; there are: {}",
            names.join(", ")
        )));
    }
    duct::cmd!(support::repository("scripts/setup")).run()?;
    match &options.against {
        Some(old) => against_another_cudrive(old, &cases, &options),
        None => against_other_tools(&cases, &options),
    }
}

fn against_other_tools(cases: &[&Case], options: &Options) -> io::Result<()> {
    let mut results = Results::default();
    for_each(cases, |case| {
        (case.run)(if options.once { 1 } else { case.rounds }, &mut results)
    })?;
    if options.filters.is_empty() && !options.once {
        fs_err::write(
            support::repository("docs/performance.svg"),
            chart::svg(&results.rows),
        )?;
    }
    write!(io::stdout(), "{results}")
}

fn against_another_cudrive(old: &Path, cases: &[&Case], options: &Options) -> io::Result<()> {
    let old = fs_err::canonicalize(old)?;
    duct::cmd!(&old, "--cudrive-version").read()?;
    Lab::alone(&old).warm_up();
    let effort = if options.once {
        Effort::Once
    } else {
        Effort::Times(options.times.unwrap_or(1))
    };
    let mut comparison = Comparison::new(old, effort);
    for_each(cases, |case| {
        (case.compare)(comparison.rounds(case.paired_rounds), &mut comparison)
    })?;
    write!(io::stdout(), "{comparison}")
}

/// Runs the cases, and says how long each took.
fn for_each(cases: &[&Case], mut run: impl FnMut(&Case)) -> io::Result<()> {
    cases.iter().try_for_each(|case| {
        let start = Instant::now();
        run(case);
        writeln!(io::stderr(), "{}: {:.0?}", case.name, start.elapsed())
    })
}
