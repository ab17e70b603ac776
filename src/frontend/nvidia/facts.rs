//! What the nvidia front end learns of the machine before it plans.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::dry_run_request::DryRunRequest;
use super::nvcc::{DryRun, Nvcc};
use crate::cuda::{HostFamily, Release};
use crate::frontend::Compilation;
use crate::system::is_wrapper;
use crate::toolchain::Part;

/// nvcc's dry run of one command, and all else that the planner needs to know.
pub struct NvidiaFacts<'a> {
    pub(super) nvcc: Nvcc<'a>,
    /// What nvcc was asked.
    pub(super) asked: DryRunRequest,
    pub(super) dry_run: DryRun,
    pub(super) cwd: &'a Path,
    pub(super) view_root: &'a Path,
    pub(super) release: Release,
    /// The bitcode of the device's math library. cicc reads it, though no argument names it.
    pub(super) libdevice: Option<PathBuf>,
    /// Where nvlink finds libnvvm, if that is not in the toolkit's own `nvvm`.
    pub(super) nvvm_dir: Option<PathBuf>,
    pub(super) host_compiler: &'a Path,
    /// `None` for a host compiler that is neither gcc nor clang.
    pub(super) host_family: Option<HostFamily>,
    /// Whether the host compiler is a script or a launcher, which may add any flag: `-flto`, `--coverage`.
    pub(super) host_is_wrapper: bool,
    /// The absolute path, with links resolved, of each source that exists.
    real_paths: HashMap<PathBuf, PathBuf>,
}

impl<'a> NvidiaFacts<'a> {
    /// Adds to a dry run what the file system says.
    pub(super) fn probe(
        compilation: &Compilation<'a>,
        nvcc: Nvcc<'a>,
        asked: DryRunRequest,
        dry_run: DryRun,
    ) -> Self {
        let (toolkit, host) = (&compilation.toolchain.toolkit, &compilation.toolchain.host);
        let (cwd, view_root) = (&compilation.machine.env.cwd, &compilation.view.root);
        let real_paths = (asked.renamed_inputs())
            .filter_map(|path| Some((path.clone(), cwd.join(path).canonicalize().ok()?)))
            .collect();
        Self {
            nvcc,
            asked,
            dry_run,
            cwd,
            view_root,
            release: toolkit.release(),
            libdevice: (toolkit.path(Part::Libdevice))
                .map(|dir| dir.join("libdevice.10.bc"))
                .filter(|file| file.is_file()),
            nvvm_dir: (!toolkit.root.join("nvvm/lib64").exists()).then(|| view_root.join("nvvm")),
            host_compiler: &host.program,
            host_family: host.identity.as_ref().map(|host| host.family),
            host_is_wrapper: is_wrapper(&host.program),
            real_paths,
        }
    }

    /// The facts of a machine with a plain gcc, whose nvcc printed `text` for `request`.
    #[cfg(any(test, fuzzing))]
    pub fn sample(
        env: &'a crate::config::Environment,
        request: &crate::args::Request,
        release: Release,
        text: &[u8],
    ) -> Self {
        let (cwd, asked) = (Path::new("/project"), DryRunRequest::new(request));
        let real_paths = (asked.renamed_inputs())
            .map(|path| (path.clone(), cwd.join(path)))
            .collect();
        Self {
            nvcc: Nvcc::bare(Path::new("nvcc"), env),
            asked,
            dry_run: DryRun {
                text: text.into(),
                temp_dir: "/tmp".into(),
            },
            cwd,
            view_root: Path::new("/view"),
            release,
            libdevice: None,
            nvvm_dir: None,
            host_compiler: Path::new("gcc"),
            host_family: Some(HostFamily::Gcc),
            host_is_wrapper: false,
            real_paths,
        }
    }

    /// A source's absolute path, with links resolved. One that is missing keeps its spelling.
    pub(super) fn real_path(&self, source: &Path) -> PathBuf {
        (self.real_paths.get(source).cloned()).unwrap_or_else(|| source.to_owned())
    }
}
