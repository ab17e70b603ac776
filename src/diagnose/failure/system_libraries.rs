//! Inputs of a link that were built against a newer C or C++ library than the host compiler's.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::FailedCompile;
use super::named_paths::linked_files;
use crate::binary::Linkage;
use crate::diagnose::checker::Checker;
use crate::diagnose::{Code, Finding};
use crate::text::{either, joined};
use crate::toolchain::HostCompiler;

/// The families of symbol versions, each with the library that defines them.
const FAMILIES: [(&str, &str); 3] = [
    ("GLIBC", "libc.so.6"),
    ("GLIBCXX", "libstdc++.so"),
    ("CXXABI", "libstdc++.so"),
];

/// Symbols that glibc's headers put into an object, with the version that first has them. An object
/// records no versions itself.
const NEWER_SYMBOLS: [(&str, &str); 2] = [
    ("__isoc23_", "GLIBC_2.38"),
    ("__libc_single_threaded", "GLIBC_2.32"),
];

/// A symbol version, such as `GLIBC_2.34`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SymbolVersion {
    family: &'static str,
    library: &'static str,
    numbers: Vec<u32>,
}

impl SymbolVersion {
    fn read(name: &str) -> Option<Self> {
        let (family, numbers) = name.split_once('_')?;
        let (family, library) = FAMILIES.into_iter().find(|row| row.0 == family)?;
        let numbers = numbers.split('.').map(|number| number.parse().ok());
        Some(Self {
            family,
            library,
            numbers: numbers.collect::<Option<_>>()?,
        })
    }

    /// The newest version of this family that the library of `host` defines.
    fn newest_with(&self, checker: &Checker, host: &HostCompiler) -> Option<Self> {
        let flag = format!("-print-file-name={}", self.library);
        let path = checker.machine.ask(&host.linker(), &[&flag])?;
        let defined = Linkage::of_file(Path::new(path.lines().next()?))?.defined_versions;
        let versions = defined.iter().filter_map(|name| Self::read(name.to_str()?));
        versions.filter(|it| it.family == self.family).max()
    }

    fn name(&self) -> String {
        format!("{}_{}", self.family, joined(&self.numbers, "."))
    }
}

pub fn too_old(checker: &Checker, failure: &FailedCompile) -> Option<Finding> {
    let host = &checker.toolchain.host;
    let mut wanted: Vec<_> = failure.errors().filter_map(wanted_version).collect();
    wanted.sort();
    wanted.dedup();
    let (needed, newest) = wanted.into_iter().rev().find_map(|needed| {
        let newest = needed.newest_with(checker, host)?;
        (newest < needed).then_some((needed, newest))
    })?;
    let message = format!(
        "{} needs {}, but the {} of {host} ends at {}",
        needy_file(checker, failure, &needed),
        needed.name(),
        needed.library,
        newest.name()
    );
    let serves = |other: &HostCompiler| {
        needed
            .newest_with(checker, other)
            .is_some_and(|it| it >= needed)
    };
    let again = "build that file again with this host compiler".to_owned();
    let fix = either([checker.use_host(serves), Some(again)]);
    Some(Finding::error(Code::MixedCLibraries, message).fix(fix))
}

/// The version that a line such as ``undefined reference to `sem_init@GLIBC_2.34'`` asks for.
fn wanted_version(line: &str) -> Option<SymbolVersion> {
    let written = line
        .rsplit_once('@')
        .map(|(_, rest)| rest.trim_end_matches('\''));
    let implied = || Some(NEWER_SYMBOLS.iter().find(|row| line.contains(row.0))?.1);
    SymbolVersion::read(written.or_else(implied)?)
}

/// The file that needs `version`: one that records it, else one that the linker names.
fn needy_file(checker: &Checker, failure: &FailedCompile, version: &SymbolVersion) -> String {
    let cwd = &checker.machine.env.cwd;
    let mut paths = Vec::from_iter(linked_files(cwd, failure).into_iter().map(|file| file.path));
    paths.retain(|path| failure.names_file(path));
    let records_it = |path: &&PathBuf| {
        let linkage = Linkage::of_file(&cwd.join(path)).unwrap_or_default();
        linkage
            .needed_versions
            .contains(OsStr::new(&version.name()))
    };
    let path = paths.iter().find(records_it).or(paths.first());
    path.map_or("an input".to_owned(), |path| path.display().to_string())
}
