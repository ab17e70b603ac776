//! From a path, through directories, wheels and archives, to the files that hold device code.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use walkdir::WalkDir;

use super::archive;
use super::errors::REBUILD_FIX;
use super::file::read_binary;
use super::limits::{self, UnpackBudget};
use super::region::Region;
use super::sniff::Provenance;
use super::state::ReadState;
use super::wheel::Wheel;
use crate::binary::{Binary, BinaryKind, HostSide, Location};
use crate::config::Environment;
use crate::error::{Error, Result};

/// How much device code [`Detail::Summary`] opens in all.
const SUMMARY_BYTES: u64 = 32 << 20;

/// How deeply files are read. Listing images takes only their headers; finding kernels takes
/// unpacking each image.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Every image, and the kernels of files with little device code.
    Summary,
    Kernels,
}

/// What the paths of one `inspect` call turned out to hold.
#[derive(Default)]
pub struct FoundBinaries {
    /// Each file that has device code or needs a CUDA library, and each named one.
    pub binaries: Vec<Binary>,
    /// Files among others that have a binary's name, and no bytes.
    pub empty: Vec<Location>,
}

/// Reads the files under a list of paths, and collects those with device code.
pub struct BinaryReader<'a> {
    env: &'a Environment,
    /// Told of each file before it is read.
    progress: &'a dyn Fn(&Location),
    state: ReadState,
    /// How many bytes of device code may still be opened. `None` where all images are.
    summary_bytes_left: Option<u64>,
    /// Whether each file read had device code, by device and inode: one with several names counts once.
    seen: HashMap<(u64, u64), bool>,
    /// How often device code was met, also under a second name.
    code_count: usize,
    found: FoundBinaries,
}

impl<'a> BinaryReader<'a> {
    pub fn new(env: &'a Environment, detail: Detail, progress: &'a dyn Fn(&Location)) -> Self {
        Self {
            env,
            progress,
            state: ReadState::default(),
            summary_bytes_left: (detail == Detail::Summary).then_some(SUMMARY_BYTES),
            seen: HashMap::new(),
            code_count: 0,
            found: FoundBinaries::default(),
        }
    }

    pub fn read(mut self, paths: &[impl AsRef<Path>]) -> Result<FoundBinaries> {
        for path in paths.iter().map(AsRef::as_ref) {
            let before = self.code_count;
            let kind = if path.is_dir() {
                self.directory(path)?;
                Some(BinaryKind::Directory)
            } else {
                let kind = self.file(path, &Location::on_disk(path), Provenance::Named);
                kind.map_err(|error| error.within(path.display()))?
            };
            if let Some(kind) = kind.filter(|_| self.code_count == before) {
                let location = Location::on_disk(path);
                match self.found.binaries.last_mut() {
                    Some(last) if last.location == location => last.is_listed_for_needs = false,
                    _ => self.found.binaries.push(Binary::empty(location, kind)),
                }
            }
        }
        Ok(self.found)
    }

    /// Reads `bytes` as if they were a named file.
    #[cfg(any(test, fuzzing))]
    pub fn read_bytes(mut self, bytes: &[u8]) -> Result<Vec<Binary>> {
        self.state.unpacker.budget = UnpackBudget::for_file(bytes.len() as u64);
        self.content(
            &Location::on_disk("input"),
            Region::of_bytes(bytes),
            Provenance::Named,
        )?;
        Ok(self.found.binaries)
    }

    /// Reads every file under `root`. Links to files are followed, after the files themselves;
    /// links to directories are not.
    fn directory(&mut self, root: &Path) -> Result<()> {
        let order =
            |entry: &walkdir::DirEntry| (entry.path_is_symlink(), entry.file_name().to_owned());
        for entry in WalkDir::new(root).sort_by_key(order) {
            let entry = entry.map_err(cannot_open)?;
            let path = entry.path();
            if path.is_file() {
                let provenance = Provenance::Discovered(entry.file_name().as_bytes());
                self.file(path, &Location::on_disk(path), provenance)
                    .map_err(|error| error.within(path.display()))?;
            }
        }
        Ok(())
    }

    /// Reads one file on disk. Returns its kind, unless no reader knows it or it was read before.
    fn file(
        &mut self,
        path: &Path,
        location: &Location,
        provenance: Provenance,
    ) -> Result<Option<BinaryKind>> {
        // Asked before it is opened, because opening a pipe blocks.
        let metadata = std::fs::metadata(path).map_err(cannot_open)?;
        if !metadata.is_file() {
            return Err(Error::new("not a regular file").fix("save it as a file, and inspect that"));
        }
        let identity = (metadata.dev(), metadata.ino());
        if let Some(&had_code) = self.seen.get(&identity) {
            self.code_count += usize::from(had_code);
            return Ok(None);
        }
        // Noted before it is read, because a thin archive can name itself.
        self.seen.insert(identity, false);
        let (file, before) = (
            std::fs::File::open(path).map_err(cannot_open)?,
            self.code_count,
        );
        self.state.unpacker.budget = UnpackBudget::for_file(metadata.len());
        let kind = self.content(location, Region::of_file(&file, metadata.len()), provenance)?;
        match kind {
            Some(_) => self.seen.insert(identity, self.code_count > before),
            // A file that a directory passed over must still be refused when it is named.
            None => self.seen.remove(&identity),
        };
        Ok(kind)
    }

