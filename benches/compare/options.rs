//! The benchmark's command line.

use std::path::PathBuf;

use clap::Parser;
use clap::builder::RangedU64ValueParser;

/// Measure cudrive beside the tools it replaces, or beside another cudrive
#[derive(Parser)]
#[command(bin_name = "cargo bench --")]
pub struct Options {
    /// Run only the cases whose names contain one of these words
    #[arg(value_name = "CASE")]
    pub filters: Vec<String>,
    /// Try each case with one round
    #[arg(long)]
    pub once: bool,
    /// Compare this build with another cudrive program. A relative path counts from the repository
    #[arg(long, value_name = "PATH")]
    pub against: Option<PathBuf>,
    /// Take N times the usual number of rounds
    #[arg(
        long,
        value_name = "N",
        conflicts_with = "once",
        value_parser = RangedU64ValueParser::<usize>::new().range(1..=1000),
    )]
    pub times: Option<usize>,
    /// Cargo passes this to every benchmark.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}
