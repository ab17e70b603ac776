//! One side of a comparison: its kernels, and names for their places that outlast a new version.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::binary::{Binary, Kernel, KernelCopy, Location, without_ids};

/// The files of one build, and the paths under which they were found.
#[derive(Debug, Clone, Copy)]
pub struct Build<'a> {
    pub paths: &'a [PathBuf],
    pub binaries: &'a [Binary],
}

/// The kernel of one unit. Other units may have a kernel of the same name.
#[derive(Debug, Clone)]
pub struct UnitKernel<'a> {
    pub location: &'a Location,
    pub copy: KernelCopy<'a>,
    pub source: Option<String>,
    /// Hashes of names for its file, from the most exact to the loosest.
    pub(super) places: [u64; 3],
    /// A hash of the names of all kernels in its fatbin.
    pub(super) neighbours: u64,
}

impl UnitKernel<'_> {
    /// The bytes of its machine code for all targets.
    pub fn size(&self) -> u64 {
        self.copy.code().map(|code| code.size).sum()
    }
}

impl<'a> Build<'a> {
    pub(super) fn kernels(self) -> Vec<UnitKernel<'a>> {
        let mut all = Vec::new();
        for binary in self.binaries {
            let location = &binary.location;
            let loose = self.versionless_path(location);
            let places = [
                hash_of(self.inner_path(location)),
                hash_of(&loose),
                hash_of(loose.file_name()),
            ];
            let neighbours = Vec::from_iter(binary.fatbins.iter().map(|fatbin| {
                let names = fatbin.kernel_symbols().map(|it| hash_of(without_ids(it)));
                names.fold(0, u64::wrapping_add)
            }));
            for kernel in Kernel::all_in(binary) {
                // A linked kernel's source may show only in the input that it came from.
                let mut inputs = kernel.copies.iter().filter(|copy| copy.is_link_input);
                let input = inputs.next().filter(|_| inputs.next().is_none());
                let linked_from =
                    |copy: KernelCopy| input.filter(|_| copy.fatbin.is_link_output)?.source();
                all.extend(kernel.final_copies().map(|&copy| UnitKernel {
                    location,
                    copy,
                    source: copy.source().or_else(|| linked_from(copy)),
                    places,
                    neighbours: neighbours[copy.fatbin_index],
                }));
            }
        }
        all
    }

    /// A member's path within what the user named, or else the name of the file.
    pub(super) fn inner_path(self, location: &Location) -> PathBuf {
        let inner = self.paths.iter().find_map(|root| location.within(root));
        let name = || location.file.file_name().unwrap_or_default().into();
        (inner.filter(|path| path != Path::new(""))).unwrap_or_else(name)
    }

    pub(super) fn versionless_path(self, location: &Location) -> PathBuf {
        let path = self.inner_path(location);
        let names = path.iter().map(|name| name.to_string_lossy());
        names.map(|name| versionless(&name).to_owned()).collect()
    }
}

/// A file's name up to its version, or to the hash that auditwheel gives it: `k` for
/// `k-1.0-py3-none-any.whl`, and `libk` for `libk.so.1.2` and `libk-c3fa2b10.so`.
fn versionless(name: &str) -> &str {
    let name = name.split_once(".so.").map_or(name, |(stem, _)| stem);
    let name = name.strip_suffix(".so").unwrap_or(name);
    let is_hash = |text: &str| text.len() == 8 && text.bytes().all(|it| it.is_ascii_hexdigit());
    let is_version = |text: &str| text.starts_with(|c: char| c.is_ascii_digit()) || is_hash(text);
    let mut dashes = name.match_indices('-').map(|(at, _)| at);
    let version = dashes.find(|at| is_version(&name[at + 1..]));
    &name[..version.unwrap_or(name.len())]
}

pub(super) fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[test]
fn a_version_is_no_part_of_a_files_name() {
    for name in [
        "my-k-1.0rc1-py3-none-any.whl",
        "my-k.so",
        "my-k.so.1.2",
        "my-k-c3fa2b10.so.1",
    ] {
        assert_eq!(versionless(name), "my-k");
    }
    assert_eq!(versionless("k2.sorted.o"), "k2.sorted.o");
}
