//! The directories and files that a command line brings into a compile or a link.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::FailedCompile;
use crate::args::{InputKind, Opt, Request};
use crate::flags::{Flag, FlagEffect};
use crate::text::shell::pasteable;

/// A directory that a flag names.
pub struct NamedDir {
    /// `-I`, `-isystem`, `-L` or one of their kin.
    pub flag: &'static str,
    pub path: PathBuf,
}

impl NamedDir {
    /// The flag with its directory, quoted for a shell.
    pub fn words(&self) -> String {
        let gap = if self.flag.len() > 2 { " " } else { "" };
        format!("{}{gap}{}", self.flag, pasteable(&self.path))
    }
}

/// An object or a library that the linker reads.
pub struct LinkedFile {
    /// Its path as the linker spells it, which may be relative.
    pub path: PathBuf,
    pub source: LinkSource,
}

/// How a file came into the link.
pub enum LinkSource {
    /// By its path.
    Named,
    /// By `-l`, from a directory of the user's.
    Searched(NamedDir),
    /// By `-l`, from the toolkit.
    Toolkit,
}

/// The user's directories of headers.
pub fn header_dirs(request: &Request) -> Vec<NamedDir> {
    let hosts = request.host_flags().with(FlagEffect::SearchesHeaders);
    let hosts = hosts.filter_map(|flag| Some(named(flag.name(), flag.value()?)));
    hosts
        .chain(own_dirs(request, Opt::Include, "-I"))
        .chain(own_dirs(request, Opt::SystemInclude, "-isystem"))
        .collect()
}

/// The files of the link, but for the system's libraries and what this call has compiled.
pub fn linked_files(cwd: &Path, failure: &FailedCompile) -> Vec<LinkedFile> {
    let request = failure.request;
    let (hosts, linkers) = (request.host_flags().words(), linker_words(request));
    let inputs = request.inputs().filter(|it| it.kind == InputKind::Linkable);
    let paths = inputs.map(|input| input.path.to_owned());
    let paths = paths.chain(hosts.iter().chain(&linkers).map(PathBuf::from));
    let named_files = paths
        .filter(|path| cwd.join(path).is_file())
        .map(|path| LinkedFile {
            path,
            source: LinkSource::Named,
        });

    // A compiler gives the linker its own -L flags, the toolkit's among them, before those of -Xlinker.
    let dirs_in = |words| {
        values_of("-L", words)
            .into_iter()
            .map(|dir| named("-L", dir))
    };
    let search = |name: &OsString| {
        let early = dirs_in(&hosts).chain(own_dirs(request, Opt::LibraryPath, "-L"));
        let searched = |dir: NamedDir| {
            let path = library_in(cwd, &dir.path, name)?;
            let source = LinkSource::Searched(dir);
            Some(LinkedFile { path, source })
        };
        let in_toolkit = || {
            let path = library_in(cwd, failure.library_dir, name)?;
            let source = LinkSource::Toolkit;
            Some(LinkedFile { path, source })
        };
        (early.filter_map(searched).next())
            .or_else(in_toolkit)
            .or_else(|| dirs_in(&linkers).find_map(searched))
    };
    let mut names = request.list(Opt::Library);
    for words in [&hosts, &linkers] {
        names.extend(values_of("-l", words).into_iter().map(OsString::from));
    }
    names.extend(runtime_library(request).map(OsString::from));
    named_files.chain(names.iter().filter_map(search)).collect()
}

/// The name of the runtime that `-cudart` asks for.
fn runtime_library(request: &Request) -> Option<&'static str> {
    match request.value(Opt::Cudart).map(OsStr::as_bytes) {
        Some(b"none") => None,
        Some(b"shared") => Some("cudart"),
        _ => Some("cudart_static"),
    }
}

/// The words that reach the linker itself, by `-Xlinker` or inside the host compiler's flags.
fn linker_words(request: &Request) -> Vec<OsString> {
    let carriers = request.host_flags().with(FlagEffect::ForLinker);
    let carried = carriers.flat_map(Flag::nested).flat_map(Flag::words);
    carried
        .cloned()
        .chain(request.linker_flags().words())
        .collect()
}

/// The value of each `flag` among `words`, joined to it or in the next word.
fn values_of<'a>(flag: &str, words: &'a [OsString]) -> Vec<&'a OsStr> {
    let value =
        |(at, word): (usize, &'a OsString)| match word.as_bytes().strip_prefix(flag.as_bytes())? {
            [] => words.get(at + 1).map(OsString::as_os_str),
            joined => Some(OsStr::from_bytes(joined)),
        };
    words.iter().enumerate().filter_map(value).collect()
}

/// The file that `-lNAME` or `-l:FILE` finds in `dir`.
fn library_in(cwd: &Path, dir: &Path, name: &OsStr) -> Option<PathBuf> {
    let files = match name.as_bytes().strip_prefix(b":") {
        Some(file) => vec![OsStr::from_bytes(file).to_owned()],
        None => [".so", ".a"]
            .map(|suffix| OsString::from_iter(["lib".as_ref(), name, suffix.as_ref()]))
            .into(),
    };
    let mut paths = files.into_iter().map(|file| dir.join(file));
    paths.find(|path| cwd.join(path).is_file())
}

fn own_dirs(request: &Request, opt: Opt, flag: &'static str) -> impl Iterator<Item = NamedDir> {
    let items = request.list(opt).into_iter();
    items.map(move |item| named(flag, OsStr::from_bytes(&item.as_bytes().replace("\"", ""))))
}

fn named(flag: &'static str, dir: &OsStr) -> NamedDir {
    let path = dir.into();
    NamedDir { flag, path }
}
