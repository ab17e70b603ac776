//! From a path, through directories, wheels and archives, to the files that hold device code.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use walkdir::WalkDir;

use super::limits::{self, Allowance};
use super::region::Region;
use super::sniff::Arrival;
use super::wheel::Wheel;
use super::{REBUILD, Scan, archive, read_binary};
use crate::binary::{Binary, FileKind, HostSide, Place};
use crate::config::Environment;
use crate::error::{Error, Result};

/// How much device code [`Detail::Glance`] opens in all.
const GLANCE: u64 = 32 << 20;

/// Listing images takes only their headers; finding kernels takes unpacking each image.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Every image, and the kernels of files with little device code.
    Glance,
    Kernels,
}

#[derive(Default)]
pub struct Found {
    /// Each file with device code, and each named one that has none.
    pub binaries: Vec<Binary>,
    /// Files among others that have a binary's name, and no bytes.
    pub empty: Vec<Place>,
}

pub struct Reader<'a> {
    env: &'a Environment,
    /// Told of each file before it is read.
    progress: &'a dyn Fn(&Place),
    scan: Scan,
    /// Bytes of device code that a glance may still open.
    glance: Option<u64>,
    /// Whether each file read had device code, by device and inode: one with several names counts once.
    seen: HashMap<(u64, u64), bool>,
    /// How often device code was met, also under a second name.
    sightings: usize,
    found: Found,
}

impl<'a> Reader<'a> {
    pub fn new(env: &'a Environment, detail: Detail, progress: &'a dyn Fn(&Place)) -> Self {
        Self {
            env,
            progress,
            scan: Scan::default(),
            glance: (detail == Detail::Glance).then_some(GLANCE),
            seen: HashMap::new(),
            sightings: 0,
            found: Found::default(),
        }
    }

    pub fn read(mut self, paths: &[impl AsRef<Path>]) -> Result<Found> {
        for path in paths.iter().map(AsRef::as_ref) {
            let before = self.sightings;
            let kind = if path.is_dir() {
                self.directory(path)?;
                Some(FileKind::Directory)
            } else {
                let kind = self.file(path, &Place::on_disk(path), Arrival::Named);
                kind.map_err(|error| error.within(path.display()))?
            };
            if let Some(kind) = kind.filter(|_| self.sightings == before) {
                self.found
                    .binaries
                    .push(Binary::empty(Place::on_disk(path), kind));
            }
        }
        Ok(self.found)
    }

    /// Reads `bytes` as if they were a named file.
    #[cfg(any(test, fuzzing))]
    pub fn read_bytes(mut self, bytes: &[u8]) -> Result<Vec<Binary>> {
        self.scan.unpacker.allowance = Allowance::for_file(bytes.len() as u64);
        self.content(
            &Place::on_disk("input"),
            Region::of_bytes(bytes),
            Arrival::Named,
        )?;
        Ok(self.found.binaries)
    }

    /// Links to files are followed, after the files themselves; links to directories are not.
    fn directory(&mut self, root: &Path) -> Result<()> {
        let order =
            |entry: &walkdir::DirEntry| (entry.path_is_symlink(), entry.file_name().to_owned());
        for entry in WalkDir::new(root).sort_by_key(order) {
            let entry = entry.map_err(cannot_open)?;
            let path = entry.path();
            if path.is_file() {
                let arrival = Arrival::Met(entry.file_name().as_bytes());
                self.file(path, &Place::on_disk(path), arrival)
                    .map_err(|error| error.within(path.display()))?;
            }
        }
        Ok(())
    }

