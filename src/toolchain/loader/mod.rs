//! Where glibc's dynamic loader would find a library, worked out from its files and variables.
//! Nothing is loaded, so a broken library cannot hang or crash cudrive.

mod cache;
mod conf;
mod processor;

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use self::cache::LoaderCache;
use self::conf::ConfiguredDir;
use self::processor::Processor;
use super::Machine;
use crate::binary::Linkage;
use crate::text::lossy_path;

/// What makes the loader look at a file. They are listed in the order in which it looks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Route {
    /// This entry of `LD_PRELOAD`.
    Preload(OsString),
    PreloadFile,
    /// This entry of `LD_LIBRARY_PATH`. A program's own run path comes next.
    LibraryPath(OsString),
    /// `ld.so.cache`, with the file of `ldconfig`'s configuration that lists the directory.
    Cache(Option<PathBuf>),
    DefaultDirectory,
}

impl Route {
    pub fn is_preload(&self) -> bool {
        matches!(self, Self::Preload(_) | Self::PreloadFile)
    }

    /// Whether the loader takes it before the directories that a program names for itself.
    pub fn precedes_run_path(&self) -> bool {
        !matches!(self, Self::Cache(_) | Self::DefaultDirectory)
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Preload(_) => f.pad("LD_PRELOAD"),
            Self::PreloadFile => f.pad("/etc/ld.so.preload"),
            Self::LibraryPath(_) => f.pad("LD_LIBRARY_PATH"),
            Self::Cache(Some(file)) => file.display().fmt(f),
            Self::Cache(None) => f.pad("ld.so.cache"),
            Self::DefaultDirectory => f.pad("the default directories"),
        }
    }
}

impl Serialize for Route {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A library that the loader can find.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct FoundLibrary {
    /// The path that the loader opens.
    #[serde(serialize_with = "lossy_path")]
    pub path: PathBuf,
    /// The file behind all links.
    #[serde(serialize_with = "lossy_path")]
    pub real_path: PathBuf,
    #[serde(rename = "origin")]
    pub route: Route,
}

impl fmt::Display for FoundLibrary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (from {})", self.path.display(), self.route)
    }
}

/// The loader's search, for a program that names no directories of its own.
pub struct Loader<'a> {
    machine: &'a Machine<'a>,
    processor: Processor,
    cache: Option<LoaderCache>,
    configured: Vec<ConfiguredDir>,
    /// The entries of `LD_PRELOAD`.
    pub preload: Vec<OsString>,
    /// The entries of `LD_LIBRARY_PATH`. An empty one is the working directory.
    pub library_path: Vec<OsString>,
}

impl Machine<'_> {
    pub fn loader(&self) -> Loader<'_> {
        let entries = |name, separators| {
            let list = self.env.var(name).map(OsStr::as_bytes);
            list.map_or(Vec::new(), |list| split(list, separators))
        };
        let mut preload = entries("LD_PRELOAD", b": ");
        preload.retain(|entry| !entry.is_empty());
        Loader {
            machine: self,
            processor: Processor::of(&self.root),
            cache: LoaderCache::read(&self.root),
            configured: conf::directories(&self.root),
            preload,
            library_path: entries("LD_LIBRARY_PATH", b":;"),
        }
    }
}

