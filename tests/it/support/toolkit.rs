//! The real toolkits that the tests run on.

use std::fmt;
use std::path::PathBuf;

use super::installed;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Toolkit {
    Wheels11_8,
    Wheels12_9,
    Wheels13_0,
    WheelsNewest,
    Conda12_0,
    Conda12_9,
}

use Toolkit::*;

impl Toolkit {
    pub const ALL: &[Self] = &[
        Wheels11_8,
        Wheels12_9,
        Wheels13_0,
        WheelsNewest,
        Conda12_0,
        Conda12_9,
    ];
    pub const WITH_NVCC: &[Self] = &[Wheels13_0, WheelsNewest, Conda12_0, Conda12_9];

    /// The toolkits to run on: `default`, or `full` under `scripts/test --full`.
    pub fn matrix(default: &[Self], full: &[Self]) -> Vec<Self> {
        let (present, absent): (Vec<_>, Vec<_>) = installed::matrix(default, full)
            .into_iter()
            .partition(|toolkit| toolkit.is_installed());
        for toolkit in absent {
            installed::go_on_without(&toolkit.to_string());
        }
        present
    }

    fn is_installed(self) -> bool {
        installed::directory()
            .join(format!("{self}/.installed"))
            .exists()
    }

    /// What `--toolkit` takes: the site-packages directory or the conda prefix.
    #[track_caller]
    pub fn root(self) -> PathBuf {
        if !self.is_installed() {
            installed::missing(&self.to_string());
        }
        installed::directory().join(self.to_string())
    }

    /// One of the toolkit's own programs, such as `nvcc` or `ptxas`.
    pub fn program(self, name: &str) -> PathBuf {
        let bin = match self {
            Wheels11_8 | Wheels12_9 => "nvidia/cuda_nvcc/bin",
            Wheels13_0 | WheelsNewest => "nvidia/cu13/bin",
            Conda12_0 | Conda12_9 => "bin",
        };
        self.root().join(bin).join(name)
    }

    /// Where the runtime libraries are.
    pub fn lib_dir(self) -> PathBuf {
        let lib = match self {
            Wheels11_8 | Wheels12_9 => "nvidia/cuda_runtime/lib",
            Wheels13_0 | WheelsNewest => "nvidia/cu13/lib",
            Conda12_0 | Conda12_9 => "lib",
        };
        self.root().join(lib)
    }
}

/// The name of the toolkit's directory.
impl fmt::Display for Toolkit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Wheels11_8 => "wheels-11.8",
            Wheels12_9 => "wheels-12.9",
            Wheels13_0 => "wheels-13.0",
            WheelsNewest => "wheels-newest",
            Conda12_0 => "conda-12.0",
            Conda12_9 => "conda-12.9",
        })
    }
}
