//! What the readers find in a file.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::ImageKind;
use super::contents::{Definitions, FatbinContents, KernelImage, Makeup};
use crate::cuda::{PtxVersion, Release, Target};

/// The kinds of file that `inspect` reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum BinaryKind {
    Object,
    Program,
    SharedLibrary,
    Cubin,
    Ptx,
    Fatbin,
    HipBundle,
    Archive,
    Wheel,
    Directory,
}

impl BinaryKind {
    /// Whether the host linker has run, so that no device link can follow.
    pub fn is_linked(self) -> bool {
        matches!(self, Self::Program | Self::SharedLibrary)
    }

    pub fn has_members(self) -> bool {
        matches!(self, Self::Archive | Self::Wheel | Self::Directory)
    }
}

impl fmt::Display for BinaryKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Object => "object",
            Self::Program => "program",
            Self::SharedLibrary => "shared library",
            Self::Cubin => "cubin",
            Self::Ptx => "PTX",
            Self::Fatbin => "fatbin",
            Self::HipBundle => "HIP bundle",
            Self::Archive => "archive",
            Self::Wheel => "wheel",
            Self::Directory => "directory",
        })
    }
}

/// A file on disk, or a member of one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub file: PathBuf,
    /// Names inside archives and wheels, outermost first.
    pub members: Vec<String>,
}

impl Location {
    pub fn on_disk(file: impl Into<PathBuf>) -> Self {
        Self {
            file: file.into(),
            members: Vec::new(),
        }
    }

    pub fn member(&self, name: &str) -> Self {
        let mut location = self.clone();
        location.members.push(name.to_owned());
        location
    }

    /// Its path within `root`, which the user named, with each archive or wheel as a directory. It is
    /// empty for `root` itself.
    pub fn within(&self, root: &Path) -> Option<PathBuf> {
        let mut path = self.file.strip_prefix(root).ok()?.to_owned();
        path.extend(self.members.iter().map(|name| name.trim_start_matches('/')));
        Some(path)
    }

    /// The archive or wheel that holds it, or else its directory.
    pub fn container(&self) -> (&Path, &[String]) {
        match self.members.split_last() {
            Some((_, outer)) => (&self.file, outer),
            None => (self.file.parent().unwrap_or(&self.file), &[]),
        }
    }
}

/// As linkers write it: `libk.a(k.o)`.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.display().fmt(f)?;
        self.members
            .iter()
            .try_for_each(|name| write!(f, "({name}"))?;
        f.write_str(&")".repeat(self.members.len()))
    }
}

/// One file, or one member of an archive or wheel, with the device code that it holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Binary {
    pub location: Location,
    pub kind: BinaryKind,
    /// The bytes of the whole file.
    pub size: u64,
    pub fatbins: Vec<Fatbin>,
    pub host: HostSide,
    /// The sonames of the CUDA libraries that the loader must find for it.
    pub needs: Vec<String>,
    /// It lies among other files and has no device code, so that only its `needs` are of interest.
    pub is_listed_for_needs: bool,
    /// Its images were listed, but not opened.
    pub images_unopened: bool,
    /// What it holds that no reader knows.
    pub unreadable: BTreeSet<Unreadable>,
}

impl Binary {
    pub(super) fn empty(location: Location, kind: BinaryKind) -> Self {
        Self {
            location,
            kind,
            size: 0,
            fatbins: Vec::new(),
            host: HostSide::default(),
            needs: Vec::new(),
            is_listed_for_needs: false,
            images_unopened: false,
            unreadable: BTreeSet::new(),
        }
    }

    /// Each module id once, with the furthest that its unit has come.
    pub fn modules(&self) -> BTreeMap<&str, ModuleRole> {
        let mut modules = BTreeMap::new();
        for ModuleEntry { id, role } in &self.host.modules {
            let furthest = modules.entry(id.as_str()).or_insert(*role);
            *furthest = *role.max(furthest);
        }
        modules
    }

    pub fn ids(&self, role: ModuleRole) -> impl Iterator<Item = &str> {
        let modules = self
            .host
            .modules
            .iter()
            .filter(move |module| module.role == role);
        modules.map(|module| module.id.as_str())
    }

    pub fn relocatable_fatbins(&self) -> impl Iterator<Item = &Fatbin> {
        self.fatbins.iter().filter(|fatbin| fatbin.relocatable)
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> + Clone {
        self.fatbins.iter().flat_map(|fatbin| &fatbin.images)
    }

    /// The bytes of all its images, as they lie in the file.
    pub fn device_size(&self) -> u64 {
        self.images().map(|image| image.size).sum()
    }

    pub fn kernel_symbols(&self) -> BTreeSet<&str> {
        let symbols = self.fatbins.iter().flat_map(Fatbin::kernel_symbols);
        symbols.map(String::as_str).collect()
    }
}

/// Device code in a form that the readers do not know.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unreadable {
    FatbinVersion(u16),
    EntryKind(u16),
    Compression(ImageKind),
    Target(String),
    /// The host compiler's own form of an object, from `-flto`.
    HostIr,
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FatbinVersion(version) => write!(f, "a fatbin of version {version}"),
            Self::HostIr => write!(f, "a fatbin inside the host compiler's IR"),
            Self::EntryKind(kind) => write!(f, "a fatbin entry of kind {kind:#x}"),
            Self::Compression(kind) => write!(f, "{kind} with an unknown compression"),
            Self::Target(name) => write!(f, "an image for {name:?}"),
        }
    }
}

