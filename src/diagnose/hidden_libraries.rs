//! The rules about libraries that the loader takes in place of the right ones.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSymbol};
use walkdir::WalkDir;

use super::{Checker, Code, Finding, Severity, hidden_driver, loader_cure};
use crate::text::either;
use crate::toolchain::{FoundLibrary, Loader, Machine};

/// The findings about the driver's library, and about those of the wheels in the active Python
/// environment.
pub fn findings(machine: &Machine) -> Vec<Finding> {
    let mut findings = Vec::from_iter(hidden_driver::finding(machine, &machine.driver()));
    let loader = machine.loader();
    // A wheel names its own directories, which only the loader's variables precede.
    if loader.preload.is_empty() && loader.library_path.is_empty() {
        return findings;
    }
    let mut reported = BTreeSet::new();
    for library in libraries_of_wheels(machine) {
        let name = library.file_name().unwrap_or_default();
        let taken = loader.find(name).filter(|it| it.route.precedes_run_path());
        if let Some(dir) = taken.and_then(|it| Some(it.path.parent()?.to_owned()))
            && !reported.contains(&dir)
            && let Some(finding) = hidden(&loader, name, &library)
        {
            reported.insert(dir);
            findings.push(finding);
        }
    }
    findings
}

impl Checker<'_> {
    /// The finding, if a program that is linked to the toolkit's shared runtime gets a lesser one.
    pub(super) fn hidden_runtime(&self) -> Option<Finding> {
        let own = self.toolkit().shared_runtime()?;
        let is_own = |other: PathBuf| other.canonicalize().ok() == own.canonicalize().ok();
        let loader = self.machine.loader();
        let finding = hidden(&loader, own.file_name()?, &own)?;
        let is_told_of_a_wheel =
            finding.severity == Severity::Warning && libraries_of_wheels(self.machine).any(is_own);
        (!is_told_of_a_wheel).then_some(finding)
    }
}

fn libraries_of_wheels(machine: &Machine) -> impl Iterator<Item = PathBuf> {
    let sites = machine.environments().into_iter();
    let walk = |site: PathBuf| WalkDir::new(site.join("nvidia")).max_depth(3);
    sites
        .flat_map(move |(site, _)| walk(site).sort_by_file_name())
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().contains(".so."))
        .map(walkdir::DirEntry::into_path)
}

/// The finding, if the loader answers `soname` with a copy that lacks a symbol of `wanted`. Where
/// only the system's directories hold that copy it is a note: most builds give programs a run path.
fn hidden(loader: &Loader, soname: &OsStr, wanted: &Path) -> Option<Finding> {
    let copies = loader.copies(soname);
    let taken = copies.first()?;
    let symbol = missing_symbol(wanted, &taken.real_path)?;
    let is_lesser = |it: &&FoundLibrary| missing_symbol(wanted, &it.real_path).is_some();
    let lesser = copies.iter().take_while(is_lesser);
    let hiders: Vec<_> = lesser.filter(|it| it.route.precedes_run_path()).collect();
    let (severity, whom, first) = match hiders.is_empty() {
        true => (
            Severity::Note,
            ", for a program with no run path",
            wanted.parent(),
        ),
        false => (Severity::Warning, "", None),
    };
    let message = format!(
        "the loader takes {taken} in place of {}{whom}, and that one lacks {symbol}",
        wanted.display()
    );
    let fix = either([
        loader_cure::shell_line(loader, &hiders, first),
        hiders.iter().find_map(|it| loader_cure::for_the_system(it)),
    ]);
    Some(Finding::new(severity, Code::HiddenLibrary, message).fix(fix))
}

/// A symbol that `wanted` exports and `found` does not.
fn missing_symbol(wanted: &Path, found: &Path) -> Option<String> {
    let exports = |path: &Path| {
        let file = object::ReadCache::new(std::fs::File::open(path).ok()?);
        let library = object::File::parse(&file).ok()?;
        let defined = library
            .dynamic_symbols()
            .filter(ObjectSymbol::is_definition);
        let names = defined.filter_map(|symbol| Some(symbol.name().ok()?.to_owned()));
        Some(names.collect::<BTreeSet<_>>())
    };
    exports(wanted)?
        .difference(&exports(found)?)
        .next()
        .cloned()
}
