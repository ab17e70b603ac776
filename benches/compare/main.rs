//! `cargo bench [-- [--once] [CASE...]]`: cudrive beside the tools it replaces, as ratios from one run.
//!
//! A run of every case also rewrites `docs/performance.svg`. `--once` tries each case with one round.

mod cases;
mod chart;
mod contender;
mod lab;
mod measure;
mod results;
#[path = "../../tests/it/support/mod.rs"]
pub mod support;
mod unit;

use std::io::{self, Write};
use std::time::Instant;

use cases::CASES;
use results::Results;

fn main() -> io::Result<()> {
    let (flags, filters): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|word| word.starts_with('-'));
    let once = flags.iter().any(|flag| flag == "--once");
    let selects =
        |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    if !CASES.iter().any(|case| selects(case.name)) {
        let names: Vec<_> = CASES.iter().map(|case| case.name).collect();
        return Err(io::Error::other(format!(
            "no such case; there are: {}",
            names.join(", ")
        )));
    }
    duct::cmd!(support::repository("scripts/setup")).run()?;

    let mut results = Results::default();
    for case in CASES.iter().filter(|case| selects(case.name)) {
        let start = Instant::now();
        (case.run)(if once { 1 } else { case.rounds }, &mut results);
        writeln!(io::stderr(), "{}: {:.0?}", case.name, start.elapsed())?;
    }
    if filters.is_empty() && !once {
        fs_err::write(
            support::repository("docs/performance.svg"),
            chart::svg(&results.rows),
        )?;
    }
    write!(io::stdout(), "{results}")
}
