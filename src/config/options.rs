//! cudrive's own options, which a compile and every subcommand take.

use std::ffi::OsString;
use std::path::PathBuf;

use super::values::FrontEndChoice;

/// cudrive's own options, as they stand on a command line.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Toolchain options", args_override_self = true, about = None, long_about = None)]
pub struct Options {
    /// The toolkit: a root, conda prefix or site-packages directory, a version such as 12.4 or '>=12.4,<13', or torch for the active PyTorch's release
    #[arg(long, value_name = "PATH|REQ")]
    pub toolkit: Option<OsString>,
    /// What compiles device code; auto takes clang only where the toolkit has no nvcc
    #[arg(long, value_name = "NAME", ignore_case = true)]
    pub frontend: Option<FrontEndChoice>,
    /// The clang of the clang front end [default: the newest on PATH]
    #[arg(long, value_name = "PROGRAM")]
    pub clang: Option<OsString>,
    /// Look for system installs under DIR instead of /
    #[arg(long, value_name = "DIR")]
    pub sysroot_for_search: Option<PathBuf>,
    /// If no toolkit fits, install one first
    #[arg(long)]
    pub install_toolkit: bool,
    /// Read and write no stored result
    #[arg(long)]
    pub no_cache: bool,
    /// Make paths below DIR relative in __FILE__ and debug information, so that other checkouts hit
    #[arg(long, value_name = "DIR|auto")]
    pub base_dir: Option<PathBuf>,
    /// Say on standard error what was chosen and why, and what each step cost
    #[arg(long)]
    pub explain: bool,
    /// Append each step to a Chrome trace
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
}
