//! `cargo bench [-- [--once] [CASE...]]`: cudrive beside the tools it replaces, as ratios from one run.
//!
//! A run of every case also rewrites `docs/performance.svg`. `--once` tries each case with one round.
//! With `--against PATH`, the cases compare this build with another cudrive instead, and draw no chart.

mod against;
mod cases;
mod chart;
mod contender;
mod delay;
mod effort;
mod lab;
mod measure;
mod options;
mod race;
mod results;
mod row;
#[path = "../../tests/it/remote/servers/mod.rs"]
pub mod servers;
mod setup;
#[path = "../../tests/it/support/mod.rs"]
pub mod support;
mod unit;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;

use against::Comparison;
use cases::{CASES, Case};
use effort::Effort;
use lab::Lab;
use options::Options;
use race::Race;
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
    let cases: Vec<_> = CASES.iter().filter(|(name, _)| selects(name)).collect();
    if cases.is_empty() {
        let names: Vec<_> = CASES.iter().map(|(name, _)| *name).collect();
        return Err(io::Error::other(format!(
            "no such case; there are: {}",
            names.join(", ")
        )));
    }
    duct::cmd!(support::repository("scripts/setup")).run()?;
    let effort = match options.once {
        true => Effort::Once,
        false => Effort::Times(options.times.unwrap_or(1)),
    };
    match &options.against {
        Some(old) => against_another_cudrive(old, &cases, effort),
        None => against_other_tools(&cases, effort),
    }
}

/// A case with its name.
type NamedCase = (&'static str, Case);

fn against_other_tools(cases: &[&NamedCase], effort: Effort) -> io::Result<()> {
    Lab::alone(support::CUDRIVE.as_ref()).warm_up();
    let mut rows = Vec::new();
    for_each(cases, |case| {
        let mut results = Results::default();
        match case {
            Case::Raced(run) => results.rows = run(&Race { old: None, effort }),
            Case::Figures((rounds, run), _) => run(effort.rounds(*rounds), &mut results),
        }
        // A whole run is long, so each case shows its figures as it ends.
        print!("{results}");
        rows.extend(results.rows);
    })?;
    if cases.len() == CASES.len() && effort != Effort::Once {
        fs_err::write(
            support::repository("docs/performance.svg"),
            chart::svg(&rows),
        )?;
    }
    Ok(())
}

fn against_another_cudrive(old: &Path, cases: &[&NamedCase], effort: Effort) -> io::Result<()> {
    let old = fs_err::canonicalize(old)?;
    duct::cmd!(&old, "--cudrive-version").read()?;
    Lab::alone(&old).warm_up();
    let mut comparison = Comparison::new(old.clone());
    let race = Race {
        old: Some(&old),
        effort,
    };
    for_each(cases, |case| match case {
        Case::Raced(run) => run(&race).iter().for_each(|row| comparison.add_raced(row)),
        Case::Figures(_, (rounds, compare)) => compare(effort.rounds(*rounds), &mut comparison),
    })?;
    write!(io::stdout(), "{comparison}")
}

/// Runs the cases, and says how long each took.
fn for_each(cases: &[&NamedCase], mut run: impl FnMut(&Case)) -> io::Result<()> {
    cases.iter().try_for_each(|(name, case)| {
        let start = Instant::now();
        run(case);
        writeln!(io::stderr(), "{name}: {:.0?}", start.elapsed())
    })
}
