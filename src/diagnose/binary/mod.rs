//! Rules for built files: where their device code loads, and whether it links.

mod explain;
mod modules;
mod verdict;

use std::collections::BTreeMap;

pub use self::verdict::{Deployment, Verdict};
use self::verdict::{Judge, Obstacle};
use super::{Code, Finding};
use crate::binary::Binary;
use crate::cuda::Target;

/// How many fatbins got each verdict on one GPU.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tally {
    /// `None` when only the driver is judged.
    pub gpu: Option<Target>,
    pub fatbins: BTreeMap<Verdict, usize>,
}

impl Tally {
    fn new(gpu: Option<Target>) -> Self {
        Self {
            gpu,
            fatbins: BTreeMap::new(),
        }
    }

    /// The worst of the fatbins' verdicts, if any was judged.
    pub fn verdict(&self) -> Option<Verdict> {
        self.fatbins.keys().next_back().copied()
    }
}

#[derive(Debug, Default)]
pub struct Audit {
    /// One for each GPU, over all files.
    pub tallies: Vec<Tally>,
    /// The same for each file, in the files' order.
    pub tallies_by_file: Vec<Vec<Tally>>,
    pub findings: Vec<Finding>,
}

pub fn audit(binaries: &[Binary], deployment: &Deployment) -> Audit {
    let judge = Judge::new(binaries, deployment);
    let gpus = deployment.rows();
    let mut audit = Audit {
        tallies: gpus.iter().copied().map(Tally::new).collect(),
        ..Audit::default()
    };
    let unknown_gpus = deployment
        .gpus
        .iter()
        .filter_map(|&gpu| explain::unknown_gpu(gpu, deployment));
    audit.findings.extend(unknown_gpus);
    for binary in binaries {
        audit.add(binary, &judge, &gpus);
    }
    if audit.tallies.iter().any(|tally| tally.verdict().is_none()) {
        let message = "there is nothing to judge: no file holds CUDA kernels or variables";
        let fix = "check that these are the files that were built with CUDA";
        audit
            .findings
            .push(Finding::warning(Code::NothingToLoad, message).fix(fix));
    }
    audit.findings.extend(modules::collisions(binaries));
    audit.findings.extend(modules::not_device_linked(binaries));
    audit
}

impl Audit {
    fn add(&mut self, binary: &Binary, judge: &Judge, gpus: &[Option<Target>]) {
        // GPUs on which the same fatbins fail for the same reason share one finding.
        let mut failures: BTreeMap<(Obstacle, Vec<usize>), Vec<Target>> = BTreeMap::new();
        let mut tallies = Vec::new();
        for (&gpu, total) in gpus.iter().zip(&mut self.tallies) {
            let mut tally = Tally::new(gpu);
            let mut failed: BTreeMap<Obstacle, Vec<usize>> = BTreeMap::new();
            for (index, outcome) in judge.fatbins(binary, gpu) {
                let verdict = outcome.unwrap_or(Verdict::WillNotLoad);
                *tally.fatbins.entry(verdict).or_default() += 1;
                *total.fatbins.entry(verdict).or_default() += 1;
                if let Err(obstacle) = outcome {
                    failed.entry(obstacle).or_default().push(index);
                }
            }
            for failure in failed {
                failures.entry(failure).or_default().extend(gpu);
            }
            tallies.push(tally);
        }
        self.tallies_by_file.push(tallies);
        for ((obstacle, indices), gpus) in failures {
            let failure = explain::Failure {
                binary,
                fatbins: indices
                    .iter()
                    .map(|&index| &binary.fatbins[index])
                    .collect(),
                gpus,
            };
            self.findings.extend(failure.finding(obstacle));
        }
    }
}
