//! The scratch files of one compile. After a hit a file is only a digest. It is unpacked when a step
//! that really runs needs it, so a full hit unpacks nothing but the result.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Cursor, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use bstr::ByteSlice;

use crate::plan::{File, FileType, Order, Step, StepId};
use crate::store::{Digest, Lost, Store};
use crate::system::lock;

/// What stands for the scratch directory in a stored stub, which holds its own path. No source text holds a NUL.
const SCRATCH_MARK: &[u8] = b"\0scratch\0";

/// The outputs of a step that was a hit. They come to the disk together, before any is read.
pub struct PackedOutputs {
    pub id: StepId,
    pub step: Arc<Step>,
    digests: Vec<Digest>,
    /// Set once the files are there, or cannot be had.
    pub arrival: OnceLock<()>,
}

/// A scratch file whose digest is known.
struct KnownFile {
    digest: Digest,
    packed: Option<Arc<PackedOutputs>>,
}

/// What is known of the files in a scratch directory.
pub struct Intermediates<'a> {
    dir: &'a Path,
    known: Mutex<HashMap<File, KnownFile>>,
}

impl<'a> Intermediates<'a> {
    pub fn new(dir: &'a Path) -> Self {
        Self {
            dir,
            known: Mutex::default(),
        }
    }

    /// Opens a file on the disk, in the form in which it is hashed and stored.
    pub fn open(&self, file: &File) -> io::Result<Box<dyn Read>> {
        let path = file.path(self.dir);
        if file.file_type == FileType::Stub {
            let text = fs::read(path)?.replace(self.dir.as_os_str().as_bytes(), SCRATCH_MARK);
            return Ok(Box::new(Cursor::new(text)));
        }
        Ok(Box::new(fs::File::open(path)?))
    }

    pub fn digest(&self, file: &File) -> Option<Digest> {
        if let Some(known) = lock(&self.known).get(file) {
            return Some(known.digest);
        }
        let digest = Digest::of_reader(self.open(file).ok()?).ok()?;
        lock(&self.known).insert(
            file.clone(),
            KnownFile {
                digest,
                packed: None,
            },
        );
        Some(digest)
    }

    /// Notes that the store holds a step's outputs.
    pub fn note_packed(&self, id: StepId, step: &Arc<Step>, digests: Vec<Digest>) {
        let packed = Arc::new(PackedOutputs {
            id,
            step: step.clone(),
            digests,
            arrival: OnceLock::new(),
        });
        let mut known = lock(&self.known);
        for (file, &digest) in step.outputs.iter().zip(&packed.digests) {
            let packed = Some(packed.clone());
            known.insert(file.clone(), KnownFile { digest, packed });
        }
    }

    /// Notes that a step has written its outputs anew.
    pub fn forget(&self, step: &Step) {
        let mut known = lock(&self.known);
        match step.policy.order {
            Order::Barrier => known.clear(),
            _ => step
                .outputs
                .iter()
                .for_each(|file| drop(known.remove(file))),
        }
    }

    /// The hits whose files a step may read.
    pub fn packed_inputs(&self, step: &Step) -> Vec<Arc<PackedOutputs>> {
        let known = lock(&self.known);
        let packed = |known: &KnownFile| known.packed.clone();
        match step.policy.order {
            Order::Barrier => known.values().filter_map(packed).collect(),
            _ => step
                .inputs
                .iter()
                .filter_map(|file| packed(known.get(file)?))
                .collect(),
        }
    }

    /// Writes a hit's outputs as new files, with a fresh mtime and the caller's umask. After a failure, none is left.
    pub fn unpack(&self, packed: &PackedOutputs, store: &Store) -> Result<(), Lost> {
        let files = &packed.step.outputs;
        let unpacked = (files.iter().zip(&packed.digests))
            .try_for_each(|(file, &digest)| self.unpack_file(file, digest, store));
        unpacked.inspect_err(|_| {
            files
                .iter()
                .for_each(|file| drop(fs::remove_file(file.path(self.dir))))
        })
    }

    fn unpack_file(&self, file: &File, digest: Digest, store: &Store) -> Result<(), Lost> {
        let (path, no_room) = (file.path(self.dir), |_| Lost::Absent);
        if file.file_type == FileType::Stub {
            let mut text = Vec::new();
            store.get_content(digest, &mut text)?;
            return fs::write(
                path,
                text.replace(SCRATCH_MARK, self.dir.as_os_str().as_bytes()),
            )
            .map_err(no_room);
        }
        store.get_content(digest, fs::File::create(path).map_err(no_room)?)
    }
}