    fn content(
        &mut self,
        location: &Location,
        region: Region,
        provenance: Provenance,
    ) -> Result<Option<BinaryKind>> {
        let head = region.head(provenance.head_size()).bytes()?;
        match (provenance.kind(&head), provenance) {
            (Some(kind), _) => self.known(location, kind, region).map(Some),
            (None, Provenance::Discovered(_)) => {
                if head.is_empty() && provenance.must_hold_code() {
                    self.found.empty.push(location.clone());
                }
                Ok(None)
            }
            (None, Provenance::Named) if head.is_empty() => {
                Err(Error::new("the file is empty").fix(REBUILD_FIX))
            }
            (None, Provenance::Named) => Err(foreign()),
        }
    }

    fn known(
        &mut self,
        location: &Location,
        kind: BinaryKind,
        region: Region,
    ) -> Result<BinaryKind> {
        (self.progress)(location);
        match kind {
            BinaryKind::Archive => self.archive(location, region)?,
            BinaryKind::Wheel => self.wheel(location, region)?,
            _ => return self.binary(location, kind, region),
        }
        Ok(kind)
    }

    fn archive(&mut self, location: &Location, region: Region) -> Result<()> {
        limits::check_nesting(location.members.len() + 1)?;
        archive::each_member(region, |member| {
            let name = member.name.to_string_lossy();
            let (inner, provenance) = (
                location.member(&name),
                Provenance::Discovered(name.as_bytes()),
            );
            let outcome = match member.data {
                Some(data) => self.content(&inner, data, provenance),
                None if location.members.is_empty() => {
                    let beside = location.file.parent().unwrap_or(Path::new(""));
                    self.file(&beside.join(&member.name), &inner, provenance)
                }
                None => Err(
                    Error::new("the archive is thin, so it does not hold this member")
                        .fix("create the archive without ar's T option"),
                ),
            };
            outcome.map(drop).map_err(|error| error.within(&name))
        })
    }

    fn wheel(&mut self, location: &Location, region: Region) -> Result<()> {
        limits::check_nesting(location.members.len() + 1)?;
        let mut wheel = Wheel::open(region)?;
        let directory = self.env.private_temp_dir()?;
        for (index, name) in wheel.names().iter().enumerate() {
            let within = |error: Error| error.within(name);
            let extracted = wheel.extract(index, &mut self.state.unpacker.budget, &directory);
            if let Some(member) = extracted.map_err(within)? {
                let region = Region::of_file(&member.file, member.size);
                self.known(&location.member(name), member.kind, region)
                    .map_err(within)?;
            } else if Provenance::Discovered(name.as_bytes()).must_hold_code()
                && wheel.is_empty(index).map_err(within)?
            {
                self.found.empty.push(location.member(name));
            }
        }
        Ok(())
    }

    fn binary(
        &mut self,
        location: &Location,
        kind: BinaryKind,
        region: Region,
    ) -> Result<BinaryKind> {
        self.state.open_images = self.summary_bytes_left.is_none();
        let mut binary = read_binary(location, kind, region, &mut self.state)?;
        let size: u64 = binary.images().map(|image| image.unpacked_size).sum();
        if let Some(left) = self
            .summary_bytes_left
            .and_then(|left| left.checked_sub(size))
            .filter(|_| size > 0)
        {
            self.summary_bytes_left = Some(left);
            self.state.open_images = true;
            binary = read_binary(location, kind, region, &mut self.state)?;
        }
        let kind = binary.kind;
        if !binary.fatbins.is_empty()
            || !binary.unreadable.is_empty()
            || binary.host != HostSide::default()
        {
            self.found.binaries.push(binary);
            self.code_count += 1;
        } else if !binary.needs.is_empty() {
            binary.is_listed_for_needs = true;
            self.found.binaries.push(binary);
        }
        Ok(kind)
    }
}

fn foreign() -> Error {
    Error::new("not a kind of file that inspect reads").fix(
        "name a 64-bit ELF object, program or shared library with its section table, \
         an archive, a cubin, a fatbin, PTX, a HIP bundle, a wheel or a directory",
    )
}

fn cannot_open(error: impl std::fmt::Display) -> Error {
    Error::new(error).fix("check that it exists, and that you may read it")
}
