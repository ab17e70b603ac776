//! Rules about where the toolkit's code will run.

use super::checker::Checker;
use super::{Code, Finding, Severity};
use crate::cuda::{
    DriverVersion, ListEntry, PtxVersion, Target, driver_for_cubins, driver_for_gpu, driver_for_ptx,
};
use crate::text::either;
use crate::toolchain::InstalledDriver;

impl Checker<'_> {
    /// The findings where `driver` cannot run the code of `entries`; with none, what nvcc makes by
    /// default.
    pub(super) fn driver(&self, driver: DriverVersion, entries: &[ListEntry]) -> Vec<Finding> {
        if let Some(finding) = self.driver_for_runtime(driver) {
            return vec![finding];
        }
        let unknown_gpus = (entries.iter()).filter_map(|entry| driver_knows(driver, entry.target));
        let ptx = self.driver_for_ptx(driver, entries);
        ptx.into_iter().chain(unknown_gpus).collect()
    }

    /// The findings about the driver and the GPUs of this machine.
    pub(super) fn installed_driver(&self, driver: &InstalledDriver) -> Vec<Finding> {
        let Some(version) = driver
            .version
            .filter(|_| !driver.gpus.is_empty() || driver.library_version.is_some())
        else {
            let fix = "for -arch=native, set CUDRIVE_NATIVE to the GPUs that will run the code";
            let message = "there is no GPU that programs can use; compiling needs none";
            return vec![Finding::note(Code::NoDriver, message).fix(fix)];
        };
        let other_library = driver.library_version.filter(|&library| library != version);
        let mut findings = match other_library {
            Some(library) if driver.is_forward_compatible => self.driver(library, &[]),
            Some(library) => vec![mismatch(library, version)],
            None => self.driver(version, &[]),
        };
        findings.extend(
            driver
                .capabilities()
                .into_iter()
                .filter_map(|gpu| self.gpu(gpu)),
        );
        findings
    }

    fn driver_for_runtime(&self, driver: DriverVersion) -> Option<Finding> {
        let release = self.toolkit().release();
        let needed = driver_for_cubins(release).filter(|&needed| !driver.satisfies(needed))?;
        let older_toolkit = self.switch_to_release(|row| {
            driver_for_cubins(row.release).is_some_and(|needed| driver.satisfies(needed))
        });
        let message = format!(
            "driver {driver} runs no program built with CUDA {release}, which needs {needed}"
        );
        Some(
            Finding::error(Code::DriverTooOld, message)
                .fix(either([Some(upgrade(needed)), older_toolkit])),
        )
    }

    /// The finding for a driver that is too old for the toolchain's PTX. It is an error only where
    /// a target has nothing but PTX: a GPU with a cubin never reads the PTX.
    fn driver_for_ptx(&self, driver: DriverVersion, entries: &[ListEntry]) -> Option<Finding> {
        let ptx = self.written_ptx()?;
        let needed = driver_for_ptx(ptx).filter(|&needed| !driver.satisfies(needed))?;
        let severity = if entries.iter().any(|entry| !entry.cubin) {
            Severity::Error
        } else if entries.is_empty() || entries.iter().any(|entry| entry.ptx) {
            Severity::Warning
        } else {
            return None;
        };
        let message = format!(
            "driver {driver} runs the cubins of CUDA {}, but its PTX {ptx} needs driver {needed}",
            self.toolkit().release()
        );
        let fix = either([
            Some("build a cubin for every GPU that will run the code".to_owned()),
            Some(upgrade(needed)),
            self.switch_to_release(|row| driver.satisfies(row.driver)),
        ]);
        Some(Finding::new(severity, Code::DriverTooOldForPtx, message).fix(fix))
    }

    /// The version of the PTX that the toolchain writes. clang writes the newest PTX that both it
    /// and the toolkit know.
    fn written_ptx(&self) -> Option<PtxVersion> {
        let clang = self.toolchain.clang();
        let clangs = clang.and_then(|clang| clang.release.ptx_for(self.toolkit().release()));
        clangs.or_else(|| self.toolkit().ptx(self.machine))
    }

    fn gpu(&self, gpu: Target) -> Option<Finding> {
        let targets = self.toolkit().targets(self.machine);
        if targets.is_empty() || targets.iter().any(|target| target.cubin_loads_on(gpu)) {
            return None;
        }
        let (severity, what) = if targets.iter().any(|target| target.ptx_loads_on(gpu)) {
            (
                Severity::Warning,
                "only PTX, which the driver compiles at start-up,",
            )
        } else {
            (Severity::Error, "no code")
        };
        let message = format!(
            "{} builds {what} for this machine's {gpu} GPU",
            self.toolkit()
        );
        let fix = self.switch_for_targets(&[gpu]);
        let fix = fix.unwrap_or_else(|| "install a newer toolkit".to_owned());
        Some(Finding::new(severity, Code::UnsupportedGpu, message).fix(fix))
    }
}

fn mismatch(library: DriverVersion, module: DriverVersion) -> Finding {
    let message = format!(
        "the driver's library is {library} and its kernel module {module}, so CUDA calls fail with error 803"
    );
    Finding::error(Code::DriverMismatch, message)
        .fix("reboot, so that the installed module is loaded")
}

/// The finding for a driver that is older than the target's GPUs. It is a warning: one binary may
/// serve old machines and new ones.
pub(super) fn driver_knows(driver: DriverVersion, target: Target) -> Option<Finding> {
    let needed = driver_for_gpu(target).filter(|&needed| !driver.satisfies(needed))?;
    let message = format!("driver {driver} is older than any {target} GPU");
    let fix = format!("give those machines a driver newer than {needed}");
    Some(Finding::warning(Code::DriverTooOldForGpu, message).fix(fix))
}

fn upgrade(needed: DriverVersion) -> String {
    format!("upgrade the driver to {needed} or later")
}
