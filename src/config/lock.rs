//! `cudrive.lock`: the packages of a project's toolkit, each with its version and hash.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::file::{is_trusted, line_at, read_text};
use crate::cuda::{Requirement, Version};
use crate::error::{Error, Result};

const FORMAT: i64 = 1;
const HEADING: &str = "# Written by `cudrive install --lock`. Commit it, and do not edit it.\n";
const WRITE_AGAIN: &str =
    "restore it from version control, or write it again with `cudrive install --lock`";

/// Where the packages of a toolkit come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum PackageSource {
    /// NVIDIA's Python wheels, through uv or pip. Those of CUDA 11 and 12 have no nvcc
    #[default]
    Wheels,
    /// conda-forge, through micromamba, mamba or conda. It has nvcc from CUDA 12.0
    Conda,
}

/// A processor other than this machine's, whose headers and libraries an install can hold.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum CrossPlatform {
    /// 64-bit Arm: Jetson and Grace
    #[value(alias = "arm64", alias = "sbsa")]
    Aarch64,
}

impl fmt::Display for PackageSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for CrossPlatform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One wheel or conda package.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockedPackage {
    /// `None` for the machine's own.
    pub platform: Option<CrossPlatform>,
    pub name: String,
    pub version: String,
    /// A conda package's build string.
    pub build: Option<String>,
    /// The hashes of the files that may stand for it.
    pub sha256: BTreeSet<String>,
}

/// The toolkit that a `cudrive.lock` pins.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    pub compiler: Version,
    /// The version that NVIDIA publishes the whole under, which only wheels record.
    pub update: Option<Version>,
    pub from: PackageSource,
    /// The processor that the tools run on.
    pub host: String,
    pub with: BTreeSet<String>,
    #[serde(rename = "package")]
    pub packages: BTreeSet<LockedPackage>,
}

impl Lock {
    pub const FILE: &str = "cudrive.lock";

    /// The nearest lock file in or above `cwd`, no higher than `project`, the directory of
    /// `cudrive.toml`.
    pub fn find(cwd: &Path, project: Option<&Path>) -> Option<PathBuf> {
        let within = |dir: &&Path| project.is_none_or(|project| dir.starts_with(project));
        (cwd.ancestors().take_while(within))
            .map(|dir| dir.join(Self::FILE))
            .find(|path| is_trusted(path))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path).map_err(|error| error.fix(WRITE_AGAIN))?;
        let damaged = |why: &str| {
            Error::new(format!("{} is damaged: {}", path.display(), why.trim())).fix(WRITE_AGAIN)
        };
        let mut keys: toml::Table = toml::from_str(&text).map_err(|error| {
            let line = line_at(&text, error.span().map_or(0, |span| span.start));
            damaged(&format!("line {line}: {}", error.message()))
        })?;
        match keys.remove("format").and_then(|format| format.as_integer()) {
            Some(FORMAT) => {}
            Some(newer) if newer > FORMAT => {
                return Err(Error::new(format!(
                    "{} has format {newer}, and this cudrive reads format {FORMAT}",
                    path.display()
                ))
                .fix("upgrade cudrive"));
            }
            _ => return Err(damaged("it names no known format")),
        }
        let checksum = keys.remove("checksum");
        let lock: Self = keys.try_into().map_err(|error| damaged(error.message()))?;
        if checksum.as_ref().and_then(toml::Value::as_str) != Some(&lock.checksum()) {
            return Err(damaged(
                "its versions and hashes do not match its checksum, as after an edit or a merge",
            ));
        }
        match lock
            .packages
            .iter()
            .find(|package| !package.is_well_formed())
        {
            Some(odd) => Err(damaged(&format!("`{}` is not a valid entry", odd.name))),
            None => Ok(lock),
        }
    }

    pub fn text(&self) -> Result<String> {
        let keys = toml::to_string(self).map_err(Error::new)?;
        let checksum = self.checksum();
        Ok(format!(
            "{HEADING}format = {FORMAT}\nchecksum = \"{checksum}\"\n{keys}"
        ))
    }

    /// A digest of the values, which the file's spacing, order and line ends do not change.
    pub fn checksum(&self) -> String {
        let values = serde_json::to_vec(self).expect("text and lists of text");
        blake3::hash(&values).to_hex()[..32].to_owned()
    }

    /// The most exact name of the toolkit that `cudrive install` takes.
    pub fn version(&self) -> Version {
        self.update.unwrap_or(self.compiler)
    }

    pub fn meets(&self, requirement: &Requirement) -> bool {
        requirement.matches_toolkit(self.compiler, || self.update)
    }

    pub fn platforms(&self) -> BTreeSet<CrossPlatform> {
        (self.packages.iter().filter_map(|package| package.platform)).collect()
    }

    pub fn packages_for(&self, platform: Option<CrossPlatform>) -> Vec<&LockedPackage> {
        (self
            .packages
            .iter()
            .filter(|package| package.platform == platform))
        .collect()
    }
}