impl Loader<'_> {
    /// The file that a program gets when it asks for `soname`.
    pub fn find(&self, soname: &OsStr) -> Option<FoundLibrary> {
        self.copies(soname).into_iter().next()
    }

    /// Each way in which the loader can come to a library called `soname`. It takes the first, which
    /// hides the rest.
    pub fn copies(&self, soname: &OsStr) -> Vec<FoundLibrary> {
        let mut copies = self.preloaded(soname);
        copies.extend(self.searched(soname));
        copies
    }

    /// Whether `ldconfig` has run, so that the loader's knowledge of this system is complete.
    pub fn has_cache(&self) -> bool {
        self.cache.is_some()
    }

    /// The directories that `ldconfig` is told to put into the cache.
    pub fn configured_dirs(&self) -> impl Iterator<Item = &Path> {
        self.configured.iter().map(|it| it.dir.as_path())
    }

    /// The real path of the file at `path`, unless the loader would pass over it.
    pub fn usable(&self, path: &Path) -> Option<PathBuf> {
        let real = self.machine.root.resolve(path).ok()?;
        self.processor.stops_at(&real).then_some(real)
    }

    /// A preloaded file answers to its soname, whatever the file is called.
    fn preloaded(&self, soname: &OsStr) -> Vec<FoundLibrary> {
        let root = &self.machine.root;
        let file = root.text(&root.system("etc/ld.so.preload"));
        let in_file = file.iter().flat_map(|text| text.lines());
        let in_file = in_file.flat_map(|line| split(conf::uncommented(line).as_bytes(), b": \t"));
        let in_variable = self.preload.iter().cloned();
        let entries = in_variable
            .map(|entry| (Route::Preload(entry.clone()), entry))
            .chain(in_file.map(|entry| (Route::PreloadFile, entry)));
        let library = |(route, entry): (Route, OsString)| {
            let path = match entry.as_bytes().contains(&b'/') {
                true => self.named(&entry),
                false => self.searched(&entry).into_iter().next()?.path,
            };
            let found = self.found(path, route)?;
            let own_name = Linkage::of_file(&found.real_path)?.soname;
            (entry == soname || own_name.as_deref() == Some(soname)).then_some(found)
        };
        entries.filter_map(library).collect()
    }

    fn searched(&self, name: &OsStr) -> Vec<FoundLibrary> {
        let on_path = self.library_path.iter().filter_map(|entry| {
            let route = Route::LibraryPath(entry.clone());
            self.found(self.named(entry).join(name), route)
        });
        let cached = self.cached(name).into_iter().map(|path| {
            let lists_it = |it: &&ConfiguredDir| path.parent() == Some(&it.dir);
            let file = self.configured.iter().find(lists_it);
            let route = Route::Cache(file.map(|it| it.listed_in.clone()));
            self.found(path, route)
        });
        let mut cached: Vec<_> = cached.collect();
        let defaults = self.processor.default_dirs(&self.machine.root).into_iter();
        let mut defaults: Vec<_> = defaults
            .filter_map(|dir| self.found(dir.join(name), Route::DefaultDirectory))
            .collect();
        // The loader tries one entry of the cache. If that file is gone, it tries no other.
        if cached.first().is_some_and(Option::is_none) {
            cached.clear();
        }
        let cached: Vec<_> = cached.into_iter().flatten().collect();
        defaults.retain(|it| cached.iter().all(|seen| seen.real_path != it.real_path));
        on_path.chain(cached).chain(defaults).collect()
    }

    /// The cache's paths for `name`. An unpacked image may have no cache yet, and then gets the one
    /// that `ldconfig` would write when its container starts.
    fn cached(&self, name: &OsStr) -> Vec<PathBuf> {
        let root = &self.machine.root;
        match &self.cache {
            Some(cache) => {
                let paths = cache.paths(name, self.processor.cache_flags);
                paths.map(|path| root.system(path)).collect()
            }
            None if root.is_image() => {
                let paths = self.configured_dirs().map(|dir| dir.join(name));
                paths.filter(|path| self.usable(path).is_some()).collect()
            }
            None => Vec::new(),
        }
    }

    /// The place that a variable names: inside an image if the image has it, else as it stands.
    fn named(&self, entry: &OsStr) -> PathBuf {
        let (root, path) = (&self.machine.root, self.machine.env.cwd.join(entry));
        let inside = root.system(&path);
        match root.resolve(&inside) {
            Ok(_) => inside,
            Err(_) => path,
        }
    }

    fn found(&self, path: PathBuf, route: Route) -> Option<FoundLibrary> {
        Some(FoundLibrary {
            real_path: self.usable(&path)?,
            path,
            route,
        })
    }
}

fn split(list: &[u8], separators: &[u8]) -> Vec<OsString> {
    let entries = list.split(|byte| separators.contains(byte));
    entries.map(|it| OsStr::from_bytes(it).to_owned()).collect()
}
