//! Rules about the programs that work with the compiler: ccache and sccache.

use std::path::{Path, PathBuf};

use super::checker::Checker;
use super::{Code, Finding};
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
        [self.ccache(), self.sccache()].into_iter().flatten()
    }

    fn ccache(&self) -> Option<Finding> {
        let is_ccache = |nvcc: &PathBuf| {
            nvcc.canonicalize()
                .is_ok_and(|real| real.ends_with("ccache"))
        };
        let (how, cure) = match self.launcher_in_variables("ccache") {
            Some((name, _)) => (name.to_owned(), format!("unset {name}")),
            None => match self.machine.which("nvcc").filter(is_ccache) {
                Some(link) => (link.display().to_string(), self.env_command()),
                None => self.build_that_takes_ccache()?,
            },
        };
        let message = format!(
            "{how} puts ccache in front of nvcc, where it can miss an edit to host-only code or a change of toolkit; cudrive's own cache sees both"
        );
        Some(Finding::warning(Code::CcacheInFront, message).fix(cure))
    }

    /// The build that takes any ccache on PATH without being asked, and the cure.
    fn build_that_takes_ccache(&self) -> Option<(String, String)> {
        let ccache = self.machine.which("ccache")?;
        let who = self
            .torch_that_takes_ccache()
            .or_else(|| self.ggml_that_takes_ccache())?;
        let how = format!("{who} finds {} on PATH, and", ccache.display());
        Some((how, self.env_command()))
    }

    /// A PyTorch from before the variable that turns this off does not do it.
    fn torch_that_takes_ccache(&self) -> Option<String> {
        const OFF: &str = "TORCH_NO_COMPILER_WRAPPER";
        let torch = self.machine.torch()?;
        let builder = files::text(&torch.site.join("torch/utils/cpp_extension.py"));
        let is_too_old = builder.is_some_and(|text| !text.contains(OFF));
        (!is_too_old && !self.any_is_set([OFF, "PYTORCH_NVCC"])).then(|| torch.to_string())
    }

    /// The working directory may be ggml's, or that of a project which carries a copy.
    fn ggml_that_takes_ccache(&self) -> Option<String> {
        let launchers = ["CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER"];
        let has_option = |dir: &&Path| {
            files::text(&dir.join("CMakeLists.txt"))
                .is_some_and(|it| it.contains("option(GGML_CCACHE"))
        };
        let cwd = &self.machine.env.cwd;
        let copy = cwd.join("ggml");
        let dir = [&copy, cwd]
            .map(PathBuf::as_path)
            .into_iter()
            .find(has_option)?;
        (!self.any_is_set(launchers)).then(|| format!("the ggml in {}", dir.display()))
    }

    fn any_is_set(&self, names: [&str; 2]) -> bool {
        names
            .iter()
            .any(|name| self.machine.env.var(name).is_some())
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
