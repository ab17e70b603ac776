//! The view: a tree in the conventional shape over any layout, with cudrive as its `bin/nvcc`.

mod builder;
mod contents;
mod overlay;
mod platform;
mod stubs;
mod tree;

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use self::overlay::Overlay;
use crate::config::Pin;
use crate::error::Result;
use crate::system::{Stamp, files};
use crate::toolchain::{Machine, Toolchain};

/// Where views live, inside the data directory.
const VIEW_DIR: &str = "views";

/// A directory that shows a toolkit in the shape that build systems expect, with cudrive as its
/// nvcc.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct View {
    pub root: PathBuf,
    /// The directory in `targets` that a cross compiler builds with.
    cross: Option<PathBuf>,
    include_first: Option<PathBuf>,
    include_last: Option<PathBuf>,
}

impl View {
    /// The view of `toolchain`, made or repaired if need be. A sound one costs a few `stat` calls.
    /// A read-only data directory must not stop a compile, so the temporary directory stands in for it.
    pub fn ensure(machine: &Machine, toolchain: &Toolchain) -> Result<Self> {
        let ensure_in = |data_dir: &Path| {
            Self::ensure_at(Self::location(data_dir, toolchain), machine, toolchain)
        };
        ensure_in(&machine.settings.data_dir).or_else(|error| {
            let elsewhere = machine
                .env
                .private_temp_dir()
                .and_then(|dir| ensure_in(&dir.join("data")));
            elsewhere.map_err(|_| {
                error
                    .within("cannot make the toolkit's view")
                    .fix("set XDG_DATA_HOME to a directory that you can write to")
            })
        })
    }

    fn ensure_at(root: PathBuf, machine: &Machine, toolchain: &Toolchain) -> Result<Self> {
        let toolkit = &toolchain.toolkit;
        let sources: Vec<_> = contents::sources(toolkit)
            .map(|dir| (Stamp::at(&dir), dir))
            .collect();
        let compilers = (
            toolkit.version,
            toolchain.clang().map(|clang| clang.release),
        );
        let recipe = (
            tree::FORMAT,
            env!("CARGO_PKG_VERSION"),
            &machine.env.exe,
            &root,
            compilers,
            sources,
        );
        tree::ensure(&root, &recipe, || contents::of(&root, machine, toolchain))?;
        let cross = toolkit.cross_files(&toolchain.host);
        Ok(Self {
            cross: cross.map(|files| root.join(platform::dir_of(&files.platform))),
            include_first: Overlay::first(&toolchain.quirks).ensure(&root, toolkit)?,
            include_last: Overlay::last(&toolchain.quirks).ensure(&root, toolkit)?,
            root,
        })
    }

    /// The directory of the view of `toolchain`. Builds keep this path, so it depends on neither
    /// cudrive's nor the toolkit's version.
    fn location(data_dir: &Path, toolchain: &Toolchain) -> PathBuf {
        let clang = toolchain
            .clang()
            .map_or(Path::new(""), |clang| &clang.program);
        let identity = [toolchain.toolkit.root.as_path(), clang]
            .map(|path| path.as_os_str().as_bytes())
            .join(&0);
        let name = format!(
            "{}-{}",
            toolchain.front_end(),
            &blake3::hash(&identity).to_hex()[..16]
        );
        data_dir.join(VIEW_DIR).join(name)
    }

    /// Deletes the views of the toolkits under `dir`.
    pub fn remove_all_of(machine: &Machine, dir: &Path) -> Result<()> {
        for view in files::children_where(&machine.settings.data_dir.join(VIEW_DIR), |_| true) {
            if Pin::read(&view).is_ok_and(|pin| pin.toolkit.starts_with(dir)) {
                fs_err::remove_dir_all(view)?;
            }
        }
        Ok(())
    }

    pub fn bin(&self) -> PathBuf {
        self.root.join("bin")
    }

    /// The headers for the host compiler's platform.
    pub fn include(&self) -> PathBuf {
        self.cross.as_ref().unwrap_or(&self.root).join("include")
    }

    /// The libraries for the host compiler's platform.
    pub fn lib(&self) -> PathBuf {
        (self.cross.as_ref()).map_or_else(|| self.root.join("lib64"), |dir| dir.join("lib"))
    }

    /// The stubs that stand in for the driver's libraries in a link.
    pub fn stubs(&self) -> PathBuf {
        self.lib().join(platform::STUBS)
    }

    /// The same stubs under the names by which another library needs them, for `-rpath-link`.
    pub fn stubs_by_soname(&self) -> PathBuf {
        self.stubs().join(platform::BY_SONAME)
    }

    /// The quirks' headers that must be found before all others, the user's `-I` included.
    pub fn include_first(&self) -> Option<&Path> {
        self.include_first.as_deref()
    }

    /// The quirks' headers that stand in only where no other is found.
    pub fn include_last(&self) -> Option<&Path> {
        self.include_last.as_deref()
    }
}