    /// Returns the file's kind, unless it is foreign or was read before.
    fn file(&mut self, path: &Path, place: &Place, arrival: Arrival) -> Result<Option<FileKind>> {
        // Asked before it is opened, because opening a pipe blocks.
        let metadata = std::fs::metadata(path).map_err(cannot_open)?;
        if !metadata.is_file() {
            return Err(Error::new("not a regular file").fix("save it as a file, and inspect that"));
        }
        let identity = (metadata.dev(), metadata.ino());
        if let Some(&had_code) = self.seen.get(&identity) {
            self.sightings += usize::from(had_code);
            return Ok(None);
        }
        // Noted before it is read, because a thin archive can name itself.
        self.seen.insert(identity, false);
        let (file, before) = (
            std::fs::File::open(path).map_err(cannot_open)?,
            self.sightings,
        );
        self.scan.unpacker.allowance = Allowance::for_file(metadata.len());
        let kind = self.content(place, Region::of_file(&file, metadata.len()), arrival)?;
        match kind {
            Some(_) => self.seen.insert(identity, self.sightings > before),
            // A file that a directory passed over must still be refused when it is named.
            None => self.seen.remove(&identity),
        };
        Ok(kind)
    }

    fn content(
        &mut self,
        place: &Place,
        region: Region,
        arrival: Arrival,
    ) -> Result<Option<FileKind>> {
        let head = region.head(arrival.head_size()).bytes()?;
        match (arrival.kind(&head), arrival) {
            (Some(kind), _) => self.known(place, kind, region).map(Some),
            (None, Arrival::Met(_)) => {
                if head.is_empty() && arrival.must_hold_code() {
                    self.found.empty.push(place.clone());
                }
                Ok(None)
            }
            (None, Arrival::Named) if head.is_empty() => {
                Err(Error::new("the file is empty").fix(REBUILD))
            }
            (None, Arrival::Named) => Err(foreign()),
        }
    }

    fn known(&mut self, place: &Place, kind: FileKind, region: Region) -> Result<FileKind> {
        (self.progress)(place);
        match kind {
            FileKind::Archive => self.archive(place, region)?,
            FileKind::Wheel => self.wheel(place, region)?,
            _ => return self.binary(place, kind, region),
        }
        Ok(kind)
    }

    fn archive(&mut self, place: &Place, region: Region) -> Result<()> {
        limits::check_nesting(place.members.len() + 1)?;
        archive::each_member(region, |member| {
            let name = member.name.to_string_lossy();
            let (inner, arrival) = (place.member(&name), Arrival::Met(name.as_bytes()));
            let outcome = match member.data {
                Some(data) => self.content(&inner, data, arrival),
                None if place.members.is_empty() => {
                    let beside = place.file.parent().unwrap_or(Path::new(""));
                    self.file(&beside.join(&member.name), &inner, arrival)
                }
                None => Err(
                    Error::new("the archive is thin, so it does not hold this member")
                        .fix("create the archive without ar's T option"),
                ),
            };
            outcome.map(drop).map_err(|error| error.within(&name))
        })
    }

    fn wheel(&mut self, place: &Place, region: Region) -> Result<()> {
        limits::check_nesting(place.members.len() + 1)?;
        let mut wheel = Wheel::open(region)?;
        let directory = self.env.private_temp_dir()?;
        for (index, name) in wheel.names().iter().enumerate() {
            let within = |error: Error| error.within(name);
            let extracted = wheel.extract(index, &mut self.scan.unpacker.allowance, &directory);
            if let Some(member) = extracted.map_err(within)? {
                let region = Region::of_file(&member.file, member.size);
                self.known(&place.member(name), member.kind, region)
                    .map_err(within)?;
            } else if Arrival::Met(name.as_bytes()).must_hold_code()
                && wheel.is_empty(index).map_err(within)?
            {
                self.found.empty.push(place.member(name));
            }
        }
        Ok(())
    }

    fn binary(&mut self, place: &Place, kind: FileKind, region: Region) -> Result<FileKind> {
        self.scan.open_images = self.glance.is_none();
        let mut binary = read_binary(place, kind, region, &mut self.scan)?;
        let size: u64 = binary.images().map(|image| image.unpacked_size).sum();
        if let Some(left) = self
            .glance
            .and_then(|left| left.checked_sub(size))
            .filter(|_| size > 0)
        {
            self.glance = Some(left);
            self.scan.open_images = true;
            binary = read_binary(place, kind, region, &mut self.scan)?;
        }
        let kind = binary.kind;
        if !binary.fatbins.is_empty()
            || !binary.unreadable.is_empty()
            || binary.host != HostSide::default()
        {
            self.found.binaries.push(binary);
            self.sightings += 1;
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
