//! The scratch files of one compile. After a hit a file is only a digest. It is unpacked when a step
//! that really runs needs it, so a full hit unpacks nothing but the result.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Cursor, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::outline::Outline;
use crate::inputs::{Relocation, replace_dirs};
use crate::plan::{File, FileType, Order, Step, StepId, escape_for_make, rename_in_markers};
use crate::remote::BlobId;
use crate::store::{Digest, Lost};
use crate::system::lock;

/// What stands for the scratch directory in a stored stub, which holds its own path. No source text holds a NUL.
const SCRATCH_MARK: &[u8] = b"\0scratch\0";

/// What is known of a file's content.
#[derive(Clone, Serialize, Deserialize)]
pub struct Content {
    /// The digest under which it is stored. After a relocation, the file itself differs from that.
    pub digest: Digest,
    /// For a text that names files, what keys hold in place of the digest.
    pub outline: Option<Outline>,
}

/// The outputs of a step that was a hit. They come to the disk together, before any is read.
pub struct PackedOutputs {
    pub id: StepId,
    pub step: Arc<Step>,
    digests: Vec<Digest>,
    /// Where the shared cache has each of them. Empty for a result that was made here.
    pub(super) blobs: Vec<BlobId>,
    relocation: Option<Relocation>,
    /// Set once the files are there, or cannot be had.
    pub arrival: OnceLock<()>,
}

impl PackedOutputs {
    pub(super) fn digests(&self) -> &[Digest] {
        &self.digests
    }
}

/// What writes out the content that has a digest.
pub type ReadContent<'r> = &'r dyn Fn(Digest, &mut dyn Write) -> Result<(), Lost>;

/// A scratch file whose digest is known.
struct KnownFile {
    content: Arc<Content>,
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

    pub fn content(&self, file: &File) -> Option<Arc<Content>> {
        if let Some(known) = lock(&self.known).get(file) {
            return Some(known.content.clone());
        }
        let outline = Outline::exists_for(file.file_type)
            .then(|| Outline::of(file.file_type, self.open(file)?));
        let content = Arc::new(Content {
            digest: Digest::of_reader(self.open(file).ok()?).ok()?,
            outline: outline.transpose().ok()?,
        });
        let known = KnownFile {
            content: content.clone(),
            packed: None,
        };
        lock(&self.known).insert(file.clone(), known);
        Some(content)
    }

    /// Notes that the store holds a step's outputs.
    pub fn note_packed(
        &self,
        id: StepId,
        step: &Arc<Step>,
        contents: Vec<Content>,
        blobs: Vec<BlobId>,
        relocation: Option<Relocation>,
    ) {
        let packed = Arc::new(PackedOutputs {
            id,
            step: step.clone(),
            digests: contents.iter().map(|content| content.digest).collect(),
            blobs,
            relocation,
            arrival: OnceLock::new(),
        });
        for (file, mut content) in step.outputs.iter().zip(contents) {
            if let Some((outline, relocation)) =
                content.outline.as_mut().zip(packed.relocation.as_ref())
            {
                let renamed = |name| relocation.name(name).unwrap_or_else(|| name.to_vec());
                outline.names = outline.names.iter().map(renamed).collect();
            }
            let (content, packed) = (Arc::new(content), Some(packed.clone()));
            lock(&self.known).insert(file.clone(), KnownFile { content, packed });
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
    pub fn unpack(&self, packed: &PackedOutputs, read: ReadContent) -> Result<(), Lost> {
        let files = &packed.step.outputs;
        let unpacked = (files.iter().zip(&packed.digests)).try_for_each(|(file, &digest)| {
            self.unpack_file(file, digest, read)?;
            let relocated = packed.relocation.as_ref().map(|it| self.relocate(file, it));
            relocated.unwrap_or(Ok(())).map_err(|_| Lost::Absent)
        });
        unpacked.inspect_err(|_| {
            files
                .iter()
                .for_each(|file| drop(fs::remove_file(file.path(self.dir))))
        })
    }

    /// Gives the files that an unpacked text names their new names.
    fn relocate(&self, file: &File, relocation: &Relocation) -> io::Result<()> {
        let path = file.path(self.dir);
        if file.file_type == FileType::MakeRule {
            let escaped = |dir: &Path| escape_for_make(dir.as_os_str());
            let dirs = relocation.renamed_dirs();
            let dirs = Vec::from_iter(dirs.map(|(old, new)| (escaped(old), escaped(new))));
            let pairs = dirs
                .iter()
                .map(|(old, new)| (old.as_bytes(), new.as_bytes()));
            fs::write(
                &path,
                replace_dirs(&fs::read(&path)?, &Vec::from_iter(pairs)),
            )
        } else if Outline::exists_for(file.file_type) {
            let text = fs::File::open(&path)?;
            fs::remove_file(&path)?;
            rename_in_markers(text, fs::File::create(&path)?, |name| relocation.name(name))
        } else {
            Ok(())
        }
    }

    fn unpack_file(&self, file: &File, digest: Digest, read: ReadContent) -> Result<(), Lost> {
        let (path, no_room) = (file.path(self.dir), |_| Lost::Absent);
        if file.file_type == FileType::Stub {
            let mut text = Vec::new();
            read(digest, &mut text)?;
            return fs::write(
                path,
                text.replace(SCRATCH_MARK, self.dir.as_os_str().as_bytes()),
            )
            .map_err(no_room);
        }
        read(digest, &mut fs::File::create(path).map_err(no_room)?)
    }
}
