//! The rule about `LD_LIBRARY_PATH`, which the loader searches before a wheel's own directories.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSymbol};
use walkdir::WalkDir;

use super::{Code, Finding};
use crate::text::shell::pasteable;
use crate::toolchain::Machine;

/// A finding for each directory that holds a lesser copy of a library in NVIDIA's wheels.
pub fn findings(machine: &Machine) -> Vec<Finding> {
    let list = machine.env.var("LD_LIBRARY_PATH");
    let dirs: Vec<PathBuf> = list.into_iter().flat_map(std::env::split_paths).collect();
    let sites = machine
        .environments()
        .into_iter()
        .filter(|_| !dirs.is_empty());
    let libraries = sites
        .flat_map(|(site, _)| {
            WalkDir::new(site.join("nvidia"))
                .max_depth(3)
                .sort_by_file_name()
        })
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().contains(".so."));
    let mut reported = BTreeSet::new();
    let mut findings = Vec::new();
    for library in libraries {
        let copy_in = |dir: &PathBuf| machine.env.cwd.join(dir).join(library.file_name());
        if let Some(dir) = dirs.iter().find(|dir| copy_in(dir).is_file())
            && !reported.contains(dir)
            && let Some(symbol) = missing_symbol(library.path(), &copy_in(dir))
        {
            reported.insert(dir);
            let message = format!(
                "LD_LIBRARY_PATH makes the loader take {} in place of {}, and that one lacks {symbol}",
                copy_in(dir).display(),
                library.path().display()
            );
            let rest = std::env::join_paths(dirs.iter().filter(|other| *other != dir));
            let fix = match rest.unwrap_or_default() {
                rest if rest.is_empty() => "unset LD_LIBRARY_PATH".to_owned(),
                rest => format!("export LD_LIBRARY_PATH={}", pasteable(rest)),
            };
            findings.push(Finding::warning(Code::HiddenLibrary, message).fix(fix));
        }
    }
    findings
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
