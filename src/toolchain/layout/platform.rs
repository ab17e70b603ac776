//! The processor and system that a toolkit's headers and libraries are for.

use std::path::Path;

use object::elf;
use serde::Serialize;

/// The two names of the Arm platform. Build tools disagree: servers have the first, and Jetson the
/// second.
const ARM: [&str; 2] = ["sbsa-linux", "aarch64-linux"];

/// A name under `targets/`. Cross installs have names that are unknown here, such as `aarch64-qnx`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Platform(String);

impl Platform {
    /// The platforms that suit this processor, the usual one first.
    const NATIVE: &[&str] = if cfg!(target_arch = "aarch64") {
        &ARM
    } else {
        &["x86_64-linux"]
    };

    pub(super) fn native() -> Self {
        Self(Self::NATIVE[0].to_owned())
    }

    pub(super) fn named(name: &str) -> Self {
        Self(name.to_owned())
    }

    /// The platform of NVIDIA's aarch64 wheels.
    pub(super) fn arm() -> Self {
        Self::named(ARM[0])
    }

    /// The native platform among `names`, else the first. A cross install has several; an image of
    /// another machine has none that is native.
    pub(super) fn among(names: &[&str]) -> Option<Self> {
        let native = Self::NATIVE.iter().find(|name| names.contains(name));
        native
            .or(names.first())
            .map(|name| Self((*name).to_owned()))
    }

    pub fn dir_name(&self) -> &Path {
        Path::new(&self.0)
    }

    /// The other names under which build tools look for it.
    pub fn aliases(&self) -> impl Iterator<Item = &'static str> {
        let is_arm = ARM.contains(&self.0.as_str());
        ARM.into_iter()
            .filter(move |name| is_arm && *name != self.0)
    }

    /// Its processor, as a compiler's triple spells it.
    fn processor(&self) -> &str {
        match self.0.split('-').next().unwrap_or_default() {
            "sbsa" => "aarch64",
            "ppc64le" => "powerpc64le",
            other => other,
        }
    }

    /// Whether it is Linux on `processor`.
    pub fn is_for(&self, processor: &str) -> bool {
        self.0.ends_with("-linux") && self.processor() == processor
    }

    /// The number of its processor in an ELF header.
    pub fn elf_machine(&self) -> Option<elf::Machine> {
        match self.processor() {
            "x86_64" => Some(elf::EM_X86_64),
            "aarch64" => Some(elf::EM_AARCH64),
            _ => None,
        }
    }

    /// The value of nvlink's `-cpu-arch`. `processor` is that of a cross compiler.
    pub fn nvlink_cpu(&self, processor: Option<&str>) -> &'static str {
        match processor.unwrap_or(self.processor()) {
            "aarch64" => "AARCH64",
            "ppc64le" | "powerpc64le" => "PPC64LE",
            _ => "X86_64",
        }
    }
}
