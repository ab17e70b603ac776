//! The toolkit order, as one lazy sequence: a compile stops at the first fit, `list` drains it.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::{io, iter};

use super::layout::{self, Shape};
use super::locate::beside_profile;
use super::machine::PROBING_VARIABLE;
use super::{InstallName, Machine, Rejected, Toolkit, ToolkitChoice, ToolkitOrigin, Unusable};
use crate::system::files;
use crate::system::leads_to_launcher;

/// What one place turned out to hold: a toolkit, or the reason why it has no usable one.
pub type Candidate = Result<Toolkit, Rejected>;

/// The variables by which builds name a toolkit, in the order in which they are tried.
pub const ROOT_VARIABLES: [&str; 4] = ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDAToolkit_ROOT"];

const SYSTEM_ROOTS: [&str; 9] = [
    "usr/local/cuda-*",
    "usr/lib/nvidia-cuda-toolkit",
    "opt/cuda*",
    "opt/nvidia/hpc_sdk/Linux_*/*/cuda",
    "opt/spack/opt/spack/*/cuda-*",
    "opt/spack/opt/spack/*/*/cuda-*",
    "opt/conda",
    "usr/local/lib/python3*/site-packages",
    "usr/local/lib/python3*/dist-packages",
];

impl Machine<'_> {
    /// Every toolkit and every rejected candidate, best first, each once.
    pub fn candidates(&self) -> impl Iterator<Item = Candidate> {
        let mut found = self.found_in_order();
        let mut without_nvcc = VecDeque::new();
        let with_nvcc_first = iter::from_fn(move || {
            for candidate in found.by_ref() {
                match candidate {
                    Ok(toolkit) if !toolkit.has_nvcc() => without_nvcc.push_back(toolkit),
                    other => return Some(other),
                }
            }
            without_nvcc.pop_front().map(Ok)
        });
        let mut seen = HashSet::new();
        (self.asked_for().chain(with_nvcc_first)).filter(move |candidate| match candidate {
            Ok(toolkit) => seen.insert(toolkit.root.clone()),
            Err(rejected) => seen.insert(rejected.path.clone()),
        })
    }

    /// The toolkits that the setting or the lock single out. They come first even without nvcc.
    fn asked_for(&self) -> impl Iterator<Item = Candidate> {
        let choice = ToolkitChoice::of(self);
        let is_torch = matches!(choice, Ok(ToolkitChoice::Torch(_)));
        let named = iter::once_with(|| match choice {
            Ok(ToolkitChoice::Path(path, origin)) => {
                self.examine(&path, &ToolkitOrigin::Setting(origin))
            }
            _ => Vec::new(),
        });
        named
            .chain(iter::once_with(|| self.locked()))
            .chain(iter::once_with(|| self.installed_for_torch(None)).take(is_torch.into()))
            .flatten()
    }

    fn found_in_order(&self) -> impl Iterator<Item = Candidate> {
        let variables = ROOT_VARIABLES
            .into_iter()
            .filter_map(|name| self.named_by(name));
        let on_path = ["nvcc", "ptxas"]
            .into_iter()
            .flat_map(|name| self.which_all(name.into()))
            .map(|tool| self.on_path(tool));
        let environments = iter::once_with(|| self.environments()).flatten();
        variables
            .chain(on_path)
            .chain(iter::once_with(|| self.installed_for_torch(None)))
            .chain(
                environments
                    .map(|(dir, name)| self.look_into(&dir, &ToolkitOrigin::Environment(name))),
            )
            .chain(iter::once_with(|| {
                self.look_into(&self.root.system("usr/local/cuda"), &ToolkitOrigin::Default)
            }))
            .chain(iter::once_with(|| {
                self.newest_first(&self.system_roots(), &ToolkitOrigin::System)
            }))
            .chain(iter::once_with(|| self.installed()))
            .flatten()
            .fuse()
    }

    /// What one of [`ROOT_VARIABLES`] leads to, if it is set.
    pub fn named_by(&self, name: &'static str) -> Option<Vec<Candidate>> {
        // CMake's lists: Nix names every component in `CUDAToolkit_ROOT`.
        let value = self.env.var(name)?;
        let dirs: Vec<&Path> = match value.to_str() {
            Some(list) => list.split(';').map(Path::new).collect(),
            None => vec![Path::new(value)],
        };
        let examined = dirs
            .iter()
            .map(|dir| self.examine(&self.env.cwd.join(dir), &ToolkitOrigin::Variable(name)));
        examined.min_by_key(|found| found.iter().all(Result::is_err))
    }

    /// The toolkits of `cudrive install`, newest first. Within a release, those of another project's
    /// lock or PyTorch come last.
    fn installed(&self) -> Vec<Candidate> {
        let dirs = files::children_where(&self.install_dir(), |name| !name.starts_with('.'));
        let mut found = self.newest_first(&dirs, &ToolkitOrigin::Installed);
        found.sort_by_cached_key(|candidate| {
            let toolkit = candidate.as_ref().ok();
            let name = toolkit.and_then(|toolkit| self.install_holding(&toolkit.root));
            (
                Reverse(toolkit.map(Toolkit::release)),
                name.is_some_and(|name| !name.is_plain()),
            )
        });
        found
    }

    /// The installs that were made for the active PyTorch, from this lock or from none, and first
    /// one with nvcc. PyTorch is looked for only if there are some, and Python is started only if
    /// the setting names it.
    fn installed_for_torch(&self, lock: Option<&String>) -> Vec<Candidate> {
        let torch = LazyCell::new(|| match ToolkitChoice::of(self) {
            Ok(ToolkitChoice::Torch(_)) => self.torch(),
            _ => self.torch_in_sight(),
        });
        let names = self.install_names().into_iter().filter(|name| {
            name.torch.is_some()
                && name.lock.as_ref() == lock
                && torch.as_ref().is_some_and(|torch| name.serves(torch))
        });
        let homes = names.map(|name| self.install_home(&name));
        let mut found =
            Vec::from_iter(homes.flat_map(|home| self.look_into(&home, &ToolkitOrigin::Installed)));
        found.sort_by_key(|candidate| !candidate.as_ref().is_ok_and(Toolkit::has_nvcc));
        found
    }

    /// The install that `cudrive.lock` pins, first with the active PyTorch's libraries.
    fn locked(&self) -> Vec<Candidate> {
        let Ok(Some(lock)) = self.project_lock() else {
            return Vec::new();
        };
        let locked = InstallName::of_lock(&lock.value);
        let mut found = self.installed_for_torch(locked.lock.as_ref());
        found.extend(self.look_into(&self.install_home(&locked), &ToolkitOrigin::Installed));
        found
    }

    /// The toolkits that `path` stands for, or why there is none. It may name a tool.
    pub fn examine(&self, path: &Path, origin: &ToolkitOrigin) -> Vec<Candidate> {
        let reject = |path: &Path, reason| Rejected {
            path: path.to_owned(),
            origin: origin.clone(),
            reason,
        };
        let entered = self.root.resolve(path).and_then(|real| {
            if real.is_file() {
                return Ok(self.shapes_of_tool(path));
            }
            rustix::fs::access(&real, rustix::fs::Access::EXEC_OK)?;
            Ok(layout::shapes(self, &real))
        });
        let load = |shape: Shape| {
            let root = shape.root.clone();
            Toolkit::load(self, shape, origin.clone()).map_err(|reason| reject(&root, reason))
        };
        match entered {
            Ok(shapes) if shapes.is_empty() => vec![Err(reject(path, Unusable::NotAToolkit))],
            Ok(shapes) => shapes.into_iter().map(load).collect(),
            Err(error) => vec![Err(reject(path, unreachable(path, &error)))],
        }
    }

    /// As [`Self::examine`], for a place that nobody said holds a toolkit.
    fn look_into(&self, path: &Path, origin: &ToolkitOrigin) -> Vec<Candidate> {
        let mut found = self.examine(path, origin);
        found.retain(|candidate| {
            !matches!(
                candidate,
                Err(Rejected {
                    reason: Unusable::Absent | Unusable::NotAToolkit,
                    ..
                })
            )
        });
        found
    }

    fn newest_first(&self, dirs: &[PathBuf], origin: &ToolkitOrigin) -> Vec<Candidate> {
        let mut found: Vec<Candidate> = dirs
            .iter()
            .flat_map(|dir| self.look_into(dir, origin))
            .collect();
        found.sort_by_cached_key(|candidate| {
            let toolkit = candidate.as_ref().ok();
            Reverse(toolkit.map(|toolkit| (toolkit.version, toolkit.update(self))))
        });
        found
    }

    /// What an `nvcc` or `ptxas` on PATH leads to.
    pub fn on_path(&self, tool: PathBuf) -> Vec<Candidate> {
        self.look_into(&tool, &ToolkitOrigin::Path(tool.clone()))
    }

    /// The installs that an `nvcc` or `ptxas` belongs to. cudrive and compiler caches under nvcc's
    /// name belong to no toolkit.
    fn shapes_of_tool(&self, tool: &Path) -> Vec<Shape> {
        if leads_to_launcher(tool)
            || self.is_cudrive(tool)
            || !matches!(files::name(tool), "nvcc" | "ptxas")
        {
            return Vec::new();
        }
        let around = |tool: PathBuf| {
            let shapes = layout::shapes_at(self, beside_profile(self, tool).ancestors().nth(2)?);
            (!shapes.is_empty()).then_some(shapes)
        };
        around(tool.to_owned())
            .or_else(|| around(self.behind_wrapper(tool)?))
            .unwrap_or_default()
    }

    /// The nvcc that a wrapper script of that name calls.
    fn behind_wrapper(&self, wrapper: &Path) -> Option<PathBuf> {
        if files::name(wrapper) != "nvcc" || self.env.var(PROBING_VARIABLE).is_some() {
            return None;
        }
        // nvcc prints its variables before it finds that it cannot use the word.
        let text = self.ask(wrapper, &["-v", "__cudrive_probe"])?;
        let here = text
            .lines()
            .find_map(|line| line.strip_prefix("#$ _HERE_="))?;
        Some(self.env.cwd.join(here).join("nvcc"))
    }

    fn system_roots(&self) -> Vec<PathBuf> {
        let top = self.root.system("/");
        let mut places: Vec<PathBuf> = SYSTEM_ROOTS
            .iter()
            .flat_map(|pattern| self.root.glob(&top, pattern))
            .collect();
        places.extend(files::children_where(
            &self.root.system("nix/store"),
            |name| name.contains("-cuda_nvcc-"),
        ));
        places
    }
}

fn unreachable(path: &Path, error: &io::Error) -> Unusable {
    match error.kind() {
        io::ErrorKind::NotFound if path.is_symlink() => Unusable::DanglingLink,
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Unusable::Absent,
        _ if error.raw_os_error() == Some(libc::ELOOP) => Unusable::LinkLoop,
        kind => Unusable::Unreadable(kind.to_string()),
    }
}
