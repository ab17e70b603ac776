//! Rules about the GPU targets that a toolchain is asked for.

use super::{Checker, Code, Finding, Severity};
use crate::cuda::{ClangRelease, GpuNames, ReleaseInfo, Target};
use crate::text::either;

impl Checker<'_> {
    /// One finding for each target that ptxas lacks.
    pub(super) fn targets(&self, wanted: &[Target]) -> Vec<Finding> {
        self.named_targets(wanted, &GpuNames::default())
    }

    /// As [`Self::targets`], calling each also by the `names` that the user gave it.
    pub(super) fn named_targets(&self, wanted: &[Target], names: &GpuNames) -> Vec<Finding> {
        let supported = self.toolkit().targets(self.machine);
        let lacks = |target: &&Target| !supported.is_empty() && !supported.contains(target);
        let finding = |&target: &Target| self.toolkit_lacks_named(target, wanted, names);
        wanted.iter().filter(lacks).map(finding).collect()
    }

    /// The finding for a target that the toolkit cannot build for. The cure keeps all of `wanted`
    /// where it can.
    pub fn toolkit_lacks(&self, target: Target, wanted: &[Target]) -> Finding {
        self.toolkit_lacks_named(target, wanted, &GpuNames::default())
    }

    fn toolkit_lacks_named(&self, target: Target, wanted: &[Target], names: &GpuNames) -> Finding {
        let apart = || {
            let switch = self.switch_for_targets(&[target])?;
            Some(format!(
                "no release has all the targets; for {target}, {switch}"
            ))
        };
        let fix = self.switch_for_targets(wanted).or_else(apart);
        let message = format!(
            "{} cannot build for {}: {}",
            self.toolkit(),
            names.label(target),
            history(target)
        );
        Finding::error(Code::UnsupportedTarget, message).fix(fix.unwrap_or_else(|| {
            "install a newer toolkit, or choose among the targets in `cudrive list`".to_owned()
        }))
    }

    /// The finding of `check` for a target that only clang lacks. It is a warning, since ptxas can
    /// still assemble older PTX for the target.
    pub(super) fn clang_target(&self, target: Target) -> Option<Finding> {
        let finding = self.clang_lacks(target)?;
        let is_the_toolkits = self.toolkit().targets(self.machine).contains(&target);
        is_the_toolkits.then_some(Finding {
            severity: Severity::Warning,
            ..finding
        })
    }

    pub fn clang_lacks(&self, target: Target) -> Option<Finding> {
        let clang = self
            .toolchain
            .clang()
            .filter(|clang| !clang.release.has(target))?;
        let supported = self.toolkit().targets(self.machine);
        let older = clang
            .release
            .stand_in(target)
            .filter(|older| supported.contains(older));
        let fix = either([
            ClangRelease::first_with(target)
                .map(|first| format!("name clang {first} or later with --clang")),
            older.map(|older| format!("use -gencode arch=compute_{},code={target}", older.bare())),
            Some(self.toolkit().how_to_use_nvcc().to_owned()),
        ]);
        let message = format!("{clang} cannot write PTX for {target}");
        Some(Finding::error(Code::ClangLacksTarget, message).fix(fix))
    }

    pub(super) fn switch_for_targets(&self, wanted: &[Target]) -> Option<String> {
        self.switch_to(
            |other| {
                let supported = other.targets(self.machine);
                wanted.iter().all(|target| supported.contains(target))
            },
            |row| wanted.iter().all(|&target| row.has(target)),
        )
    }
}

/// A phrase that says which releases have `target`.
pub(super) fn history(target: Target) -> String {
    let mut having = ReleaseInfo::having(target).map(|row| row.release);
    match (having.clone().next(), having.next_back()) {
        (Some(first), Some(last)) if last == ReleaseInfo::newest().release => {
            format!("CUDA {first} is the first release with it")
        }
        (Some(first), Some(last)) => format!("only CUDA {first} to {last} have it"),
        _ => "no release that cudrive knows has it".to_owned(),
    }
}
