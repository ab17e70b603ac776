//! The active PyTorch: the one that `python3` would import.

use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::Machine;
use super::versions::Packages;
use crate::cuda::{FIRST_MAJOR_ON_CONDA, FIRST_MAJOR_WITH_NVCC_WHEELS, Library, Release, Version};
use crate::error::{Error, Result};
use crate::system::files;
use crate::text::either;
use crate::text::shell::pasteable;

/// The libraries whose headers `ATen/cuda/CUDAContext.h` includes, as most extensions do.
const EXTENSION_LIBRARIES: [&str; 3] = ["cublas", "cusolver", "cusparse"];

/// Prints where PyTorch is without importing it. The working directory is no part of the search.
const FIND_TORCH: &str = "import sys; sys.path = [dir for dir in sys.path if dir]; \
    import importlib.util as util; print('origin=' + util.find_spec('torch').origin)";

/// A PyTorch that was built for CUDA.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Torch {
    /// The real directory that holds `torch`, and NVIDIA's wheels beside it.
    pub site: PathBuf,
    /// The CUDA release that it was built for.
    pub release: Release,
}

impl Machine<'_> {
    pub fn torch(&self) -> Option<Torch> {
        self.required_torch().ok()
    }

    /// The active PyTorch, if it can be found without starting Python, which takes longer than a
    /// cache hit.
    pub fn torch_in_sight(&self) -> Option<Torch> {
        Torch::in_site(self.torch_site_by_variables()?).ok()
    }

    /// The active PyTorch, or why no toolkit can be chosen by it.
    pub fn required_torch(&self) -> Result<Torch> {
        let find = || (self.torch_site_by_variables()).or_else(|| self.torch_site_by_python());
        let site = self.torch_site.get_or_init(find).clone().ok_or_else(|| {
            Error::new("no PyTorch is installed in the active Python environment").fix(
                "activate the environment that has it, or name a CUDA version instead of `torch`",
            )
        })?;
        Torch::in_site(site)
    }

    /// Looks where the variables say, in Python's own order.
    fn torch_site_by_variables(&self) -> Option<PathBuf> {
        let mut sites = self.environments();
        // A virtual environment hides the Python that it was made from.
        if self.env.var("VIRTUAL_ENV").is_some() {
            sites.retain(|(_, origin)| matches!(*origin, "PYTHONPATH" | "VIRTUAL_ENV"));
        }
        sites.sort_by_key(|(_, origin)| *origin != "PYTHONPATH");
        sites.iter().find_map(|(site, _)| real_site(site))
    }

    /// Asks Python, for the sake of shims and editable installs.
    fn torch_site_by_python(&self) -> Option<PathBuf> {
        let answer = self.ask(&self.which("python3")?, &["-c", FIND_TORCH])?;
        let origin = answer
            .lines()
            .find_map(|line| line.strip_prefix("origin="))?;
        real_site(Path::new(origin).ancestors().nth(2)?)
    }
}

/// The real path of `dir`, if it holds PyTorch.
fn real_site(dir: &Path) -> Option<PathBuf> {
    (dir.join("torch/version.py").is_file()).then(|| dir.canonicalize().ok())?
}

impl Torch {
    fn in_site(site: PathBuf) -> Result<Self> {
        let text = files::text(&site.join("torch/version.py")).unwrap_or_default();
        match built_for(&text) {
            Some(release) => Ok(Self { site, release }),
            None => Err(Error::new(format!("the PyTorch in {} was built without CUDA", site.display()))
                .fix("install a PyTorch that was built for CUDA, or name a CUDA version instead of `torch`")),
        }
    }

    /// A short name for its environment.
    pub fn environment_id(&self) -> String {
        blake3::hash(self.site.as_os_str().as_bytes()).to_hex()[..8].to_owned()
    }

    /// The update of CUDA that its wheels are from, where the `cuda-toolkit` wheel records it.
    pub fn update(&self) -> Option<Version> {
        (Packages::of_wheels(&self.site, false).bundle()).filter(|it| it.release == self.release)
    }

    /// Whether it comes with the headers that an extension is compiled against.
    pub fn has_headers(&self) -> bool {
        self.site.join("torch/include").is_dir()
    }

    pub fn extension_libraries() -> impl Iterator<Item = &'static Library> {
        Library::all().filter(|library| EXTENSION_LIBRARIES.contains(&library.name))
    }

    /// The directories of NVIDIA's wheels beside it, each with an `include` and a `lib`. Wheels of
    /// another major release, left by an earlier PyTorch, are not among them.
    pub fn wheel_dirs(&self) -> Vec<PathBuf> {
        let major = self.release.major;
        let single_tree = format!("cu{major}");
        files::children_where(&self.site.join("nvidia"), |name| {
            match Library::named(name) {
                Ok(library) if library.is_separate => true,
                _ if major >= FIRST_MAJOR_WITH_NVCC_WHEELS => name == single_tree,
                _ => !name.starts_with("cu1") && !matches!(name, "cuda_nvcc" | "cuda_cccl"),
            }
        })
    }

    /// Whether the wheels beside it hold `library`. Only headers and libraries are taken from there.
    pub fn provides(&self, library: &Library) -> bool {
        let dirs = self.wheel_dirs();
        (library.marks()).all(|mark| {
            dirs.iter()
                .any(|dir| dir.join("include").join(mark).exists())
        })
    }

    /// The cure for lacking a toolkit that builds its extensions. `must_select` says that another
    /// toolkit would come first.
    pub fn how_to_get_toolkit(&self, machine: &Machine, must_select: bool) -> String {
        let major = self.release.major;
        let needs_conda = (FIRST_MAJOR_ON_CONDA..FIRST_MAJOR_WITH_NVCC_WHEELS).contains(&major)
            && machine.conda_client().is_some();
        let from = if needs_conda { " --from conda" } else { "" };
        let select = if must_select {
            ", and use --toolkit=torch"
        } else {
            ""
        };
        let is_whole = major >= FIRST_MAJOR_WITH_NVCC_WHEELS
            && Self::extension_libraries().all(|library| self.provides(library));
        let in_place = self
            .update()
            .filter(|_| is_whole && !must_select)
            .map(|update| {
                let wheel = pasteable(format!("cuda-toolkit[nvcc,cccl]=={update}"));
                format!(
                    "add the compiler to PyTorch's environment: `python3 -m pip install {wheel}`"
                )
            });
        either([
            Some(format!("run `cudrive install torch{from}`{select}")),
            in_place,
        ])
    }
}

impl fmt::Display for Torch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the PyTorch in {}", self.site.display())
    }
}

/// Reads `cuda = '12.1'` or `cuda: Optional[str] = '12.1'`. A build without CUDA has `None` there.
fn built_for(version_py: &str) -> Option<Release> {
    let mut assignments = version_py.lines().filter_map(|line| line.split_once('='));
    let (_, value) = assignments.find(|(name, _)| name.split([':', ' ']).next() == Some("cuda"))?;
    value.trim().trim_matches(['\'', '"']).parse().ok()
}
