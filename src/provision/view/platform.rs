//! A view's `targets`: the headers, libraries and stubs of each platform.

use std::path::{Path, PathBuf};

use super::builder::ViewBuilder;
use super::stubs::DRIVER_LIBRARIES;
use super::tree::TreeEntry;
use crate::error::Result;
use crate::system::files;
use crate::toolchain::{Platform, Toolkit, ToolkitDir};

/// The directory, among the libraries, of those that serve only the linker.
pub const STUBS: &str = "stubs";
/// The directory, among the stubs, where they have the names that the loader would look for. Older
/// CMake gives programs a run path to [`STUBS`], so these names must not lie there.
pub const BY_SONAME: &str = "by-soname";

/// Where a platform's files are in a view.
pub fn dir_of(platform: &Platform) -> PathBuf {
    Path::new("targets").join(platform.dir_name())
}

/// Adds the toolkit's own platform, which the top of the view leads to, and then the others.
pub fn add_all(view: &mut ViewBuilder, toolkit: &Toolkit) -> Result<()> {
    let own = &toolkit.platform;
    add(
        view,
        own,
        toolkit.include_dirs.iter(),
        &toolkit.library_dirs,
    )?;
    for (name, target) in [("include", "include"), ("lib64", "lib"), ("lib", "lib")] {
        view.add(name, TreeEntry::Link(dir_of(own).join(target)));
    }
    if toolkit.own_root().is_some() {
        view.link_children(dir_of(own), &toolkit.root.join(dir_of(own)), |name| {
            name != "bin"
        });
    }
    for files in &toolkit.cross {
        if !view.has(&dir_of(&files.platform)) {
            // The compiler's headers and CCCL are the same everywhere, and other wheels lack them.
            let headers = files.include_dirs.iter().chain(&toolkit.include_dirs);
            add(view, &files.platform, headers, &files.library_dirs)?;
        }
    }
    let others = toolkit.cross.iter().map(|files| &files.platform);
    for platform in others.chain([own]) {
        for alias in platform.aliases() {
            let link = TreeEntry::Link(platform.dir_name().into());
            view.add(Path::new("targets").join(alias), link);
        }
    }
    Ok(())
}

fn add<'a>(
    view: &mut ViewBuilder,
    platform: &Platform,
    include_dirs: impl Iterator<Item = &'a ToolkitDir>,
    library_dirs: &[ToolkitDir],
) -> Result<()> {
    let (include, lib) = (
        dir_of(platform).join("include"),
        dir_of(platform).join("lib"),
    );
    for header in include_dirs.flat_map(ToolkitDir::entries) {
        view.link(include.join(files::name(&header)), &header);
    }
    let libraries: Vec<PathBuf> = library_dirs.iter().flat_map(ToolkitDir::entries).collect();
    for library in &libraries {
        match files::name(library) {
            STUBS => view.link_children(lib.join(STUBS), library, |_| true),
            name => view.link(lib.join(name), library),
        }
    }
    // Wheels have only `libcudart.so.13`, and the linker looks for `libcudart.so`.
    for library in &libraries {
        if let Some((stem, _)) = files::name(library).split_once(".so.") {
            view.link(lib.join(format!("{stem}.so")), library);
        }
    }
    add_stubs(view, platform, &include, &lib.join(STUBS))
}

/// Adds a stub of each of the driver's libraries that the toolkit has headers for, and no stub of.
fn add_stubs(
    view: &mut ViewBuilder,
    platform: &Platform,
    include: &Path,
    dir: &Path,
) -> Result<()> {
    for library in &DRIVER_LIBRARIES {
        let path = dir.join(library.file);
        if !view.has(&path) {
            let Some(stub) = library.stub(platform, |name| view.target(&include.join(name)))?
            else {
                continue;
            };
            view.add(path, TreeEntry::File(stub));
        }
        let link = TreeEntry::Link(Path::new("..").join(library.file));
        view.add(dir.join(BY_SONAME).join(library.soname), link);
    }
    Ok(())
}
