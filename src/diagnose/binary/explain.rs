//! The words for code that will not load: which code, why, and the flags that cure it.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::verdict::{Deployment, Obstacle, Shortfall, is_judged};
use crate::binary::{Binary, Fatbin, ImageKind, demangle};
use crate::cuda::{ListEntry, ReleaseInfo, Target, Variant, newest_release_for};
use crate::diagnose::driver::driver_knows;
use crate::diagnose::targets::history;
use crate::diagnose::{Code, Finding, Severity};
use crate::text::{joined, shortened};

/// How many of a file's failing fatbins one finding describes.
const DESCRIBED: usize = 3;
/// Enough of a kernel's name to search the sources for.
const NAME_WIDTH: usize = 80;

/// Fatbins of one file that fail alike.
pub struct Failure<'a> {
    pub binary: &'a Binary,
    pub fatbins: Vec<&'a Fatbin>,
    /// Empty when only the driver is judged.
    pub gpus: Vec<Target>,
}

/// An error here, unlike in `check`: the files are meant for this GPU under this driver.
pub fn unknown_gpu(gpu: Target, deployment: &Deployment) -> Option<Finding> {
    Some(Finding {
        severity: Severity::Error,
        ..driver_knows(deployment.driver?, gpu)?
    })
}

impl Failure<'_> {
    /// `None` for an obstacle that is not the file's.
    pub fn finding(&self, obstacle: Obstacle) -> Option<Finding> {
        let rebuild = self.rebuild();
        let (code, reason, fix) = match obstacle {
            Obstacle::UnknownGpu => return None,
            Obstacle::NoImage => (Code::NoKernelImage, self.why_no_image(), rebuild),
            Obstacle::JitForbidden => (
                Code::JitNeeded,
                "only PTX fits, and --no-jit asks for a cubin".into(),
                rebuild,
            ),
            Obstacle::NewToolkit(shortfall, release) => (
                Code::DriverTooOld,
                needs(format!("code from CUDA {release}"), shortfall),
                upgrade(shortfall, older_toolkit(shortfall)),
            ),
            Obstacle::Zstd(shortfall) => (
                Code::DriverTooOld,
                needs("code that is compressed with zstd", shortfall),
                upgrade(shortfall, Some("rebuild without --compress-mode".into())),
            ),
            Obstacle::NewPtx(shortfall, version) => (
                Code::DriverTooOldForPtx,
                needs(format!("only PTX fits, and PTX {version}"), shortfall),
                upgrade(shortfall, Some(rebuild)),
            ),
        };
        let message = format!("{}: {reason}{}", self.headline(), self.descriptions());
        Some(
            Finding::error(code, message)
                .fix(fix)
                .at(&self.binary.place.file),
        )
    }

    fn headline(&self) -> String {
        let place = &self.binary.place;
        let all = self
            .binary
            .fatbins
            .iter()
            .filter(|fatbin| is_judged(self.binary, fatbin));
        let subject = match (self.fatbins.len(), all.count()) {
            (failed, all) if failed == all => place.to_string(),
            (failed, all) => format!("{failed} of the {all} fatbins in {place}"),
        };
        match self.gpus.as_slice() {
            [] => format!("{subject} will not load"),
            gpus => format!("{subject} will not load on {}", joined(gpus, ", ")),
        }
    }

    fn targets(&self) -> impl Iterator<Item = Target> {
        let images = self.fatbins.iter().flat_map(|fatbin| &fatbin.images);
        images.filter_map(|image| image.target.cuda())
    }

    fn why_no_image(&self) -> String {
        let would_fit_if_plain = |target: &Target| {
            let plain = Target::plain(target.number);
            target.variant == Variant::Specific
                && self.gpus.iter().any(|&gpu| plain.cubin_loads_on(gpu))
        };
        match self.targets().find(would_fit_if_plain) {
            Some(target) => format!(
                "no cubin or PTX fits; {target} runs on {} only",
                Target::plain(target.number)
            ),
            None => "no cubin or PTX fits".into(),
        }
    }

    fn descriptions(&self) -> String {
        let mut lines: Vec<String> = self
            .fatbins
            .iter()
            .take(DESCRIBED)
            .map(|fatbin| describe(fatbin))
            .collect();
        if self.fatbins.len() > DESCRIBED {
            lines.push(format!("and {} more", self.fatbins.len() - DESCRIBED));
        }
        lines.iter().map(|line| format!("\n  {line}")).collect()
    }

    /// The flags to add, and the releases that take them where the one that built the file does not.
    fn rebuild(&self) -> String {
        let wanted: BTreeSet<Target> = match self.gpus.as_slice() {
            [] => self.targets().collect(),
            gpus => gpus.iter().copied().collect(),
        };
        let flag =
            |&target: &Target| format!("-gencode {}", ListEntry::cubin_for(target).gencode());
        let built_by = self.binary.images().filter_map(|image| image.toolkit).max();
        let built_by = built_by.and_then(ReleaseInfo::of);
        let lacking = |&target: &Target| {
            let release = built_by.filter(|row| !row.has(target))?.release;
            Some(format!(
                "\nCUDA {release} has no {target}: {}",
                history(target)
            ))
        };
        let caveats: String = wanted.iter().filter_map(lacking).collect();
        format!(
            "rebuild with {}{caveats}",
            joined(wanted.iter().map(flag), " ")
        )
    }
}

fn needs(what: impl Display, Shortfall { needed, driver }: Shortfall) -> String {
    format!("{what} needs driver {needed} or newer, not {driver}")
}

fn upgrade(Shortfall { needed, .. }: Shortfall, otherwise: Option<String>) -> String {
    let otherwise = otherwise.map(|cure| format!(", or {cure}"));
    format!(
        "use driver {needed} or newer{}",
        otherwise.unwrap_or_default()
    )
}

fn older_toolkit(shortfall: Shortfall) -> Option<String> {
    newest_release_for(shortfall.driver).map(|row| format!("rebuild with CUDA {}", row.release))
}

/// A fatbin has no name, so its first kernel is what leads to the source file.
fn describe(fatbin: &Fatbin) -> String {
    let mut kernels = fatbin.kernel_symbols();
    let first = kernels
        .next()
        .map(|symbol| shortened(&demangle(symbol), NAME_WIDTH));
    let subject = match (first, kernels.count()) {
        (None, _) if fatbin.contents.is_some() => "device variables".to_owned(),
        (None, _) => "device code".to_owned(),
        (Some(name), 0) => name,
        (Some(name), more) => format!("{name} and {more} more"),
    };
    let of_kind = |kind: ImageKind| {
        let images = fatbin.images.iter().filter(|image| image.kind == kind);
        let targets: BTreeSet<_> = images.map(|image| &image.target).collect();
        (!targets.is_empty()).then(|| format!("{kind} for {}", joined(targets, ", ")))
    };
    let kinds = [ImageKind::Cubin, ImageKind::Ptx, ImageKind::LtoIr].map(of_kind);
    format!("{subject}: {}", joined(kinds.into_iter().flatten(), "; "))
}
