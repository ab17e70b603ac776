//! The `cuda-toolkit` wheel, which holds no files and pins the wheels of one release.

use std::collections::BTreeSet;
use std::path::Path;

use crate::cuda::{FIRST_MAJOR_WITH_WHEELS, Release, Requirement, Version};
use crate::error::{Error, Result};
use crate::system::files;
use crate::text::nearest;

/// The extras of `cuda-toolkit` that make a compiler. Not every release has all of them.
const COMPILER_EXTRAS: [&str; 5] = ["cccl", "crt", "cudart", "nvcc", "nvvm"];

/// A number above any release's major or minor number.
const NUMBER_LIMIT: u32 = 100;

/// What the `cuda-toolkit` wheel of one version offers.
pub struct ToolkitWheel {
    pub version: String,
    pub extras: BTreeSet<String>,
}

impl ToolkitWheel {
    /// Reads the metadata of the wheel that is installed in `site`.
    pub fn read(site: &Path) -> Result<Self> {
        let records = files::children_where(site, |name| name.starts_with("cuda_toolkit-"));
        let metadata = records
            .iter()
            .find_map(|record| files::text(&record.join("METADATA")))
            .unwrap_or_default();
        let field = |name| {
            metadata
                .lines()
                .filter_map(move |line| line.strip_prefix(name))
                .map(|value| value.trim().to_owned())
        };
        Ok(Self {
            version: field("Version:")
                .next()
                .ok_or_else(|| Error::new("the cuda-toolkit wheel has no metadata"))?,
            extras: field("Provides-Extra:").collect(),
        })
    }

    /// The compiler's extras and `with`. Installers only warn of an extra that does not exist.
    pub fn choose(&self, with: &BTreeSet<String>) -> Result<BTreeSet<String>> {
        if let Some(unknown) = with.difference(&self.extras).next() {
            let all = Vec::from_iter(self.extras.iter().map(String::as_str));
            return Err(Error::new(format!(
                "CUDA {} has no wheel called `{unknown}`",
                self.version
            ))
            .fix(format!(
                "did you mean {}? It has {}",
                nearest(unknown, &all).unwrap_or(&""),
                all.join(", ")
            )));
        }
        let wanted =
            |extra: &&String| COMPILER_EXTRAS.contains(&extra.as_str()) || with.contains(*extra);
        Ok(self.extras.iter().filter(wanted).cloned().collect())
    }
}

/// The range of the wheels that hold `version`.
pub fn exactly(version: Version) -> String {
    match version.patch {
        Some(update) if update < Version::UPDATES => format!("=={version}.*"),
        _ => format!("=={}.*", version.release),
    }
}

/// `requirement` as a range of the `cuda-toolkit` wheel. Python reads `<=12.4` as excluding 12.4.1,
/// so the range is spelt by the releases at its ends.
pub fn wheel_range(requirement: &Requirement) -> Result<String> {
    let releases = (FIRST_MAJOR_WITH_WHEELS..NUMBER_LIMIT)
        .flat_map(|major| (0..NUMBER_LIMIT).map(move |minor| Release::new(major, minor)));
    let mut admitted = releases.filter(|&release| requirement.admits(release));
    let Some(first) = admitted.next() else {
        return Err(Error::new(format!("there are no wheels of CUDA {requirement}: they start with CUDA {FIRST_MAJOR_WITH_WHEELS}"))
            .fix("install a newer version, or use NVIDIA's own installer"));
    };
    let last = admitted.next_back().unwrap_or(first);
    Ok(match requirement.exact() {
        Some(version) => exactly(version),
        None if last.minor + 1 < NUMBER_LIMIT => {
            format!(">={first},<{}.{}", last.major, last.minor + 1)
        }
        None if last.major + 1 < NUMBER_LIMIT => format!(">={first},<{}", last.major + 1),
        None => format!(">={first}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_requirement_keeps_its_meaning_for_pip() {
        for (requirement, range) in [
            ("13", ">=13.0,<14"),
            ("13.0", ">=13.0,<13.1"),
            ("13.0.3", "==13.0.3.*"),
            ("13.0.88", "==13.0.*"),
            ("<=12.4", ">=11.0,<12.5"),
            (">12.4", ">=12.5"),
        ] {
            assert_eq!(
                wheel_range(&requirement.parse().unwrap()).unwrap(),
                range,
                "{requirement}"
            );
        }
        assert!(wheel_range(&"9.1".parse().unwrap()).is_err());
    }
}
