//! One toolkit: a set of components, each with a path and a version.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use super::layout::Shape;
use super::locate::{existing, locate};
use super::versions::{self, Packages};
use super::{
    Component, CrossFiles, Layout, Machine, Part, Platform, ToolkitDir, ToolkitOrigin, Unusable,
    VersionSource,
};
use crate::cuda::{Release, ReleaseInfo, Requirement, Target, Version};

/// A usable CUDA toolkit: its version, its directories, and the path of each part.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Toolkit {
    /// A real path that `--toolkit` accepts, and that no other toolkit has.
    pub root: PathBuf,
    pub layout: Layout,
    pub origin: ToolkitOrigin,
    /// The version of its compiler.
    pub version: Version,
    pub version_source: VersionSource,
    pub platform: Platform,
    pub bin_dirs: Vec<PathBuf>,
    pub include_dirs: Vec<ToolkitDir>,
    pub library_dirs: Vec<ToolkitDir>,
    /// Its files for other platforms than its own.
    pub cross: Vec<CrossFiles>,
    paths: BTreeMap<Part, PathBuf>,
    packages: Packages,
}

impl Toolkit {
    pub(super) fn load(
        machine: &Machine,
        shape: Shape,
        origin: ToolkitOrigin,
    ) -> Result<Self, Unusable> {
        let include_dirs = existing(machine, &shape.include);
        let library_dirs = existing(machine, &shape.lib);
        let paths = locate(machine, &shape, &include_dirs, &library_dirs);
        if !shape.has_compiler(machine) {
            return Err(if shape.find_in_bin(machine, "nvcc.exe").is_some() {
                Unusable::Windows
            } else if paths.contains_key(&Part::Runtime) {
                Unusable::RuntimeOnly
            } else {
                Unusable::NotAToolkit
            });
        }
        if let Some(part) = [Part::Headers, Part::Libdevice]
            .into_iter()
            .find(|part| !paths.contains_key(part))
        {
            return Err(Unusable::Lacks(part));
        }
        let (version, version_source) =
            version(machine, &shape, &paths).ok_or(Unusable::NoVersion)?;
        let cross = shape.cross.into_iter().map(|files| CrossFiles {
            include_dirs: existing(machine, &files.include_dirs),
            library_dirs: existing(machine, &files.library_dirs),
            ..files
        });
        Ok(Self {
            cross: cross.filter(|it| !it.library_dirs.is_empty()).collect(),
            root: shape.root,
            layout: shape.layout,
            origin,
            version,
            version_source,
            platform: shape.platform,
            bin_dirs: shape.bin,
            include_dirs,
            library_dirs,
            paths,
            packages: shape.packages,
        })
    }

    /// Where a part is, if the toolkit has it. Every toolkit has headers and libdevice, and nvcc or
    /// ptxas.
    pub fn path(&self, part: Part) -> Option<&Path> {
        self.paths.get(&part).map(PathBuf::as_path)
    }

    /// Its root, if that holds nothing but the toolkit.
    pub fn own_root(&self) -> Option<ToolkitDir> {
        (!self.layout.shares(&self.root)).then(|| ToolkitDir::own(self.root.clone()))
    }

    pub fn has_nvcc(&self) -> bool {
        self.paths.contains_key(&Part::Nvcc)
    }

    pub fn release(&self) -> Release {
        self.version.release
    }

    pub fn satisfies(&self, machine: &Machine, requirement: &Requirement) -> bool {
        requirement.matches_toolkit(self.version, || self.update(machine))
    }

    /// The version that NVIDIA publishes the whole under, where that is recorded.
    pub fn update(&self, machine: &Machine) -> Option<Version> {
        let bundle = self
            .packages
            .bundle()
            .or_else(|| version_json(machine, &self.root).bundle());
        bundle.filter(|bundle| bundle.release == self.release())
    }

