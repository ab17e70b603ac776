//! The view: a tree in the conventional shape over any layout, with cudrive as its `bin/nvcc`.

mod contents;
mod overlay;
mod tree;

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use self::overlay::Overlay;
use crate::error::Result;
use crate::toolchain::{Machine, Stamp, Toolchain};

/// Where views live, inside the data directory.
const VIEW_DIR: &str = "views";

/// Raised when the contents change for the same toolkit, so that existing views are brought up to date.
const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct View {
    pub root: PathBuf,
    include_first: Option<PathBuf>,
    include_last: Option<PathBuf>,
}

impl View {
    /// The view of `toolchain`, made or repaired if need be. A sound one costs a few `stat` calls.
    pub fn ensure(machine: &Machine, toolchain: &Toolchain) -> Result<Self> {
        let root = Self::location(machine, toolchain);
        let cannot = |error: crate::error::Error| {
            error
                .within("cannot make the toolkit's view")
                .fix("set XDG_DATA_HOME to a directory that you can write to")
        };
        let toolkit = &toolchain.toolkit;
        let sources: Vec<_> = contents::sources(toolkit)
            .map(|dir| (dir, Stamp::of(dir)))
            .collect();
        let recipe = (
            FORMAT,
            env!("CARGO_PKG_VERSION"),
            &machine.env.exe,
            toolkit.version,
            sources,
        );
        tree::ensure(&root, &recipe, || contents::of(machine, toolchain)).map_err(cannot)?;
        let overlay = |overlay: Overlay| overlay.ensure(&root, toolkit).map_err(cannot);
        Ok(Self {
            include_first: overlay(Overlay::first(&toolchain.quirks))?,
            include_last: overlay(Overlay::last(&toolchain.quirks))?,
            root,
        })
    }

    /// Builds keep this path, so it depends on neither cudrive's nor the toolkit's version.
    fn location(machine: &Machine, toolchain: &Toolchain) -> PathBuf {
        let clang = toolchain
            .clang
            .as_ref()
            .map_or(Path::new(""), |clang| &clang.program);
        let identity = [toolchain.toolkit.root.as_path(), clang]
            .map(|path| path.as_os_str().as_bytes())
            .join(&0);
        let name = format!(
            "{}-{}",
            toolchain.front_end,
            &blake3::hash(&identity).to_hex()[..16]
        );
        machine.settings.data_dir.join(VIEW_DIR).join(name)
    }

    /// Deletes the views of the toolkits under `dir`.
    pub fn remove_all_of(machine: &Machine, dir: &Path) -> Result<()> {
        for view in crate::toolchain::files::children_where(
            &machine.settings.data_dir.join(VIEW_DIR),
            |_| true,
        ) {
            if crate::config::Pin::read(&view).is_ok_and(|pin| pin.toolkit.starts_with(dir)) {
                fs_err::remove_dir_all(view)?;
            }
        }
        Ok(())
    }

    pub fn bin(&self) -> PathBuf {
        self.root.join("bin")
    }

    pub fn include(&self) -> PathBuf {
        self.root.join("include")
    }

    pub fn lib(&self) -> PathBuf {
        self.root.join("lib64")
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
