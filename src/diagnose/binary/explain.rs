//! The words for code that will not load: which code, why, and the flags that cure it.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::verdict::{Deployment, DriverGap, LoadError};
use crate::args::Gencode;
use crate::binary::{Binary, Fatbin, ImageKind, demangle};
use crate::cuda::{
    GpuNames, ListEntry, ORIN_JOINS_ITS_FAMILY, Release, ReleaseInfo, Target, Variant,
    driver_for_cubins, newest_release_for, runtime_major,
};
use crate::diagnose::driver_range::{driver_has_dropped, driver_knows, driver_to_get};
use crate::diagnose::targets::history;
use crate::diagnose::{Code, Finding, Severity};
use crate::text::{joined, shortened};

/// How many of a file's failing fatbins one finding describes.
const MAX_DESCRIBED: usize = 3;
/// How much of a kernel's name is shown: enough to search the sources for.
const NAME_WIDTH: usize = 80;

/// Fatbins of one file that fail alike.
pub struct LoadFailure<'a> {
    pub binary: &'a Binary,
    /// How many fail, of how many.
    pub failed: usize,
    pub judged: usize,
    /// Whether a device link is among them.
    pub has_link: bool,
    /// The fatbins themselves or, for a device link, the inputs at fault.
    pub culprits: Vec<&'a Fatbin>,
    /// The GPUs on which they fail. Empty when only the driver is judged.
    pub gpus: Vec<Target>,
    pub gpu_names: &'a GpuNames,
}

/// The finding for a GPU that is too new or too old for the driver. Either is an error here, unlike
/// in `check`: the files are meant for this GPU under this driver.
pub fn unknown_gpu(gpu: Target, deployment: &Deployment) -> Option<Finding> {
    let (driver, names) = (deployment.driver?, &deployment.gpu_names);
    let finding = driver_knows(driver, gpu, names)
        .or_else(|| driver_has_dropped(driver, gpu, &names.label(gpu)))?;
    Some(Finding {
        severity: Severity::Error,
        ..finding
    })
}

/// The finding for a file that needs a shared runtime which the driver is too old for.
pub fn runtime_too_new(binary: &Binary, deployment: &Deployment) -> Option<Finding> {
    binary.needs.iter().find_map(|soname| {
        let release = Release::new(runtime_major(soname)?, 0);
        let driver_gap = deployment.driver_gap(driver_for_cubins(release))?;
        let message = format!(
            "{} will not run: {}",
            binary.location,
            needs(soname, driver_gap)
        );
        let fix = upgrade(driver_gap, &deployment.gpus, older_toolkit(driver_gap));
        Some(
            Finding::error(Code::DriverTooOld, message)
                .fix(fix)
                .at(&binary.location.file),
        )
    })
}