    /// The row of the release table, if there is one.
    pub fn info(&self) -> Option<&'static ReleaseInfo> {
        ReleaseInfo::of(self.release())
    }

    /// The bitcode for `target`. Before CUDA 9 it is not the file with the nearest number.
    pub fn libdevice(&self, target: Target) -> Option<PathBuf> {
        let name = match target.number {
            _ if self.release().major >= 9 => "libdevice.10.bc",
            20 | 21 | 32 => "libdevice.compute_20.10.bc",
            35 | 37 => "libdevice.compute_35.10.bc",
            50..=53 if self.release().major == 8 => "libdevice.compute_50.10.bc",
            _ => "libdevice.compute_30.10.bc",
        };
        Some(self.path(Part::Libdevice)?.join(name)).filter(|file| file.is_file())
    }

    /// The parts that are present, with their versions. This may read whole tools, so a compile
    /// that succeeds does not call it.
    pub fn components(&self, machine: &Machine) -> Vec<Component> {
        let listed = version_json(machine, &self.root);
        let component = |(&part, path): (&Part, &PathBuf)| {
            let package = self.packages.holding(part);
            let packaged = package.map(|package| package.version);
            let recorded = packaged.or(listed.version(part));
            let version = match part {
                Part::Headers => refine(versions::of_headers(machine, path), recorded),
                Part::Runtime => versions::of_runtime(machine, path).or(recorded),
                Part::Cccl => recorded.or_else(|| versions::of_cccl(machine, path)),
                Part::LinkStub | Part::Crt | Part::Libdevice => recorded,
                _ => packaged
                    .or_else(|| versions::of_tool(machine, part, path))
                    .or(recorded),
            };
            Component {
                part,
                path: path.clone(),
                version,
                package: package.map(|package| package.name.clone()),
            }
        };
        self.paths.iter().map(component).collect()
    }

    /// The components of another release than the toolkit.
    pub fn mismatched(&self, machine: &Machine) -> Vec<Component> {
        let mut components = self.components(machine);
        components.retain(|component| component.differs_from(self.release()));
        components
    }
}

/// `CUDA 12.0.76 at /opt/cuda (from PATH)`.
impl fmt::Display for Toolkit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "CUDA {} at {} (from {})",
            self.version,
            self.root.display(),
            self.origin
        )
    }
}

/// What a file says of itself, with the build number from a record that agrees with it.
fn refine(own: Option<Version>, recorded: Option<Version>) -> Option<Version> {
    recorded
        .filter(|recorded| own.is_none_or(|own| own.release == recorded.release))
        .or(own)
}

fn version_json(machine: &Machine, root: &Path) -> Packages {
    let text = machine.root.text(&root.join("version.json"));
    Packages::of_version_json(&text.unwrap_or_default())
}

/// The compiler's version, from the first source that has it.
fn version(
    machine: &Machine,
    shape: &Shape,
    paths: &BTreeMap<Part, PathBuf>,
) -> Option<(Version, VersionSource)> {
    let listed = || version_json(machine, &shape.root);
    let tool = |part| versions::of_tool(machine, part, paths.get(&part)?);
    let sources: [(VersionSource, &dyn Fn() -> Option<Version>); 7] = [
        (VersionSource::Package, &|| {
            shape.packages.version(Part::Nvcc)
        }),
        (VersionSource::VersionJson, &|| listed().version(Part::Nvcc)),
        (VersionSource::VersionTxt, &|| {
            versions::in_version_txt(&machine.root.text(&shape.root.join("version.txt"))?)
        }),
        (VersionSource::Ptxas, &|| tool(Part::Ptxas)),
        (VersionSource::Headers, &|| {
            versions::of_headers(machine, paths.get(&Part::Headers)?)
        }),
        (VersionSource::VersionJson, &|| {
            Some(Version {
                patch: None,
                ..listed().bundle()?
            })
        }),
        (VersionSource::Nvcc, &|| tool(Part::Nvcc)),
    ];
    sources
        .into_iter()
        .find_map(|(source, read)| Some((read()?, source)))
}
