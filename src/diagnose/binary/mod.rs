//! Rules for built files: where their device code loads, and whether it links.

pub mod baseline;
mod checker;
mod explain;
mod modules;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};

use self::checker::{FatbinResult, FileFatbins, LoadChecker};
use self::verdict::LoadError;
pub use self::verdict::{Deployment, LoadVerdict};
use super::{Code, Finding, Severity};
use crate::binary::{Binary, Location, Unreadable};
use crate::cuda::{GpuNames, Target};
use crate::text::some_of;

/// How many fatbins got each verdict on one GPU.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VerdictCounts {
    /// The GPU, or `None` when only the driver is judged.
    pub gpu: Option<Target>,
    pub fatbins: BTreeMap<LoadVerdict, usize>,
}

impl VerdictCounts {
    fn new(gpu: Option<Target>) -> Self {
        Self {
            gpu,
            fatbins: BTreeMap::new(),
        }
    }

    /// The worst of the fatbins' verdicts, if any was judged.
    pub fn verdict(&self) -> Option<LoadVerdict> {
        self.fatbins.keys().next_back().copied()
    }
}

/// Where a set of files loads, and what is wrong with them.
#[derive(Debug, Default)]
pub struct LoadReport {
    /// The counts for each GPU, over all files.
    pub tallies: Vec<VerdictCounts>,
    /// The same for each file, in the files' order.
    pub tallies_by_file: Vec<Vec<VerdictCounts>>,
    pub gpu_names: GpuNames,
    pub findings: Vec<Finding>,
}

/// Judges every file for every GPU of the deployment, and applies the rules for `-rdc` code.
pub fn check_loading(binaries: &[Binary], deployment: &Deployment) -> LoadReport {
    let checker = LoadChecker::new(binaries, deployment);
    let gpus = deployment.rows();
    let mut loading = LoadReport {
        tallies: gpus.iter().copied().map(VerdictCounts::new).collect(),
        gpu_names: deployment.gpu_names.clone(),
        ..LoadReport::default()
    };
    let unknown_gpus = deployment
        .gpus
        .iter()
        .filter_map(|&gpu| explain::unknown_gpu(gpu, deployment));
    loading.findings.extend(unknown_gpus);
    for binary in binaries {
        let before = loading.findings.len();
        loading.add(binary, &checker.fatbins_of(binary), &gpus);
        if !(loading.findings[before..].iter()).any(|it| it.code == Code::DriverTooOld) {
            (loading.findings).extend(explain::runtime_too_new(binary, deployment));
        }
    }
    let is_judged = !gpus.is_empty() || deployment.limits_growth;
    let unreadable = |binary| unreadable(binary, is_judged);
    loading
        .findings
        .extend(binaries.iter().filter_map(unreadable));
    let unlinked = modules::not_device_linked(binaries);
    if unlinked.is_empty() && binaries.iter().all(|it| it.unreadable.is_empty()) {
        loading
            .findings
            .extend(no_device_code(binaries, &loading.tallies));
    }
    loading.findings.extend(modules::collisions(binaries));
    loading.findings.extend(unlinked);
    loading
}

/// The warning for binaries that have no bytes. It is no error, because packages hold such files as
/// placeholders.
pub fn empty_files(locations: &[Location]) -> Option<Finding> {
    let first = locations.first()?;
    let message = format!(
        "these files are empty, as after a build that was cut short: {}",
        some_of(locations)
    );
    let fix = "build or download again; for a placeholder, add --allow empty-binary";
    Some(
        Finding::warning(Code::EmptyBinary, message)
            .fix(fix)
            .at(&first.file),
    )
}

/// The finding for a file with device code that no reader knows. A verdict on part of a file is no
/// verdict, so it is an error where one was asked for.
pub fn unreadable(binary: &Binary, is_judged: bool) -> Option<Finding> {
    binary.unreadable.first()?;
    let message = format!(
        "{} holds device code that cudrive cannot read, and that this report leaves out: {}",
        binary.location,
        some_of(&Vec::from_iter(&binary.unreadable))
    );
    let severity = if is_judged {
        Severity::Error
    } else {
        Severity::Warning
    };
    let first = match binary.unreadable.contains(&Unreadable::HostIr) {
        true => "inspect the linked program or library",
        false => "update cudrive",
    };
    let fix = format!("{first}; to judge the rest alone, add --allow unreadable-image");
    Some(
        Finding::new(severity, Code::UnreadableImage, message)
            .fix(fix)
            .at(&binary.location.file),
    )
}

/// The finding for files that have nothing to judge. A verdict on nothing would pass. Beside
/// others, a file with only host code is no fault: `*.o` names some.
fn no_device_code(binaries: &[Binary], tallies: &[VerdictCounts]) -> Option<Finding> {
    let fix = "check that these are the files that were built with CUDA";
    if tallies.first()?.verdict().is_none() {
        let message = "there is nothing to judge: no file holds CUDA kernels or variables";
        return Some(Finding::warning(Code::NothingToLoad, message).fix(fix));
    }
    let bare = (binaries.iter()).filter(|it| it.fatbins.is_empty() && !it.is_listed_for_needs);
    let locations: Vec<_> = bare.map(|binary| &binary.location).collect();
    (!locations.is_empty()).then(|| {
        let message = format!("no device code, and so no verdict: {}", some_of(&locations));
        Finding::note(Code::NothingToLoad, message)
    })
}

/// The fatbins of a file that fail on a GPU for one reason.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct FailedFatbins {
    judged: Vec<usize>,
    culprits: BTreeSet<usize>,
}

impl LoadReport {
    fn add(&mut self, binary: &Binary, file: &FileFatbins, gpus: &[Option<Target>]) {
        // GPUs on which the same fatbins fail for the same reason share one finding.
        let mut failures: BTreeMap<(LoadError, FailedFatbins), Vec<Target>> = BTreeMap::new();
        let mut tallies = Vec::new();
        for (&gpu, total) in gpus.iter().zip(&mut self.tallies) {
            let mut tally = VerdictCounts::new(gpu);
            let mut failed: BTreeMap<LoadError, FailedFatbins> = BTreeMap::new();
            for (index, FatbinResult { result, culprits }) in
                file.results(gpu).into_iter().enumerate()
            {
                let verdict = result.unwrap_or(LoadVerdict::WillNotLoad);
                *tally.fatbins.entry(verdict).or_default() += 1;
                *total.fatbins.entry(verdict).or_default() += 1;
                if let Err(error) = result {
                    let failed = failed.entry(error).or_default();
                    failed.judged.push(index);
                    failed.culprits.extend(culprits);
                }
            }
            for failure in failed {
                failures.entry(failure).or_default().extend(gpu);
            }
            tallies.push(tally);
        }
        self.tallies_by_file.push(tallies);
        for ((error, FailedFatbins { judged, culprits }), gpus) in failures {
            let failure = explain::LoadFailure {
                binary,
                failed: judged.len(),
                judged: file.judged,
                has_link: judged
                    .iter()
                    .any(|&index| file.fatbins[index].is_link_output),
                culprits: culprits.iter().map(|&index| file.fatbins[index]).collect(),
                gpus,
                gpu_names: &self.gpu_names,
            };
            self.findings.extend(failure.finding(error));
        }
    }
}
