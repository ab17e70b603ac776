//! Every place where a toolkit records a version.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{Machine, Part};
use crate::cuda::{Release, ReleaseInfo, Version};
use crate::system::files;

/// What a tool's `--version` has before `12.9, V12.9.86`.
const BANNER: &str = "Cuda compilation tools, release ";
const BANNER_LENGTH: usize = BANNER.len() + 32;

/// What gave a toolkit its version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum VersionSource {
    #[serde(rename = "package metadata")]
    Package,
    #[serde(rename = "version.json")]
    VersionJson,
    #[serde(rename = "version.txt")]
    VersionTxt,
    #[serde(rename = "ptxas")]
    Ptxas,
    #[serde(rename = "cuda.h")]
    Headers,
    #[serde(rename = "nvcc")]
    Nvcc,
}

impl fmt::Display for VersionSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The installed packages of a Python environment or a conda prefix, or the entries of `version.json`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Packages(BTreeMap<String, Package>);

/// An installed package, under the name that its installer uses.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Package {
    pub name: String,
    pub version: Version,
}

impl Packages {
    /// Reads the `*.dist-info` of a site-packages directory. Wheels of CUDA 11 and 12 end in
    /// `_cuNN`, and are a toolkit apart from those that do not.
    pub fn of_wheels(site: &Path, suffixed: bool) -> Self {
        let mut records = files::children_where(site, |name| {
            (name.starts_with("nvidia_") || name.starts_with("cuda_toolkit-"))
                && name.ends_with(".dist-info")
        });
        // `pip install --target` leaves the records of the versions that it overwrites.
        records
            .sort_by_cached_key(|record| record.metadata().and_then(|meta| meta.modified()).ok());
        Self::of(records.iter().filter_map(|record| {
            let (name, version) = files::name(record)
                .strip_suffix(".dist-info")?
                .split_once('-')?;
            let stem = name.strip_suffix("_cu11").or(name.strip_suffix("_cu12"));
            let Some(key) = stem.unwrap_or(name).strip_prefix("nvidia_") else {
                return Some((name, name.replace('_', "-"), version));
            };
            (stem.is_some() == suffixed).then(|| (key, name.replace('_', "-"), version))
        }))
    }

    /// Reads the names of `conda-meta/NAME-VERSION-BUILD.json`.
    pub fn of_conda(meta: &Path) -> Self {
        let records = files::children_where(meta, |name| {
            name.starts_with("cuda-") || name.starts_with("cccl-")
        });
        Self::of(records.iter().filter_map(|record| {
            let (name, version) = files::name(record).rsplit_once('-')?.0.rsplit_once('-')?;
            let key = name.split_once("_linux-").map_or(name, |(key, _)| key);
            Some((key, name.to_owned(), version))
        }))
    }

    /// Reads the names of Nix store paths: `HASH-cuda_nvcc-12.4.131`,
    /// `HASH-cuda12.8-cuda_cudart-12.8.90-dev`.
    pub fn of_store_paths<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        Self::of(paths.filter_map(|path| {
            let mut words = files::name(path)
                .split('-')
                .skip_while(|word| !word.starts_with("cuda_"));
            let name = words.next()?;
            Some((name, name.to_owned(), words.next()?))
        }))
    }

    pub fn of_version_json(text: &str) -> Self {
        /// One component in `version.json`.
        #[derive(Deserialize)]
        struct VersionEntry {
            version: String,
        }
        let values: BTreeMap<String, serde_json::Value> =
            serde_json::from_str(text).unwrap_or_default();
        let entries: Vec<(String, VersionEntry)> = values
            .into_iter()
            .filter_map(|(name, value)| Some((name, serde_json::from_value(value).ok()?)))
            .collect();
        Self::of(
            entries
                .iter()
                .map(|(name, entry)| (name.as_str(), name.clone(), entry.version.trim())),
        )
    }

    fn of<'a>(records: impl Iterator<Item = (&'a str, String, &'a str)>) -> Self {
        let package = |(key, name, version): (&str, String, &str)| {
            Some((
                key.replace('-', "_"),
                Package {
                    name,
                    version: version.parse().ok()?,
                },
            ))
        };
        Self(records.filter_map(package).collect())
    }

    pub fn holding(&self, part: Part) -> Option<&Package> {
        part.packages().find_map(|key| self.0.get(key))
    }

    pub fn version(&self, part: Part) -> Option<Version> {
        self.holding(part).map(|package| package.version)
    }

    /// The version of the whole, whose third number counts updates: 13.0.3 has nvcc 13.0.88.
    pub fn bundle(&self) -> Option<Version> {
        self.0
            .get("cuda")
            .or(self.0.get("cuda_toolkit"))
            .map(|package| package.version)
    }
}

