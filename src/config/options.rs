//! cudrive's own options, which a compile and every subcommand take.

use std::ffi::OsString;
use std::path::PathBuf;

use super::values::FrontEndChoice;

/// cudrive's own options, as they stand on a command line.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Toolchain options", args_override_self = true, about = None, long_about = None)]
pub struct Options {
    /// The CUDA toolkit to use: its directory (also a conda prefix or site-packages), a version such as 12.4 or '>=12.4,<13', or torch for the release of your PyTorch
    #[arg(long, value_name = "PATH|VERSION")]
    pub toolkit: Option<OsString>,
    /// Whether NVIDIA's tools or clang compile CUDA sources; auto takes clang only if the toolkit has no nvcc
    #[arg(long, value_name = "NAME", ignore_case = true)]
    pub frontend: Option<FrontEndChoice>,
    /// The clang to use for --frontend=clang [default: the newest on PATH]
    #[arg(long, value_name = "PROGRAM")]
    pub clang: Option<OsString>,
    /// Look for the system's toolkits under DIR instead of /
    #[arg(long, value_name = "DIR")]
    pub sysroot_for_search: Option<PathBuf>,
    /// If no toolkit fits, install one first
    #[arg(long)]
    pub install_toolkit: bool,
    /// Do not use the cache
    #[arg(long)]
    pub no_cache: bool,
    /// Make paths below DIR relative in __FILE__ and debug information, so that other checkouts can use the same cached results
    #[arg(long, value_name = "DIR|auto")]
    pub base_dir: Option<PathBuf>,
    /// Say on standard error which toolkit and compilers were chosen, and what each tool cost
    #[arg(long)]
    pub explain: bool,
    /// Add each run of a tool to FILE, in Chrome's trace format
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
}
