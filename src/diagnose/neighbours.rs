//! Rules about the programs that work with the compiler: PyTorch, ccache and sccache.

use std::path::{Path, PathBuf};

use super::checker::Checker;
use super::{Code, Finding, Severity};
use crate::cuda::{Release, Version};
use crate::system::files;
use crate::text::either;

/// Variables through which builds put a launcher in front of nvcc.
const LAUNCHER_VARIABLES: [&str; 5] = [
    "CMAKE_CUDA_COMPILER_LAUNCHER",
    "CUDACXX",
    "NVCC",
    "PYTORCH_NVCC",
    "RUSTC_WRAPPER",
];

/// The first CUDA release in which cicc's line ends in a flag, which older sccaches take for the
/// input.
const CUDA_WITH_MOVED_INPUT: Release = Release::new(13, 3);
/// The first release of sccache that reads such a line.
const SCCACHE_FOR_MOVED_INPUT: Release = Release::new(0, 18);

impl Checker<'_> {
    pub(super) fn neighbours(&self) -> impl Iterator<Item = Finding> {
        [self.torch(), self.ccache(), self.sccache()]
            .into_iter()
            .flatten()
    }

    /// The finding for a PyTorch that was built for another CUDA release. PyTorch refuses to build
    /// an extension with another major release, and warns of another minor.
    fn torch(&self) -> Option<Finding> {
        let sites = self.machine.environments();
        let (site, text) = sites
            .iter()
            .find_map(|(site, _)| Some((site, files::text(&site.join("torch/version.py"))?)))?;
        let (built_for, selected) = (torch_cuda(&text)?, self.toolkit().release());
        if built_for == selected {
            return None;
        }
        let (severity, verb) = if built_for.major == selected.major {
            (Severity::Note, "warns when it builds")
        } else {
            (Severity::Warning, "refuses to build")
        };
        let message = format!(
            "the PyTorch in {} was built for CUDA {built_for}, and {verb} extensions with CUDA {selected}",
            site.display()
        );
        let fix = either([
            self.switch_to_release(|row| row.release == built_for),
            Some(format!("install a PyTorch built for CUDA {selected}")),
        ]);
        Some(Finding::new(severity, Code::TorchMismatch, message).fix(fix))
    }

    fn ccache(&self) -> Option<Finding> {
        let is_ccache = |nvcc: &PathBuf| {
            nvcc.canonicalize()
                .is_ok_and(|real| real.ends_with("ccache"))
        };
        let (how, cure) = match self.launcher_in_variables("ccache") {
            Some((name, _)) => (name.to_owned(), format!("unset {name}")),
            None => {
                let link = self.machine.which("nvcc").filter(is_ccache)?;
                (link.display().to_string(), self.env_command())
            }
        };
        let message = format!(
            "{how} puts ccache in front of nvcc, where it can miss an edit to host-only code or a change of toolkit; cudrive's own cache sees both"
        );
        Some(Finding::warning(Code::CcacheInFront, message).fix(cure))
    }

    /// The finding for an sccache that is too old for the toolkit. Being on PATH is enough: Meson
    /// puts it in front unasked.
    fn sccache(&self) -> Option<Finding> {
        let cuda = self.toolkit().release();
        if !self.uses_nvcc() || cuda < CUDA_WITH_MOVED_INPUT {
            return None;
        }
        let named = self.launcher_in_variables("sccache");
        let program = self
            .machine
            .which(named.map_or("sccache", |(_, word)| word))?;
        let banner = self.machine.ask(&program, &["--version"])?;
        let version: Version = banner.split_whitespace().nth(1)?.parse().ok()?;
        (version.release < SCCACHE_FOR_MOVED_INPUT).then(|| {
            let message = format!(
                "sccache {version} fails with CUDA {CUDA_WITH_MOVED_INPUT} and later, with nvcc as with cudrive"
            );
            let fix = either([
                Some(format!("install sccache {SCCACHE_FOR_MOVED_INPUT} or later")),
                self.switch_to_release(|row| row.release < CUDA_WITH_MOVED_INPUT),
            ]);
            Finding::warning(Code::SccacheTooOld, message).fix(fix)
        })
    }

    /// The variable that names `launcher`, and its word for it.
    fn launcher_in_variables(&self, launcher: &str) -> Option<(&'static str, &str)> {
        LAUNCHER_VARIABLES.into_iter().find_map(|name| {
            let mut words = self.machine.env.var(name)?.to_str()?.split([' ', ';']);
            Some((
                name,
                words.find(|word| Path::new(word).ends_with(launcher))?,
            ))
        })
    }
}

/// Reads `cuda = '12.1'` or `cuda: Optional[str] = '12.1'`. A build without CUDA has `None` there.
fn torch_cuda(version_py: &str) -> Option<Release> {
    let mut assignments = version_py.lines().filter_map(|line| line.split_once('='));
    let (_, value) = assignments.find(|(name, _)| name.split([':', ' ']).next() == Some("cuda"))?;
    value.trim().trim_matches(['\'', '"']).parse().ok()
}
