//! `/etc/ld.so.cache`, the list of libraries that `ldconfig` writes for the loader.

use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use crate::system::files;
use crate::toolchain::search_root::SearchRoot;

/// The start of the table that loaders read. Before glibc 2.32, an older table precedes it.
const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const HEADER_SIZE: usize = 48;
/// An entry is its flags, the offsets of its name and path, an unused word, and the features of the
/// processor that it needs.
const ENTRY_SIZE: usize = 24;
/// How much of the file is read. A desktop's cache has about 100 KiB.
const MAX_BYTES: u64 = 16 << 20;
/// How far the end of a name is looked for. No path is longer, and entries may share one text.
const MAX_NAME: usize = 4096;

/// The cache's bytes from its table's header on, which is where its offsets count from.
pub struct LoaderCache(Vec<u8>);

impl LoaderCache {
    pub fn read(root: &SearchRoot) -> Option<Self> {
        let file = files::open(&root.file(&root.system("etc/ld.so.cache"))?)?;
        let mut bytes = Vec::new();
        file.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
        Some(Self(bytes.split_off(bytes.find(MAGIC)?)))
    }

    /// The paths of the libraries called `name` that have `flags`, best first. Those that need
    /// special features of the processor are left out: NVIDIA ships none.
    pub fn paths(&self, name: &OsStr, flags: u32) -> impl Iterator<Item = &Path> {
        let count = word(&self.0, MAGIC.len()).unwrap_or(0) as usize;
        let (entries, _) =
            (self.0.get(HEADER_SIZE..).unwrap_or_default()).as_chunks::<ENTRY_SIZE>();
        entries.iter().take(count).filter_map(move |entry| {
            let fits = word(entry, 0)? == flags && entry[16..] == [0; 8];
            (fits && self.text(word(entry, 4)?)? == name)
                .then(|| self.text(word(entry, 8)?).map(Path::new))?
        })
    }

    fn text(&self, offset: u32) -> Option<&OsStr> {
        let rest = self.0.get(offset as usize..)?;
        let rest = rest.get(..MAX_NAME).unwrap_or(rest);
        Some(OsStr::from_bytes(&rest[..rest.find_byte(0)?]))
    }
}

fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

#[test]
fn a_cache_that_is_cut_short_anywhere_yields_only_whole_paths() {
    let strings = (HEADER_SIZE + ENTRY_SIZE) as u32;
    let mut bytes = [MAGIC, &1u32.to_le_bytes(), &[0; 24]].concat();
    bytes.extend(
        [7, strings + 3, strings, 0, 0, 0]
            .map(u32::to_le_bytes)
            .concat(),
    );
    bytes.extend(b"/a/libk.so\0");
    for length in 0..=bytes.len() {
        let cache = LoaderCache(bytes[..length].to_vec());
        let paths: Vec<&Path> = cache.paths("libk.so".as_ref(), 7).collect();
        let whole = (length == bytes.len()).then_some(Path::new("/a/libk.so"));
        assert_eq!(paths, whole.as_slice());
    }
}

#[test]
fn a_text_that_is_longer_than_any_path_is_none() {
    let cache = LoaderCache([&[b'a'; MAX_NAME][..], &[0]].concat());
    assert_eq!(cache.text(0), None);
    assert!(cache.text(1).is_some());
}
