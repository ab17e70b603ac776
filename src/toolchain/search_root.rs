//! The directory that stands for `/` when system installs are looked for.

use std::io;
use std::path::{Component, Path, PathBuf};

use crate::system::files;

/// As many links as Linux follows in one path.
pub(super) const LINK_LIMIT: usize = 40;

/// The file system in which toolkits are looked for: the real one, or an unpacked image.
#[derive(Debug, Clone)]
pub struct SearchRoot {
    /// The top of the image. `None` for the real root.
    image: Option<PathBuf>,
}

impl SearchRoot {
    pub fn new(dir: Option<PathBuf>) -> Self {
        let image = dir.map(|dir| dir.canonicalize().unwrap_or(dir));
        Self {
            image: image.filter(|dir| dir.parent().is_some()),
        }
    }

    /// Whether it is an unpacked image, and not the running system.
    pub fn is_image(&self) -> bool {
        self.image.is_some()
    }

    /// Where the system's `path` is.
    pub fn system(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        let top = self.image.as_deref().unwrap_or(Path::new("/"));
        top.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// What `named` means when a link or a file in `dir` names it.
    pub fn seen_from(&self, dir: &Path, named: &Path) -> PathBuf {
        match self.image_of(dir) {
            Some(_) if named.is_absolute() => self.system(named),
            _ => dir.join(named),
        }
    }

    /// `path` without links. Inside an image, absolute links and `..` stay inside.
    pub fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        let Some((image, inner)) = self.image_of(path) else {
            return path.canonicalize();
        };
        let mut real = image.to_owned();
        walk(image, &mut real, inner, &mut 0)?;
        Ok(real)
    }

    /// A path by which the system finds the file at `path`, if there is one. Outside an image that
    /// is `path` itself, since tools look for their neighbours by the name they are called by.
    pub fn file(&self, path: &Path) -> Option<PathBuf> {
        let usable = match self.image_of(path) {
            Some(_) => self.resolve(path).ok()?,
            None => path.to_owned(),
        };
        usable.is_file().then_some(usable)
    }

    /// The real path of the directory at `path`, if there is one.
    pub fn dir(&self, path: &Path) -> Option<PathBuf> {
        // One call rules out most places; resolving takes one per component.
        match self.image_of(path) {
            Some(_) => self.resolve(path).ok().filter(|real| real.is_dir()),
            None => path.is_dir().then(|| self.resolve(path).ok())?,
        }
    }

    pub fn text(&self, path: &Path) -> Option<String> {
        files::text(&self.file(path)?)
    }

    /// The entries under `dir` that match `pattern`, whose components may end in `*`. Dangling
    /// links are among them.
    pub fn glob(&self, dir: &Path, pattern: &str) -> Vec<PathBuf> {
        pattern.split('/').fold(vec![dir.to_owned()], |dirs, part| {
            let dirs = dirs.iter().filter_map(|dir| self.dir(dir));
            match part.strip_suffix('*') {
                Some(prefix) => dirs
                    .flat_map(|dir| files::children_where(&dir, |name| name.starts_with(prefix)))
                    .collect(),
                None => dirs
                    .map(|dir| dir.join(part))
                    .filter(|path| path.symlink_metadata().is_ok())
                    .collect(),
            }
        })
    }

    fn image_of<'p>(&self, path: &'p Path) -> Option<(&Path, &'p Path)> {
        let image = self.image.as_deref()?;
        Some((image, path.strip_prefix(image).ok()?))
    }
}

fn walk(image: &Path, real: &mut PathBuf, rest: &Path, links: &mut usize) -> io::Result<()> {
    for component in rest.components() {
        match component {
            Component::RootDir => image.clone_into(real),
            Component::ParentDir if real != image => drop(real.pop()),
            Component::Normal(name) => {
                real.push(name);
                if real.symlink_metadata()?.is_symlink() {
                    *links += 1;
                    if *links > LINK_LIMIT {
                        return Err(rustix::io::Errno::LOOP.into());
                    }
                    let target = real.read_link()?;
                    real.pop();
                    walk(image, real, &target, links)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}
