//! Rules about the toolkit itself.

use std::collections::BTreeSet;

use super::checker::Checker;
use super::{Code, Finding};
use crate::cuda::{FrontEndKind, Quirk, Requirement};
use crate::text::shell::pasteable;
use crate::toolchain::{Component, Layout, Part};

const REINSTALL_FIX: &str = "install this toolkit again, or a whole one with `cudrive install`";

impl Checker<'_> {
    /// The findings about the toolchain itself, whatever is asked of it.
    pub(super) fn soundness(&self) -> Vec<Finding> {
        let rules = [
            Self::mismatched_components,
            Self::missing_components,
            Self::missing_platform,
            Self::hanging_tools,
            Self::unknown_release,
            Self::clang_by_default,
            Self::host_compiler,
            Self::refusal,
        ];
        rules.iter().filter_map(|rule| rule(self)).collect()
    }

    pub(super) fn requirement(&self, wanted: &Requirement) -> Option<Finding> {
        let toolkit = self.toolkit();
        (!toolkit.satisfies(self.machine, wanted)).then(|| {
            let fix = self.switch_to_version(wanted);
            Finding::error(
                Code::CudaVersion,
                format!("{toolkit} does not meet the requirement {wanted}"),
            )
            .fix(fix.unwrap_or_else(|| "correct the requirement: no known release meets it".into()))
        })
    }

    fn refusal(&self) -> Option<Finding> {
        let error = self.toolchain.check_refusals().err()?;
        Some(Finding::from_error(Code::RefusedCombination, error))
    }

    /// A note for each quirk in force, and for those of this release that another front end or C
    /// library would meet.
    pub(super) fn quirks(&self) -> impl Iterator<Item = Finding> {
        let active = &self.toolchain.quirks;
        let dormant =
            Quirk::marking(self.toolkit().release()).filter(|quirk| !active.contains(quirk));
        let note = |quirk: &Quirk, state| {
            Finding::note(
                Code::Quirk,
                format!("{}{state}: {}", quirk.id, quirk.summary),
            )
        };
        (active.iter().map(move |quirk| note(quirk, "")))
            .chain(dormant.map(move |quirk| note(quirk, " (does not apply here)")))
    }

    pub(super) fn mismatched_components(&self) -> Option<Finding> {
        let toolkit = self.toolkit();
        let strays = toolkit.mismatched(self.machine);
        let described: Vec<String> = (strays.iter())
            .filter_map(|stray| Some(format!("{} {}", stray.part, stray.version?)))
            .collect();
        (!strays.is_empty()).then(|| {
            let message = format!(
                "{toolkit} has parts of other releases: {}",
                described.join(", ")
            );
            Finding::error(Code::ComponentMismatch, message).fix(self.how_to_align(&strays))
        })
    }

    fn how_to_align(&self, strays: &[Component]) -> String {
        let toolkit = self.toolkit();
        let release = toolkit.release();
        // Only the compiler's own packages share its build number.
        let pin = |stray: &Component| {
            let package = stray.package.as_ref()?;
            Some(match stray.part {
                Part::Headers | Part::Runtime => format!("'{package}=={release}.*'"),
                _ => format!("{package}=={}", toolkit.version),
            })
        };
        let pins: BTreeSet<String> = strays.iter().filter_map(pin).collect();
        match toolkit.layout {
            layout if layout.is_wheels() && !pins.is_empty() => {
                format!("pip install {}", Vec::from_iter(pins).join(" "))
            }
            Layout::Conda => format!(
                "conda install --prefix {} cuda-version={release}",
                pasteable(&toolkit.root)
            ),
            _ => REINSTALL_FIX.to_owned(),
        }
    }

    /// The finding for parts that the front end needs and the toolkit lacks. It is a warning, since
    /// a profile can lead nvcc to places that no layout knows. The probe program settles it.
    pub(super) fn missing_components(&self) -> Option<Finding> {
        let toolkit = self.toolkit();
        let needed: &[Part] = match self.toolchain.front_end() {
            FrontEndKind::Nvidia => &[
                Part::Cudafe,
                Part::Cicc,
                Part::Ptxas,
                Part::Fatbinary,
                Part::Crt,
                Part::Runtime,
            ],
            FrontEndKind::Clang => &[Part::Ptxas, Part::Crt, Part::Runtime],
        };
        let missing: Vec<&str> = (needed.iter())
            .filter(|&&part| toolkit.path(part).is_none())
            .map(|part| part.name())
            .collect();
        (!missing.is_empty()).then(|| {
            let message = format!("{toolkit} lacks {}", missing.join(", "));
            Finding::warning(Code::ComponentMissing, message).fix(REINSTALL_FIX)
        })
    }

    fn hanging_tools(&self) -> Option<Finding> {
        // Hanging shows only once ptxas has been asked something.
        self.toolkit().targets(self.machine);
        let mut tools = (Part::TOOLS.into_iter()).filter_map(|part| self.toolkit().path(part));
        let tool = tools.find(|tool| self.machine.has_hung(tool))?;
        let message = format!("{} does not answer", tool.display());
        Some(Finding::error(Code::ToolHangs, message).fix(REINSTALL_FIX))
    }

    fn unknown_release(&self) -> Option<Finding> {
        self.toolkit().info().is_none().then(|| {
            let message = format!(
                "this cudrive does not know CUDA {}: its tools are asked, and drivers get no exact verdict",
                self.toolkit().release()
            );
            Finding::note(Code::UnknownRelease, message)
        })
    }

    fn clang_by_default(&self) -> Option<Finding> {
        let clang = self.toolchain.clang()?;
        (!self.toolkit().has_nvcc()).then(|| {
            let message = format!(
                "CUDA {} has no nvcc here, so {clang} is the front end",
                self.toolkit().version
            );
            Finding::note(Code::ClangFrontEnd, message)
        })
    }
}
