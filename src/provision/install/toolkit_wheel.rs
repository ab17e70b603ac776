//! The `cuda-toolkit` wheel, which holds no files and pins the wheels of one release.

use std::collections::BTreeSet;
use std::path::Path;

use super::request::release_range;
use crate::cuda::{FIRST_MAJOR_WITH_WHEELS, Library, Requirement, Version};
use crate::error::{Error, Result};
use crate::system::files;
use crate::text::{joined, nearest};

/// The extras of `cuda-toolkit` that make a compiler. Not every release has all of them.
pub const COMPILER_EXTRAS: [&str; 5] = ["cccl", "crt", "cudart", "nvcc", "nvvm"];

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
        let separate = Library::all().filter(|library| library.is_separate);
        let mut offered = self.extras.clone();
        offered.extend(separate.map(|library| library.name.to_owned()));
        let is_compiler = |name: &String| COMPILER_EXTRAS.contains(&name.as_str());
        if let Some(unknown) = with.difference(&offered).find(|name| !is_compiler(name)) {
            return Err(Error::new(format!(
                "CUDA {} has no wheel called `{unknown}`",
                self.version
            ))
            .fix(format!(
                "did you mean {}? It has {}",
                nearest(unknown, &offered).cloned().unwrap_or_default(),
                joined(&offered, ", ")
            )));
        }
        offered.retain(|name| is_compiler(name) || with.contains(name));
        Ok(offered)
    }
}

/// `requirement` as a range of the `cuda-toolkit` wheel.
pub fn wheel_range(requirement: &Requirement) -> Result<String> {
    let range = release_range(requirement, FIRST_MAJOR_WITH_WHEELS).ok_or_else(|| {
        Error::new(format!("there are no wheels of CUDA {requirement}: they start with CUDA {FIRST_MAJOR_WITH_WHEELS}"))
            .fix("install a newer version, or use NVIDIA's own installer")
    })?;
    Ok(match requirement.exact() {
        Some(update) if update.patch < Some(Version::UPDATES) => format!("=={update}.*"),
        Some(build) => format!("=={}.*", build.release),
        None => range,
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
