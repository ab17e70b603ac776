//! The wheels that make up a toolkit.

use std::collections::BTreeSet;
use std::path::Path;

use super::installer::{Destination, Installer};
use super::progress::Progress;
use super::toolkit_wheel::{COMPILER_EXTRAS, ToolkitWheel, wheel_range};
use crate::cuda::{FIRST_MAJOR_WITH_NVCC_WHEELS, Library, Release, Requirement, Version};
use crate::error::Result;
use crate::toolchain::Machine;

/// The newest release within a requirement, and the installer that found it.
pub struct WheelOffer<'a> {
    pub installer: Installer<'a>,
    pub release: Release,
    wheel: ToolkitWheel,
    requirement: Option<Requirement>,
}

impl<'a> WheelOffer<'a> {
    /// Fetches the `cuda-toolkit` wheel alone, which is tiny, so that a slip costs no large download.
    pub fn look_up(
        machine: &'a Machine,
        progress: &'a Progress,
        scratch: &'a Path,
        requirement: Option<&Requirement>,
    ) -> Result<Self> {
        let range = requirement.map_or(Ok(String::new()), wheel_range)?;
        let (installer, wheel) =
            Installer::first_that_works(machine, progress, scratch, |installer| {
                let site = tempfile::tempdir_in(scratch)?;
                let to = Destination {
                    site: site.path(),
                    platform: None,
                };
                installer.install_specs(&[format!("cuda-toolkit{range}")], to)?;
                ToolkitWheel::read(site.path())
            })?;
        Ok(Self {
            installer,
            release: wheel.version.parse()?,
            wheel,
            requirement: requirement.cloned(),
        })
    }

    /// The names of the compiler's extras, and `with`.
    pub fn compiler_and(&self, with: &BTreeSet<String>) -> Result<BTreeSet<String>> {
        self.wheel.choose(with)
    }

    /// What to ask the installer for, to get the compiler and `with`.
    pub fn native_specs(&self, with: &BTreeSet<String>) -> Result<Vec<String>> {
        let mut specs = self.specs_of(&self.compiler_and(with)?);
        let exact = self.requirement.as_ref().and_then(Requirement::exact);
        if let Some(build) = exact.filter(|it| it.patch >= Some(Version::UPDATES)) {
            let suffix = match self.release.major {
                major @ ..FIRST_MAJOR_WITH_NVCC_WHEELS => format!("-cu{major}"),
                _ => String::new(),
            };
            specs.push(format!("nvidia-cuda-nvcc{suffix}=={build}.*"));
        }
        Ok(specs)
    }

    /// What to ask for, to get another processor's runtime and the libraries among `with`.
    pub fn cross_specs(&self, with: &BTreeSet<String>) -> Result<Vec<String>> {
        let is_program = |name: &str| {
            Library::named(name).is_ok_and(|it| it.marks().any(|mark| mark.starts_with("bin/")))
        };
        let mut names = self.compiler_and(with)?;
        names.retain(|name| {
            name == "cudart" || !(COMPILER_EXTRAS.contains(&name.as_str()) || is_program(name))
        });
        Ok(self.specs_of(&names))
    }

    fn specs_of(&self, names: &BTreeSet<String>) -> Vec<String> {
        let release = self.release;
        // Any update of the release that is allowed will do: when NVIDIA withdraws a wheel that the
        // newest one pins, the installer falls back on the one before.
        let allowed = self.requirement.as_ref().map(|it| it.updates_of(release));
        let range = match allowed.unwrap_or_default()[..] {
            [only] => format!("=={release}.{only}.*"),
            [first, .., last] if last - first + 1 < Version::UPDATES => {
                format!(">={release}.{first},<{release}.{}", last + 1)
            }
            _ => format!("=={release}.*"),
        };
        Library::wheels_for(names.iter().map(String::as_str), release.major, &range)
    }
}
