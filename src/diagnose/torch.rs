//! Rules about building extensions for the active PyTorch.

use super::checker::Checker;
use super::{Code, Finding, Severity};
use crate::text::{either, joined};
use crate::toolchain::{Toolkit, ToolkitChoice, Torch};

impl Checker<'_> {
    /// What stands between the toolkit and an extension. A project may have PyTorch around and
    /// build none, so nothing is an error unless `--toolkit=torch` says that it does.
    pub(super) fn torch_findings(&self) -> Vec<Finding> {
        let Some(torch) = self.machine.torch() else {
            return Vec::new();
        };
        let found = [self.other_release(&torch), self.missing_headers(&torch)];
        found.into_iter().flatten().collect()
    }

    /// PyTorch refuses to build an extension with another major release, and warns of another minor.
    fn other_release(&self, torch: &Torch) -> Option<Finding> {
        let (built_for, selected) = (torch.release, self.toolkit().release());
        if built_for == selected {
            return None;
        }
        let (severity, verb) = if built_for.major == selected.major {
            (Severity::Note, "warns when it builds")
        } else {
            (Severity::Warning, "refuses to build")
        };
        let message = format!(
            "{torch} was built for CUDA {built_for}, and {verb} extensions with CUDA {selected}"
        );
        let serves = |other: &Toolkit| {
            other.release() == built_for
                && Torch::extension_libraries()
                    .all(|it| other.missing_file_of(self.machine, it).is_none())
        };
        let fix = either([
            (self.switch_to(serves, |_| false))
                .or_else(|| Some(torch.how_to_get_toolkit(self.machine, true))),
            Some(format!("install a PyTorch built for CUDA {selected}")),
        ]);
        Some(Finding::new(severity, Code::TorchMismatch, message).fix(fix))
    }

    fn missing_headers(&self, torch: &Torch) -> Option<Finding> {
        let toolkit = self.toolkit();
        let is_asked_for = matches!(ToolkitChoice::of(self.machine), Ok(ToolkitChoice::Torch(_)));
        if toolkit.release().major != torch.release.major || !(is_asked_for || torch.has_headers())
        {
            return None;
        }
        let (_, headers) = self.lacking(Torch::extension_libraries());
        (!headers.is_empty()).then(|| {
            let severity = if is_asked_for {
                Severity::Error
            } else {
                Severity::Warning
            };
            let message = format!(
                "{toolkit} lacks {}, which extensions for {torch} include",
                joined(headers, ", ")
            );
            Finding::new(severity, Code::ComponentMissing, message)
                .fix(torch.how_to_get_toolkit(self.machine, true))
        })
    }
}
