//! The copies of `libcuda.so.1` on a machine, and what each of them is.

use std::path::{Path, PathBuf};

use super::Machine;
use super::loader::{FoundLibrary, Loader};
use crate::binary::Linkage;
use crate::cuda::{DRIVER_SONAME, DriverVersion, ReleaseInfo};
use crate::system::files;

/// Where container runtimes, Jetson, WSL, NixOS and distributions put the driver's library. The
/// loader has to be told of most.
const USUAL_DIRS: [&str; 9] = [
    "usr/lib/x86_64-linux-gnu",
    "usr/lib/aarch64-linux-gnu",
    "usr/lib/aarch64-linux-gnu/nvidia",
    "usr/lib/aarch64-linux-gnu/tegra",
    "usr/lib64",
    "usr/lib",
    "usr/local/nvidia/lib64",
    "usr/lib/wsl/lib",
    NIXOS_DIR,
];
/// NixOS has this in each program's run path, so its loader needs no other way there.
const NIXOS_DIR: &str = "run/opengl-driver/lib";

/// What a file that is called `libcuda.so.1` really is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DriverKind {
    /// The library that comes with a kernel module, and works with no other.
    Own,
    /// The library of a `cuda-compat` package, which is made to run on an older module.
    ForwardCompatible,
    /// The toolkit's stand-in for the linker, whose functions all fail.
    Stub,
}

/// One copy of the driver's library.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DriverLibrary {
    pub dir: PathBuf,
    /// How the loader comes to it. `None` if it does not.
    pub found: Option<FoundLibrary>,
    pub kind: DriverKind,
    /// The version in its file's name. Those of Jetson and WSL have none.
    pub version: Option<DriverVersion>,
    /// The desktop driver that it equals: its version, or for Jetson's `cuda-compat` the driver of
    /// the toolkit that it lies in.
    pub level: Option<DriverVersion>,
    /// Whether it can be read as a library. Images keep empty files where a driver was once mounted.
    pub is_intact: bool,
    /// The loader does not find it, though the system's configuration lists its directory.
    pub awaits_ldconfig: bool,
    /// The loader does not find it, and programs have no other way to it.
    pub is_out_of_reach: bool,
}

impl DriverLibrary {
    /// Whether it shows that the kernel module's GPUs are there to use. CUDA's images hold a
    /// `cuda-compat` package even where they are given none.
    pub(super) fn comes_with_a_gpu(&self) -> bool {
        self.kind != DriverKind::Stub && !is_compat_dir(&self.dir)
    }
}

impl Machine<'_> {
    /// The copies that the loader finds, in its order, and then those in other usual places.
    pub(super) fn driver_libraries(&self) -> Vec<DriverLibrary> {
        let loader = self.loader();
        let found = loader.copies(DRIVER_SONAME.as_ref());
        let mut elsewhere = self.unreached(&loader);
        elsewhere.retain(|(real, _)| found.iter().all(|it| it.real_path != *real));
        let reached = found.into_iter().map(|found| {
            let library = self.describe(&found.path, &found.real_path);
            DriverLibrary {
                found: Some(found),
                ..library
            }
        });
        reached
            .chain(elsewhere.into_iter().map(|it| it.1))
            .collect()
    }

    /// The libraries of the `cuda-compat` packages that are installed, in use or not.
    pub fn compat_libraries(&self) -> Vec<DriverLibrary> {
        let pattern = format!("cuda*/compat/{DRIVER_SONAME}");
        let paths = self.root.glob(&self.root.system("usr/local"), &pattern);
        let library = |path: &PathBuf| Some(self.describe(path, &self.root.resolve(path).ok()?));
        paths.iter().filter_map(library).collect()
    }

    /// The copies in the configured and the usual directories, each with its real path.
    fn unreached(&self, loader: &Loader) -> Vec<(PathBuf, DriverLibrary)> {
        let configured: Vec<&Path> = loader.configured_dirs().collect();
        let usual = USUAL_DIRS.map(|dir| self.root.system(dir));
        let library = |dir: &Path| {
            let path = dir.join(DRIVER_SONAME);
            let real = loader.usable(&path)?;
            let library = DriverLibrary {
                awaits_ldconfig: configured.contains(&dir),
                is_out_of_reach: loader.has_cache() && !dir.ends_with(NIXOS_DIR),
                ..self.describe(&path, &real)
            };
            Some((real, library))
        };
        let dirs = (configured.iter().copied()).chain(usual.iter().map(PathBuf::as_path));
        dirs.filter_map(library).collect()
    }

    fn describe(&self, path: &Path, real: &Path) -> DriverLibrary {
        let name = files::name(real);
        let version = name.strip_prefix("libcuda.so.");
        let version = version.and_then(|text| text.parse().ok());
        let linkage = Linkage::of_file(real);
        // A stub is often copied or linked to the driver's name. Unlike a driver, it needs no libc.
        let needs_nothing = linkage.as_ref().is_some_and(|it| it.needed.is_empty());
        let is_stub = real.parent().is_some_and(|dir| dir.ends_with("stubs"))
            || (needs_nothing && DRIVER_SONAME.starts_with(name));
        let kind = if is_stub {
            DriverKind::Stub
        } else if self.is_of_compat_package(real, version.is_some()) {
            DriverKind::ForwardCompatible
        } else {
            DriverKind::Own
        };
        let of_toolkit = || toolkit_driver(real).filter(|_| kind == DriverKind::ForwardCompatible);
        DriverLibrary {
            dir: path.parent().unwrap_or(path).to_owned(),
            found: None,
            kind,
            version,
            level: version.or_else(of_toolkit),
            is_intact: linkage.is_some(),
            awaits_ldconfig: false,
            is_out_of_reach: false,
        }
    }

    /// Whether the file comes from a `cuda-compat` package. Container runtimes link to the
    /// package's file, or mount it among the system's libraries, where only its version tells.
    fn is_of_compat_package(&self, real: &Path, has_version: bool) -> bool {
        let original = format!("cuda*/compat/{}", files::name(real));
        let toolkits = self.root.system("usr/local");
        real.parent().is_some_and(is_compat_dir)
            || (has_version && !self.root.glob(&toolkits, &original).is_empty())
    }
}

/// Whether `dir` is that of a `cuda-compat` package, or lies directly in it.
fn is_compat_dir(dir: &Path) -> bool {
    let mut names = dir.ancestors().take(2).map(files::name);
    names.any(|name| name == "compat" || name.starts_with("cuda-compat"))
}

/// The driver of the toolkit that holds `file`, by a directory name such as `cuda-12.2`.
fn toolkit_driver(file: &Path) -> Option<DriverVersion> {
    let release = |dir| files::name(dir).strip_prefix("cuda-")?.parse().ok();
    Some(ReleaseInfo::of(file.ancestors().find_map(release)?)?.driver)
}
