//! The rules that each report applies.

use serde::Serialize;

use super::{Checker, Code, Finding, Severity};
use crate::cuda::{DriverVersion, GpuNames, Library, ListEntry, Requirement, Standard, Target};
use crate::toolchain::InstalledDriver;

/// What a project asks of its toolchain.
#[derive(Debug, Serialize)]
pub struct ProjectNeeds {
    pub cuda: Option<Requirement>,
    pub arch: Vec<ListEntry>,
    #[serde(skip)]
    pub gpu_names: GpuNames,
    pub driver: Option<DriverVersion>,
    pub std: Option<Standard>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub with: Vec<&'static Library>,
}

impl ProjectNeeds {
    pub fn targets(&self) -> Vec<Target> {
        self.arch.iter().map(|entry| entry.target).collect()
    }
}

impl Checker<'_> {
    /// The findings of `cudrive check`. This machine's driver and variables play no part, so the
    /// verdict is the same on every machine that has the toolchain and the same PyTorch.
    pub fn check(&self, needs: &ProjectNeeds) -> Vec<Finding> {
        let targets = needs.targets();
        let mut findings = self.soundness();
        findings.extend(needs.cuda.as_ref().and_then(|cuda| self.requirement(cuda)));
        findings.extend(self.project(&needs.with));
        findings.extend(self.named_targets(&targets, &needs.gpu_names));
        findings.extend(
            targets
                .iter()
                .filter_map(|&target| self.clang_target(target)),
        );
        findings.extend(needs.std.and_then(|std| self.standard(std)));
        findings.extend(
            needs
                .driver
                .into_iter()
                .flat_map(|driver| self.driver(driver, &needs.arch, &needs.gpu_names)),
        );
        findings
    }

    /// The findings that `check` and `doctor` share about the project: its lock, the libraries that
    /// it is built `with`, and its PyTorch.
    fn project(&self, with: &[&'static Library]) -> Vec<Finding> {
        let own = [self.unmet_lock(), self.missing_libraries(with)];
        own.into_iter()
            .flatten()
            .chain(self.torch_findings())
            .collect()
    }

    /// Whether only a compile can tell that the front end works. nvcc comes with its toolkit, but
    /// any clang may meet any toolkit and any C++ library.
    pub fn needs_probe_program(&self) -> bool {
        let is_fatal =
            |it: &Finding| it.severity == Severity::Error || it.code == Code::ComponentMissing;
        !self.uses_nvcc() && !self.soundness().iter().any(is_fatal)
    }

    /// The findings of `cudrive doctor` about the toolchain.
    pub fn doctor(&self, driver: &InstalledDriver, with: &[&'static Library]) -> Vec<Finding> {
        let mut findings = self.soundness();
        // No link is tried here to settle it.
        for finding in findings
            .iter_mut()
            .filter(|finding| finding.code == Code::ComponentMissing)
        {
            finding.severity = Severity::Error;
        }
        findings.extend(self.installed_driver(driver));
        findings.extend(self.hidden_runtime());
        findings.extend(self.builds_compiler());
        findings.extend(self.surroundings());
        findings.extend(self.project(with));
        findings.extend(self.neighbours());
        findings.extend(self.quirks());
        findings
    }
}
