//! The range of drivers that support a GPU, as findings and as words for a cure.

use super::{Code, Finding};
use crate::cuda::{DriverVersion, GpuNames, RELEASES, Target, driver_for_gpu, last_driver_for_gpu};

/// The finding for a driver that is older than the target's GPUs. It is a warning: one binary may
/// serve old machines and new ones.
pub(super) fn driver_knows(
    driver: DriverVersion,
    target: Target,
    names: &GpuNames,
) -> Option<Finding> {
    let needed = driver_for_gpu(target).filter(|&needed| !driver.satisfies(needed))?;
    let message = format!(
        "driver {driver} is older than any {} GPU",
        names.label(target)
    );
    let fix = format!("give those machines a driver newer than {needed}");
    Some(Finding::warning(Code::DriverTooOldForGpu, message).fix(fix))
}

/// The finding for a driver that no longer supports `gpu`, which is called `name`.
pub(super) fn driver_has_dropped(
    driver: DriverVersion,
    gpu: Target,
    name: &str,
) -> Option<Finding> {
    let last = last_driver_for_gpu(gpu).filter(|_| driver.has_dropped(gpu))?;
    let message = format!("driver {driver} no longer supports {name}: its last branch is {last}");
    let fix = format!("use a driver of the {last} branch");
    Some(Finding::error(Code::DriverTooNewForGpu, message).fix(fix))
}

/// The drivers to move to from `driver`, in words: `needed` and those after it, as far as they
/// support `gpus`. `None` if `needed` itself does not. `onwards` ends an open range.
pub(super) fn driver_to_get(
    driver: DriverVersion,
    needed: DriverVersion,
    gpus: &[Target],
    onwards: &str,
) -> Option<String> {
    if driver.is_jetsons() {
        let release = RELEASES
            .iter()
            .find(|row| row.driver.satisfies(needed))?
            .release;
        return Some(format!(
            "the driver of a JetPack with CUDA {release} {onwards}"
        ));
    }
    match gpus
        .iter()
        .filter_map(|&gpu| last_driver_for_gpu(gpu))
        .min()
    {
        None => Some(format!("{needed} {onwards}")),
        Some(last) if last.branch < needed.branch => None,
        Some(last) => Some(format!("{needed} {onwards}, up to the {last} branch")),
    }
}