impl LoadFailure<'_> {
    /// The finding that says why they fail. `None` for a cause that is not the file's.
    pub fn finding(&self, error: LoadError) -> Option<Finding> {
        let rebuild = self.rebuild();
        let (code, reason, fix) = match error {
            LoadError::UnknownGpu => return None,
            LoadError::NoImage => (Code::NoKernelImage, self.why_no_image(), rebuild),
            LoadError::JitForbidden => (
                Code::JitNeeded,
                "only PTX fits, and --no-jit asks for a cubin".into(),
                rebuild,
            ),
            LoadError::LeftOutOfLink => (
                Code::NoKernelImage,
                "its device link left out units that had no code for the link's target".into(),
                rebuild,
            ),
            LoadError::RelinkForbidden => (
                Code::JitNeeded,
                "its device link has no cubin that fits, and --no-jit forbids the driver to link again".into(),
                format!("add {} to the device link", gencodes(self.wanted())),
            ),
            LoadError::NewToolkit(driver_gap, release) => (
                Code::DriverTooOld,
                needs(format!("code from CUDA {release}"), driver_gap),
                upgrade(driver_gap, &self.gpus, older_toolkit(driver_gap)),
            ),
            LoadError::Zstd(driver_gap) => (
                Code::DriverTooOld,
                needs("code that is compressed with zstd", driver_gap),
                upgrade(driver_gap, &self.gpus, Some("rebuild without --compress-mode".into())),
            ),
            LoadError::NewPtx(driver_gap, version) => (
                Code::DriverTooOldForPtx,
                needs(format!("only PTX fits, and PTX {version}"), driver_gap),
                upgrade(driver_gap, &self.gpus, Some(rebuild)),
            ),
        };
        let message = format!("{}: {reason}{}", self.headline(), self.descriptions());
        Some(
            Finding::error(code, message)
                .fix(fix)
                .at(&self.binary.location.file),
        )
    }

    fn headline(&self) -> String {
        let location = &self.binary.location;
        let what = match (self.failed, self.judged) {
            (failed, all) if failed == all => location.to_string(),
            (failed, all) => format!("{failed} of the {all} fatbins in {location}"),
        };
        match self.gpus.as_slice() {
            [] => format!("{what} will not load"),
            gpus => {
                let labels = gpus.iter().map(|&gpu| self.gpu_names.label(gpu));
                format!("{what} will not load on {}", joined(labels, ", "))
            }
        }
    }

    fn targets(&self) -> impl Iterator<Item = Target> {
        self.culprits.iter().flat_map(|fatbin| fatbin.targets())
    }

    fn why_no_image(&self) -> String {
        let would_fit_if_plain = |target: &Target| {
            let plain = Target::plain(target.number);
            target.variant == Variant::Specific
                && self.gpus.iter().any(|&gpu| plain.cubin_loads_on(gpu))
        };
        let fits_recent_orin =
            |target: &Target| (self.gpus.iter()).any(|&gpu| target.cubin_loads_on_recent_orin(gpu));
        if let Some(target) = self.targets().find(fits_recent_orin) {
            return format!(
                "no cubin or PTX is sure to fit; Orin runs {target} cubins from CUDA {ORIN_JOINS_ITS_FAMILY} on, and reports disagree about earlier releases"
            );
        }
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
            .culprits
            .iter()
            .take(MAX_DESCRIBED)
            .map(|fatbin| describe(fatbin))
            .collect();
        if self.culprits.len() > MAX_DESCRIBED {
            lines.push(format!("and {} more", self.culprits.len() - MAX_DESCRIBED));
        }
        lines.iter().map(|line| format!("\n  {line}")).collect()
    }

    fn wanted(&self) -> BTreeSet<Target> {
        match self.gpus.as_slice() {
            [] => self.targets().collect(),
            gpus => gpus.iter().copied().collect(),
        }
    }

    /// The flags to add. nvcc takes `-dlto` beside no `-gencode`, so for LTO IR they replace it.
    fn flags(&self) -> String {
        let images = self.culprits.iter().flat_map(|fatbin| &fatbin.images);
        let lto = images.filter(|image| image.kind == ImageKind::LtoIr);
        let mut targets: BTreeSet<Target> = lto.filter_map(|image| image.target.cuda()).collect();
        match (targets.is_empty(), self.has_link) {
            (true, false) => gencodes(self.wanted()),
            (true, true) => format!(
                "{}, in the compiles and the device link",
                gencodes(self.wanted())
            ),
            (false, has_link) => {
                targets.extend(self.wanted());
                let flags = targets
                    .iter()
                    .map(|target| format!("-gencode {}", Gencode::for_lto(*target)));
                let link = has_link
                    .then(|| format!(", and add {} to the device link", gencodes(self.wanted())));
                format!(
                    "{} in place of -arch and -dlto{}",
                    joined(flags, " "),
                    link.unwrap_or_default()
                )
            }
        }
    }

    /// The flags, and the releases that take them where the one that built the file does not.
    fn rebuild(&self) -> String {
        let built_by = self.binary.images().filter_map(|image| image.toolkit).max();
        let built_by = built_by.and_then(ReleaseInfo::of);
        let lacking = |&target: &Target| {
            let release = built_by.filter(|row| !row.has(target))?.release;
            Some(format!(
                "\nCUDA {release} has no {target}: {}",
                history(target)
            ))
        };
        let caveats: String = self.wanted().iter().filter_map(lacking).collect();
        format!("rebuild with {}{caveats}", self.flags())
    }
}

/// The options that make a cubin for each of `targets`.
pub fn gencodes(targets: impl IntoIterator<Item = Target>) -> String {
    let flag = |target| {
        format!(
            "-gencode {}",
            Gencode::for_entry(ListEntry::cubin_for(target))
        )
    };
    joined(targets.into_iter().map(flag), " ")
}

fn needs(what: impl Display, DriverGap { needed, driver }: DriverGap) -> String {
    format!("{what} needs driver {needed} or newer, not {driver}")
}

fn upgrade(gap: DriverGap, gpus: &[Target], otherwise: Option<String>) -> String {
    let wanted = driver_to_get(gap.driver, gap.needed, gpus, "or newer");
    let prefix = if gap.driver.is_jetsons() {
        "use"
    } else {
        "use driver"
    };
    let cures = [wanted.map(|wanted| format!("{prefix} {wanted}")), otherwise];
    joined(cures.into_iter().flatten(), ", or ")
}

fn older_toolkit(driver_gap: DriverGap) -> Option<String> {
    newest_release_for(driver_gap.driver).map(|row| format!("rebuild with CUDA {}", row.release))
}

/// One line on a fatbin: its first kernel, and its images. A fatbin has no name, so the kernel is
/// what leads to the source file.
fn describe(fatbin: &Fatbin) -> String {
    let mut kernels = fatbin.kernel_symbols();
    let first = kernels
        .next()
        .map(|symbol| shortened(&demangle(symbol), NAME_WIDTH));
    let what = match (first, kernels.count()) {
        (None, _) if fatbin.is_link_output && fatbin.is_known_empty() => {
            "an empty device link".to_owned()
        }
        (None, _) if fatbin.is_known_empty() => "device functions".to_owned(),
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
    format!("{what}: {}", joined(kinds.into_iter().flatten(), "; "))
}