/// The version in a line such as `CUDA Version 9.1.85`. The `CUDA Patch Version` lines beside it do
/// not count.
pub(super) fn in_version_txt(text: &str) -> Option<Version> {
    text.split(['\n', '\r']).find_map(|line| {
        let mut words = line.split_whitespace();
        let mut next_is = |wanted: &str| {
            words
                .next()
                .is_some_and(|word| word.eq_ignore_ascii_case(wanted))
        };
        (next_is("CUDA") && next_is("Version"))
            .then(|| words.next()?.parse().ok().filter(is_plausible))?
    })
}

fn is_plausible(version: &Version) -> bool {
    (1..ReleaseInfo::newest().release.major + 20).contains(&version.release.major)
}

/// The number that `#define NAME` gives.
pub(super) fn defined_number(text: &str, name: &str) -> Option<u32> {
    text.lines()
        .filter(|line| line.contains(name))
        .find_map(|line| {
            let mut words = line.trim_start().strip_prefix('#')?.split_whitespace();
            (words.next()? == "define" && words.next()? == name)
                .then(|| words.next()?.parse().ok())?
        })
}

/// The version in `cuda.h` or `cuda_runtime_api.h`, which have no build number.
pub(super) fn of_headers(machine: &Machine, dir: &Path) -> Option<Version> {
    let read = |(header, name)| defined_number(&machine.root.text(&dir.join(header))?, name);
    let number = [
        ("cuda.h", "CUDA_VERSION"),
        ("cuda_runtime_api.h", "CUDART_VERSION"),
    ]
    .into_iter()
    .find_map(read)?;
    Some(Version {
        release: Release::new(number / 1000, number % 1000 / 10),
        patch: None,
    })
    .filter(is_plausible)
}

/// Thrust's version, which is CCCL's.
pub(super) fn of_cccl(machine: &Machine, dir: &Path) -> Option<Version> {
    let number = defined_number(
        &machine.root.text(&dir.join("thrust/version.h"))?,
        "THRUST_VERSION",
    )?;
    Some(Version {
        release: Release::new(number / 100_000, number / 100 % 1000),
        patch: Some(number % 100),
    })
}

/// The version in a name such as `libcudart.so.12.9.79`. A soname says too little: 11.8's is
/// `libcudart.so.11.0`. Of several, the one that the linker takes counts.
pub(super) fn of_runtime(machine: &Machine, dir: &Path) -> Option<Version> {
    let linked = machine.root.resolve(&dir.join("libcudart.so")).ok();
    linked
        .into_iter()
        .chain(machine.root.glob(dir, "libcudart.so.*"))
        .find_map(|library| {
            let version: Version = files::name(&library)
                .strip_prefix("libcudart.so.")?
                .parse()
                .ok()?;
            version.patch.map(|_| version)
        })
}

/// A tool's own version. The banner is looked for in the file first, which also serves for cicc,
/// which has no `--version`, and for an image whose tools cannot be run here.
pub(super) fn of_tool(machine: &Machine, part: Part, tool: &Path) -> Option<Version> {
    let asked = || in_banner(machine.ask(tool, &["--version"])?.as_bytes());
    machine.memo.remember(tool, &"version", || {
        in_file(tool).or_else(|| (part != Part::Cicc).then(asked)?)
    })
}

fn in_file(tool: &Path) -> Option<Version> {
    let mut file = files::open(tool)?;
    let mut window = Vec::new();
    while (&mut file).take(256 << 10).read_to_end(&mut window).ok()? > 0 {
        if let Some(version) = in_banner(&window) {
            return Some(version);
        }
        window.drain(..window.len().saturating_sub(BANNER_LENGTH));
    }
    None
}

pub(super) fn in_banner(bytes: &[u8]) -> Option<Version> {
    bytes.find_iter(BANNER).find_map(|start| {
        let banner = &bytes[start..bytes.len().min(start + BANNER_LENGTH)];
        let (_, rest) = banner.split_once_str(", V")?;
        let end = rest.find_not_byteset("0123456789.")?;
        rest[..end].to_str().ok()?.parse().ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patch_lines_do_not_change_the_version() {
        let text =
            "CUDA Patch Version 9.1.85.1\nCUDA Version 9.1.85\nCUDA Patch Version 9.1.85.3\n";
        assert_eq!(in_version_txt(text).unwrap().to_string(), "9.1.85");
    }

    #[test]
    fn a_banner_is_found_across_the_edge_of_a_window() {
        let tool = tempfile::NamedTempFile::new().unwrap();
        for before_edge in 0..BANNER_LENGTH {
            let padding = "\0".repeat((256 << 10) - before_edge);
            std::fs::write(&tool, format!("{padding}{BANNER}12.9, V12.9.86\0")).unwrap();
            assert_eq!(in_file(tool.path()).unwrap().to_string(), "12.9.86");
        }
    }
}
