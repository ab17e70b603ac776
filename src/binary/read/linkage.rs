//! What an ELF program or shared library asks of the dynamic loader, and what it offers.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::LittleEndian as LE;
use object::elf::{self, Dyn64, Verdaux, Verdef, Vernaux, Verneed};

use super::elf::{Elf, until_nul};
use super::errors::damaged;
use super::region::Region;
use crate::error::Result;

/// The most entries that are read from one list. No linker writes as many, and entries may overlap,
/// so the file's size bounds neither the time nor the memory.
const MAX_ENTRIES: usize = 4096;
/// The length at which a name is cut. No path is longer.
const MAX_NAME: usize = 4096;

/// The names by which a file is tied to shared libraries. All are empty for an object or a static
/// program.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Linkage {
    /// The name by which programs ask for it: `libcudart.so.12`.
    pub soname: Option<OsString>,
    /// The libraries that are loaded with it, in the file's order.
    pub needed: Vec<OsString>,
    /// The symbol versions that it defines: `GLIBC_2.17`.
    pub defined_versions: BTreeSet<OsString>,
    /// The symbol versions that it needs from other libraries.
    pub needed_versions: BTreeSet<OsString>,
}

impl Linkage {
    /// Reads the file at `path`. `None` unless that is readable, 64-bit ELF with a section table.
    pub fn of_file(path: &Path) -> Option<Self> {
        // Asked before it is opened, because opening a pipe blocks.
        let metadata = path.metadata().ok().filter(|it| it.is_file())?;
        let file = std::fs::File::open(path).ok()?;
        Self::read(&Elf::parse(Region::of_file(&file, metadata.len())).ok()?).ok()
    }

    pub(super) fn read(elf: &Elf) -> Result<Self> {
        let mut linkage = Self::default();
        if let Some((table, names)) = elf.table_with_names(elf::SHT_DYNAMIC)? {
            let table = table.head((MAX_ENTRIES * size_of::<Dyn64<LE>>()) as u64);
            table.each_record(|entry: &Dyn64<LE>| {
                let value = || name_at(names, entry.d_val.get(LE));
                match entry.d_tag.get(LE) {
                    elf::DT_SONAME => linkage.soname = Some(value()?),
                    elf::DT_NEEDED => linkage.needed.push(value()?),
                    _ => {}
                }
                Ok(())
            })?;
        }
        if let Some((table, names)) = elf.table_with_names(elf::SHT_GNU_VERDEF)? {
            linkage.defined_versions = defined_versions(table, names)?;
        }
        if let Some((table, names)) = elf.table_with_names(elf::SHT_GNU_VERNEED)? {
            linkage.needed_versions = needed_versions(table, names)?;
        }
        Ok(linkage)
    }
}

const VERSIONS: &str = "the table of symbol versions";

fn defined_versions(table: Region, names: Region) -> Result<BTreeSet<OsString>> {
    let mut versions = BTreeSet::new();
    each_link(table, &mut 0, |rest, _| {
        let entry: Verdef<LE> = rest.record(VERSIONS, 0)?;
        // The base entry only repeats the soname.
        if !entry.vd_flags.get(LE).contains(elf::VER_FLG_BASE) {
            let name: Verdaux<LE> = rest.record(VERSIONS, entry.vd_aux.get(LE).into())?;
            versions.insert(name_at(names, name.vda_name.get(LE).into())?);
        }
        Ok(entry.vd_next.get(LE))
    })?;
    Ok(versions)
}

fn needed_versions(table: Region, names: Region) -> Result<BTreeSet<OsString>> {
    let mut versions = BTreeSet::new();
    each_link(table, &mut 0, |rest, count| {
        let library: Verneed<LE> = rest.record(VERSIONS, 0)?;
        each_link(
            rest.skip(library.vn_aux.get(LE).into()),
            count,
            |rest, _| {
                let version: Vernaux<LE> = rest.record(VERSIONS, 0)?;
                versions.insert(name_at(names, version.vna_name.get(LE).into())?);
                Ok(version.vna_next.get(LE))
            },
        )?;
        Ok(library.vn_next.get(LE))
    })?;
    Ok(versions)
}

/// Visits a chain of records. `read` returns the distance to the next one, or 0 at the last.
/// `count` is the number of records read so far, in this chain and in those that hang from it.
fn each_link(
    mut rest: Region,
    count: &mut usize,
    mut read: impl FnMut(Region, &mut usize) -> Result<u32>,
) -> Result<()> {
    while !rest.is_empty() {
        *count += 1;
        if *count > MAX_ENTRIES {
            return Err(damaged(format!(
                "{VERSIONS} has more than {MAX_ENTRIES} entries"
            )));
        }
        match read(rest, count)? {
            0 => break,
            distance => rest = rest.skip(distance.into()),
        }
    }
    Ok(())
}

fn name_at(names: Region, offset: u64) -> Result<OsString> {
    let bytes = names.skip(offset).head(MAX_NAME as u64).bytes()?;
    Ok(OsStr::from_bytes(until_nul(&bytes)).to_owned())
}