impl LockedPackage {
    /// Whether an installer will read each field as a plain word, and never as an option, an
    /// address or a file.
    fn is_well_formed(&self) -> bool {
        let is_word = |word: &String| {
            word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && (word.chars()).all(|c| c.is_ascii_alphanumeric() || "._-+!".contains(c))
        };
        let is_hash =
            |hash: &String| hash.len() == 64 && hash.chars().all(|c| c.is_ascii_hexdigit());
        // pip would build `x==1.tar.gz` from a file of that name in the working directory.
        let last_word =
            (self.build.as_ref().filter(|_| self.platform.is_none())).unwrap_or(&self.version);
        let has_no_extension = last_word.split('.').skip(1).all(|part| {
            let number = part.trim_start_matches("post").trim_start_matches("dev");
            number.starts_with(|c: char| c.is_ascii_digit())
        });
        ([&self.name, &self.version].into_iter().chain(&self.build)).all(is_word)
            && has_no_extension
            && !self.sha256.is_empty()
            && self.sha256.iter().all(is_hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lock(name: &str) -> Lock {
        Lock {
            compiler: "13.0.88".parse().unwrap(),
            update: "13.0.2".parse().ok(),
            from: PackageSource::Wheels,
            host: "x86_64".into(),
            with: ["cublas".into()].into(),
            packages: [LockedPackage {
                platform: None,
                name: name.into(),
                version: "13.0.88".into(),
                build: None,
                sha256: ["ab".repeat(32)].into(),
            }]
            .into(),
        }
    }

    fn read(text: &str) -> Result<Lock> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs_err::write(&file, text).unwrap();
        Lock::read(file.path())
    }

    /// Projects commit this text, so it must be read for as long as format 1 is.
    #[test]
    fn format_1_keeps_its_text_and_its_checksum() {
        insta::assert_snapshot!(lock("nvidia-nvvm").text().unwrap(), @r#"
        # Written by `cudrive install --lock`. Commit it, and do not edit it.
        format = 1
        checksum = "2fa1a628de0205065d78dcddbb792607"
        compiler = "13.0.88"
        update = "13.0.2"
        from = "wheels"
        host = "x86_64"
        with = ["cublas"]

        [[package]]
        name = "nvidia-nvvm"
        version = "13.0.88"
        sha256 = ["abababababababababababababababababababababababababababababababab"]
        "#);
    }

    #[test]
    fn a_checkout_on_windows_reads_the_same() {
        let lock = lock("nvidia-nvvm");
        let text = lock.text().unwrap().replace('\n', "\r\n\r\n");
        assert_eq!(read(&format!("\u{feff}{text}")), Ok(lock));
    }

    #[test]
    fn no_entry_can_name_a_file() {
        for (version, build, is_valid) in [
            ("1.tar.gz", None, false),
            ("1.ZIP", None, false),
            ("1", Some("0.conda"), false),
            ("1", Some("0.tar.bz2"), false),
            ("2.18.3.post1", None, true),
            ("2025b", Some("cuda12.0_0"), true),
        ] {
            let mut package = lock("x").packages.pop_first().unwrap();
            (package.version, package.build) = (version.into(), build.map(Into::into));
            assert_eq!(package.is_well_formed(), is_valid, "{package:?}");
        }
    }

    #[test]
    fn each_kind_of_damage_is_named() {
        let text = lock("nvidia-nvvm").text().unwrap();
        for (damaged, cause) in [
            (String::new(), "names no known format"),
            (text.replace("format = 1", "format = 2"), "has format 2"),
            (text.replace("abab", "cdcd"), "do not match its checksum"),
            (
                text.replace("13.0.2", "13.0.1"),
                "do not match its checksum",
            ),
            (text.replace("host", "<<<<<<< HEAD\nhost"), "line 7"),
            (text.replace("host", "guest"), "`guest`"),
            (text[..text.find("[[").unwrap()].to_owned(), "`package`"),
            (lock("--index-url").text().unwrap(), "not a valid entry"),
        ] {
            let error = read(&damaged).unwrap_err();
            assert!(error.cause.contains(cause), "{error}");
        }
    }
}
