//! The scratch files of one run. After a hit a file is only a digest; it is unpacked when a step
//! that really runs needs it, so a full hit unpacks nothing but the result.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use bstr::ByteSlice;

use super::digest::Digest;
use super::store::Store;
use super::subject::scratch_names;
use super::verdict::Miss;
use crate::plan::{Step, StepKind};
use crate::system::lock;

/// Stands for the scratch directory in what is stored. No source text holds a NUL.
const PLACEHOLDER: &[u8] = b"\0scratch\0";

/// cicc writes the stub's own path into it.
fn names_the_directory(name: &OsStr) -> bool {
    name.as_bytes().ends_with(b".stub.c")
}

/// The outputs of a step that was a hit. They come to the disk together, before any is read.
pub struct Packed<'a> {
    pub step: &'a Step,
    digests: Vec<Digest>,
    /// Set once the files are there, or cannot be had.
    pub arrival: OnceLock<()>,
}

#[derive(Clone)]
struct Known<'a> {
    digest: Digest,
    packed: Option<Arc<Packed<'a>>>,
}

pub struct Intermediates<'a> {
    dir: &'a Path,
    known: Mutex<HashMap<OsString, Known<'a>>>,
}

impl<'a> Intermediates<'a> {
    pub fn new(dir: &'a Path) -> Self {
        Self {
            dir,
            known: Mutex::default(),
        }
    }

    pub fn dir(&self) -> &'a Path {
        self.dir
    }

    pub fn path(&self, name: &OsStr) -> PathBuf {
        self.dir.join(name)
    }

    /// A file on the disk, in the form in which it is hashed and stored.
    pub fn open(&self, name: &OsStr) -> io::Result<Box<dyn Read + Send>> {
        if names_the_directory(name) {
            let text =
                fs::read(self.path(name))?.replace(self.dir.as_os_str().as_bytes(), PLACEHOLDER);
            return Ok(Box::new(Cursor::new(text)));
        }
        Ok(Box::new(File::open(self.path(name))?))
    }

    pub fn digest(&self, name: &OsStr) -> Option<Digest> {
        if let Some(known) = lock(&self.known).get(name) {
            return Some(known.digest);
        }
        let digest = Digest::of_reader(self.open(name).ok()?).ok()?;
        lock(&self.known).insert(
            name.to_owned(),
            Known {
                digest,
                packed: None,
            },
        );
        Some(digest)
    }

    /// Notes that the store holds a step's outputs.
    pub fn promise(&self, step: &'a Step, digests: Vec<Digest>) {
        let packed = Arc::new(Packed {
            step,
            digests,
            arrival: OnceLock::new(),
        });
        let outputs = scratch_names(&step.outputs).zip(&packed.digests);
        let known = outputs.map(|(name, &digest)| {
            (
                name.to_owned(),
                Known {
                    digest,
                    packed: Some(Arc::clone(&packed)),
                },
            )
        });
        lock(&self.known).extend(known);
    }

    /// Notes that a step has written its outputs anew.
    pub fn forget(&self, step: &Step) {
        let mut known = lock(&self.known);
        scratch_names(&step.outputs).for_each(|name| drop(known.remove(name)));
        // An unknown tool may have changed any file.
        known.retain(|_, _| step.kind != StepKind::Unknown);
    }

    /// The hits whose files a step may read. An unknown tool may read any.
    pub fn packed_inputs(&self, step: &Step) -> Vec<Arc<Packed<'a>>> {
        let known = lock(&self.known);
        let packed = |known: &Known<'a>| known.packed.clone();
        if step.kind == StepKind::Unknown {
            return known.values().filter_map(packed).collect();
        }
        scratch_names(&step.inputs)
            .filter_map(|name| known.get(name))
            .filter_map(packed)
            .collect()
    }

    /// Writes new files, so they have a fresh mtime and the caller's umask. After a failure, none is left.
    pub fn unpack(&self, packed: &Packed, store: &Store) -> Result<(), Miss> {
        let names = || scratch_names(&packed.step.outputs);
        let unpacked = names()
            .zip(&packed.digests)
            .try_for_each(|(name, &digest)| self.unpack_file(name, digest, store));
        unpacked.inspect_err(|_| names().for_each(|name| drop(fs::remove_file(self.path(name)))))
    }

    fn unpack_file(&self, name: &OsStr, digest: Digest, store: &Store) -> Result<(), Miss> {
        let no_room = |_| Miss::Evicted;
        if names_the_directory(name) {
            let mut text = Vec::new();
            store.get_content(digest, &mut text)?;
            return fs::write(
                self.path(name),
                text.replace(PLACEHOLDER, self.dir.as_os_str().as_bytes()),
            )
            .map_err(no_room);
        }
        store.get_content(digest, File::create(self.path(name)).map_err(no_room)?)
    }
}