/// What a host file says about its device code.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct HostSide {
    pub modules: Vec<ModuleEntry>,
    /// The symbol of the function that launches a kernel, by the kernel's symbol.
    pub stubs: BTreeMap<String, String>,
    /// The file has the kernel table of clang's new offload driver, and lacks the code of kernels in it.
    pub orphan_kernels: bool,
    /// It has a device link with no image, as one for only `compute_NN` targets is.
    pub has_deferred_link: bool,
}

/// A module id that a host file records. Each `-rdc` unit has one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ModuleEntry {
    pub id: String,
    pub role: ModuleRole,
}

/// Why a file records a module id. The later stage sorts last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ModuleRole {
    /// The file holds this `-rdc` unit.
    Relocatable,
    /// The file holds the device link of this unit.
    DeviceLinked,
}

impl fmt::Display for ModuleRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Relocatable => "awaits its device link",
            Self::DeviceLinked => "device-linked",
        })
    }
}

/// Images of one unit, among which the driver picks one. A lone cubin or PTX file counts as one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fatbin {
    /// It is input for a device link.
    pub relocatable: bool,
    /// A device link made it.
    pub is_link_output: bool,
    /// The hash of an object's relocatable fatbin. It is equal in the object's copies, stripped or
    /// merged by `ld -r`.
    pub digest: Option<Box<blake3::Hash>>,
    /// The name of its source, which nvcc records with `-lineinfo` and `-G`.
    pub name: Option<Box<str>>,
    pub images: Vec<Image>,
    /// What its images define. `None` if no image was opened, or none can be.
    pub contents: Option<Box<FatbinContents>>,
}

impl Fatbin {
    /// Whether its images were opened, and define no kernel or variable. A device link, and a
    /// source with only host code, leave such a fatbin, which nothing needs.
    pub fn is_known_empty(&self) -> bool {
        let empty = |contents: &FatbinContents| contents.kernels.is_empty() && !contents.variables;
        self.contents.as_deref().is_some_and(empty)
    }

    pub fn kernel_symbols(&self) -> impl Iterator<Item = &String> {
        self.contents
            .iter()
            .flat_map(|contents| contents.kernels.keys())
    }

    /// The target of each image for an NVIDIA GPU.
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        self.images.iter().filter_map(|image| image.target.cuda())
    }

    /// The file that it was compiled from, if it tells. A device link has several.
    pub fn source(&self) -> Option<&str> {
        let by_id = || self.contents.as_ref()?.source.as_deref();
        let source = self.name.as_deref().or_else(by_id);
        source.filter(|_| !self.is_link_output)
    }

    /// Adds an image, and what it defines if it was opened.
    pub(super) fn push(&mut self, mut image: Image, defined: Option<Definitions>) {
        if let Some(defined) = defined {
            let contents = self.contents.get_or_insert_default();
            contents.variables |= defined.variables;
            contents.source = contents.source.take().or(defined.source);
            image.makeup = defined.makeup;
            for (symbol, size, resources) in defined.kernels {
                contents
                    .kernels
                    .entry(symbol)
                    .or_default()
                    .push(KernelImage {
                        image: self.images.len(),
                        size,
                        resources,
                    });
            }
        }
        self.images.push(image);
    }
}

/// The device code of one unit in one form for one target, such as a cubin for sm_80.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Image {
    pub kind: ImageKind,
    pub target: ImageTarget,
    /// Bytes in the file.
    pub size: u64,
    pub unpacked_size: u64,
    pub compression: Option<Codec>,
    pub ptx_version: Option<PtxVersion>,
    /// The release that built a cubin, once it was opened.
    pub toolkit: Option<Release>,
    /// All zeros unless it was opened.
    #[serde(skip)]
    pub makeup: Makeup,
}

impl Image {
    /// The estimated bytes of the file that `bytes` of its unpacked content take.
    pub fn share(&self, bytes: u64) -> u64 {
        self.makeup.share(bytes, self.size)
    }

    /// An image that is stored as it is.
    pub(super) fn plain(kind: ImageKind, target: ImageTarget, size: u64) -> Self {
        Self {
            kind,
            target,
            size,
            unpacked_size: size,
            compression: None,
            ptx_version: None,
            toolkit: None,
            makeup: Makeup::default(),
        }
    }
}

/// The GPU that an image is for, NVIDIA's or AMD's.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(untagged)]
pub enum ImageTarget {
    Cuda(Target),
    /// `gfx90a:xnack+`. cudrive has no rules for these, so it keeps the text.
    Amd(Box<str>),
}

impl ImageTarget {
    pub fn cuda(&self) -> Option<Target> {
        match self {
            Self::Cuda(target) => Some(*target),
            Self::Amd(_) => None,
        }
    }
}

impl fmt::Display for ImageTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cuda(target) => target.fmt(f),
            Self::Amd(name) => name.fmt(f),
        }
    }
}

/// The method by which an image is compressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Codec {
    Lz4,
    Zstd,
    Zlib,
}

impl fmt::Display for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Lz4 => "LZ4",
            Self::Zstd => "zstd",
            Self::Zlib => "zlib",
        })
    }
}
