//! From a path, through directories, wheels and archives, to the files that hold device code.

use std::collections::{HashMap, HashSet};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::archive;
use super::errors::{REBUILD_FIX, cannot_open, foreign};
use super::file::read_binary;
use super::found::{Detail, FoundBinaries, FoundFile};
use super::limits::{self, UnpackBudget};
use super::region::Region;
use super::selection::Selection;
use super::sniff::Provenance;
use super::state::ReadState;
use super::wheel::Wheel;
use crate::binary::{Binary, BinaryKind, HostSide, Location};
use crate::config::Environment;
use crate::error::{Error, Result};
use crate::text::some_of;

/// How much device code [`Detail::Images`] opens in all.
const SUMMARY_BYTES: u64 = 32 << 20;

/// Reads the files under a list of paths, and collects those with device code.
pub struct BinaryReader<'a> {
    env: &'a Environment,
    /// Told of each file before it is read.
    progress: &'a dyn Fn(&Location),
    state: ReadState,
    selection: Selection,
    /// The named path that is being read.
    root: PathBuf,
    /// The size and the packed size of the wheel's member that is being read.
    packing: Option<(u64, u64)>,
    /// How many bytes of device code may still be opened. `None` where all images are.
    summary_bytes_left: Option<u64>,
    /// Whether each file read had device code, by device and inode: one with several names counts once.
    seen: HashMap<(u64, u64), bool>,
    /// The files that no reader knows, by device and inode.
    foreign: HashSet<(u64, u64)>,
    /// How often device code was met, also under a second name.
    code_count: usize,
    found: FoundBinaries,
}

impl<'a> BinaryReader<'a> {
    pub fn new(env: &'a Environment, detail: Detail, progress: &'a dyn Fn(&Location)) -> Self {
        Self {
            env,
            progress,
            state: ReadState {
                find_stubs: detail == Detail::Stubs,
                ..ReadState::default()
            },
            selection: Selection::default(),
            root: PathBuf::new(),
            packing: None,
            summary_bytes_left: (detail == Detail::Images).then_some(SUMMARY_BYTES),
            seen: HashMap::new(),
            foreign: HashSet::new(),
            code_count: 0,
            found: FoundBinaries::default(),
        }
    }

    /// Reads only the members that `selection` picks.
    pub fn only(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    pub fn read(mut self, paths: &[impl AsRef<Path>]) -> Result<FoundBinaries> {
        for path in paths.iter().map(AsRef::as_ref) {
            let before = self.code_count;
            path.clone_into(&mut self.root);
            let kind = if path.is_dir() {
                self.directory(path)?;
                Some(BinaryKind::Directory)
            } else {
                let kind = self.file(path, &Location::on_disk(path), Provenance::Named);
                kind.map_err(|error| error.within(path.display()))?
            };
            // A named file with no members is read in any case, and may be what a glob meant.
            if !kind.is_some_and(BinaryKind::has_members) {
                self.selection.picks(path.as_os_str());
            }
            if let Some(kind) = kind.filter(|_| self.code_count == before) {
                let location = Location::on_disk(path);
                match self.found.binaries.last_mut() {
                    Some(last) if last.location == location => last.is_listed_for_needs = false,
                    _ => self.found.binaries.push(Binary::empty(location, kind)),
                }
            }
        }
        let names = Vec::from_iter(paths.iter().map(|path| path.as_ref().display()));
        self.selection.check_all_matched(&some_of(&names))?;
        Ok(self.found)
    }

    /// Reads `bytes` as if they were a named file.
    #[cfg(any(test, fuzzing))]
    pub fn read_bytes(mut self, bytes: &[u8]) -> Result<FoundBinaries> {
        self.state.unpacker.budget = UnpackBudget::for_file(bytes.len() as u64);
        self.content(
            &Location::on_disk("input"),
            Region::of_bytes(bytes),
            Provenance::Named,
        )?;
        Ok(self.found)
    }

    /// Reads every file under `root`. Links to files are followed, after the files themselves;
    /// links to directories are not.
    fn directory(&mut self, root: &Path) -> Result<()> {
        let order =
            |entry: &walkdir::DirEntry| (entry.path_is_symlink(), entry.file_name().to_owned());
        for entry in WalkDir::new(root).sort_by_key(order) {
            let entry = entry.map_err(cannot_open)?;
            let path = entry.path();
            let provenance = Provenance::Discovered(entry.file_name().as_bytes());
            let location = Location::on_disk(path);
            if path.is_file() && (self.picks(&location) || provenance.may_be_container()) {
                self.file(path, &location, provenance)
                    .map_err(|error| error.within(path.display()))?;
            }
        }
        Ok(())
    }

    fn picks(&mut self, location: &Location) -> bool {
        let path = location.within(&self.root).unwrap_or_default();
        self.selection.picks(path.as_os_str())
    }

    fn note_file(&mut self, location: &Location, size: u64, binary: Option<usize>) {
        let share = |(whole, packed): (u64, u64)| {
            (u128::from(size) * u128::from(packed) / u128::from(whole.max(1))) as u64
        };
        self.found.files.push(FoundFile {
            location: location.clone(),
            size,
            packed_size: self.packing.map(share),
            binary,
        });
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
        if kind.is_some() {
            self.seen.insert(identity, self.code_count > before);
        } else {
            self.seen.remove(&identity);
            // One that no reader knows is tried again under each name, but takes its room once.
            if !self.foreign.insert(identity) {
                self.found.files.pop();
            }
        }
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
                self.note_file(location, region.len(), None);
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
            if !self.picks(&inner) && !provenance.may_be_container() {
                return Ok(());
            }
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
        let outer = self.packing;
        for (index, name) in wheel.names().iter().enumerate() {
            let inner = location.member(name);
            if name.ends_with('/') || !self.picks(&inner) {
                continue;
            }
            let within = |error: Error| error.within(name);
            let (size, packed_size) = wheel.sizes(index).map_err(within)?;
            self.packing = Some((size, packed_size));
            let extracted = wheel.extract(index, &mut self.state.unpacker.budget, &directory);
            if let Some(member) = extracted.map_err(within)? {
                let region = Region::of_file(&member.file, member.size);
                self.known(&inner, member.kind, region).map_err(within)?;
                continue;
            }
            self.note_file(&inner, size, None);
            if size == 0 && Provenance::Discovered(name.as_bytes()).must_hold_code() {
                self.found.empty.push(inner);
            }
        }
        self.packing = outer;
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
        let (kind, index) = (binary.kind, self.found.binaries.len());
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
        let is_listed = self.found.binaries.len() > index;
        self.note_file(location, region.len(), is_listed.then_some(index));
        Ok(kind)
    }
}
