//! Arranging an install's files without copying their bytes.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::config::CrossPlatform;
use crate::cuda::Library;
use crate::error::{Error, Result};
use crate::system::files::{children_where, name};

/// The directories of a wheel or a conda prefix that a build reads.
const BUILD_DIRS: [&str; 2] = ["include", "lib"];

/// Where an install in `home` keeps the wheels of another processor.
pub fn platform_dir(home: &Path, platform: CrossPlatform) -> PathBuf {
    home.join("platforms").join(platform.to_string())
}

/// Where a conda prefix keeps its wheels for this processor.
pub fn wheel_dir(prefix: &Path) -> PathBuf {
    prefix.join("wheels")
}

/// Makes `to` a twin of the file or tree `from`, by hard links where the disk has them.
pub fn duplicate(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from).follow_root_links(false) {
        let entry = entry.map_err(Error::new)?;
        let inside = entry.path().strip_prefix(from).map_err(Error::new)?;
        let twin: PathBuf = to.components().chain(inside.components()).collect();
        if entry.file_type().is_dir() {
            fs_err::create_dir_all(twin)?;
        } else if entry.file_type().is_symlink() {
            fs_err::os::unix::fs::symlink(fs_err::read_link(entry.path())?, twin)?;
        } else if fs_err::hard_link(entry.path(), &twin).is_err() {
            fs_err::copy(entry.path(), twin)?;
        }
    }
    Ok(())
}

/// Puts cuDNN, NCCL and their kin beside the runtime in a conda prefix, where nvcc looks by itself.
pub fn gather_separate_libraries(prefix: &Path) -> Result<()> {
    let is_separate = |file: &str| {
        let stem = file.trim_start_matches("lib").to_lowercase();
        Library::all().any(|library| library.is_separate && stem.starts_with(library.name))
    };
    let wheels = children_where(&wheel_dir(prefix).join("nvidia"), |_| true);
    for wheel in wheels {
        add_beside_runtime(prefix, &wheel, |_| true, duplicate)?;
    }
    add_beside_runtime(prefix, prefix, is_separate, duplicate)
}

/// Links the headers and libraries of `wheels` into the install in `home`, where that has none of
/// the name. Links whose files have gone since the last time are dropped.
pub fn link_wheels(home: &Path, wheels: &[PathBuf]) -> Result<()> {
    for dir in runtime_dir(home)
        .iter()
        .flat_map(|runtime| BUILD_DIRS.map(|dir| runtime.join(dir)))
    {
        for gone in children_where(&dir, |_| true)
            .iter()
            .filter(|entry| !entry.exists())
        {
            fs_err::remove_file(gone)?;
        }
    }
    let link = |from: &Path, to: &Path| Ok(fs_err::os::unix::fs::symlink(from, to)?);
    (wheels.iter()).try_for_each(|wheel| add_beside_runtime(home, wheel, |_| true, link))
}

fn add_beside_runtime(
    site: &Path,
    from: &Path,
    wanted: impl Fn(&str) -> bool,
    add: impl Fn(&Path, &Path) -> Result<()>,
) -> Result<()> {
    let Some(runtime) = runtime_dir(site) else {
        return Ok(());
    };
    for dir in BUILD_DIRS {
        for entry in children_where(&from.join(dir), |file| {
            !file.starts_with("__") && wanted(file)
        }) {
            let place = runtime.join(dir).join(name(&entry));
            if place.symlink_metadata().is_err() {
                fs_err::create_dir_all(runtime.join(dir))?;
                add(&entry, &place)?;
            }
        }
    }
    Ok(())
}

/// The directory in `site` whose `include` and `lib` hold the runtime.
fn runtime_dir(site: &Path) -> Option<PathBuf> {
    (["nvidia", "targets"].iter())
        .flat_map(|parent| children_where(&site.join(parent), |_| true))
        .find(|dir| dir.join("include/cuda_runtime.h").is_file())
}
