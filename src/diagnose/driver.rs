//! Rules about where the toolkit's code will run.

use super::checker::Checker;
use super::driver_range::{driver_has_dropped, driver_knows, driver_to_get};
use super::{Code, Finding, Severity, hidden_driver, loader_cure};
use crate::cuda::{
    DriverVersion, GpuNames, ListEntry, PtxVersion, ReleaseInfo, Target, driver_for_cubins,
    driver_for_ptx, last_driver_for_gpu,
};
use crate::text::either;
use crate::toolchain::{DriverKind, InstalledDriver};

/// The machines that a verdict is about.
#[derive(Clone, Copy)]
struct Site<'a> {
    driver: DriverVersion,
    gpus: &'a [Target],
    /// The driver's files, where it is this machine's.
    installed: Option<&'a InstalledDriver>,
}

impl Checker<'_> {
    /// The findings where `driver` cannot run the code of `entries`; with none, what nvcc makes by
    /// default.
    pub(super) fn driver(
        &self,
        driver: DriverVersion,
        entries: &[ListEntry],
        names: &GpuNames,
    ) -> Vec<Finding> {
        // PTX for an old target is for newer GPUs too.
        let with_cubins = entries.iter().filter(|entry| entry.cubin);
        let gpus: Vec<Target> = with_cubins.map(|entry| entry.target).collect();
        let site = Site {
            driver,
            gpus: &gpus,
            installed: None,
        };
        let mut findings = match self.driver_for_runtime(site) {
            Some(finding) => vec![finding],
            None => {
                let unknown = |entry: &ListEntry| driver_knows(driver, entry.target, names);
                let ptx = self.driver_for_ptx(site, entries);
                ptx.into_iter()
                    .chain(entries.iter().filter_map(unknown))
                    .collect()
            }
        };
        findings.extend(gpus.iter().filter_map(|&gpu| {
            let finding = driver_has_dropped(driver, gpu, &names.label(gpu))?;
            let last = last_driver_for_gpu(gpu)?;
            Some(finding.fix(format!(
                "keep those machines on the {last} branch, and check with --driver {last}\nor stop building for {gpu}"
            )))
        }));
        findings
    }

    /// The findings about the driver and the GPUs of this machine.
    pub(super) fn installed_driver(&self, driver: &InstalledDriver) -> Vec<Finding> {
        let has_library = driver.libraries.iter().any(|it| it.kind == DriverKind::Own);
        if driver.gpus.is_empty() && !(has_library && driver.version.is_some()) {
            let fix = "for -arch=native, set CUDRIVE_NATIVE to the GPUs that will run the code";
            let message = "there is no GPU that programs can use; compiling needs none";
            return vec![Finding::note(Code::NoDriver, message).fix(fix)];
        }
        let gpus = driver.capabilities();
        let mut findings = self.dropped_gpus(driver);
        let site = |version| Site {
            driver: version,
            gpus: &gpus,
            installed: Some(driver),
        };
        findings.extend(mismatch(driver).or_else(|| {
            let site = site(driver.effective_version()?);
            (self.driver_for_runtime(site)).or_else(|| self.driver_for_ptx(site, &[]))
        }));
        findings.extend(gpus.iter().filter_map(|&gpu| self.gpu(gpu)));
        findings
    }

    /// A finding for each GPU that the driver is too new for. Beside one that works it is a
    /// warning, since the old one may only drive a screen.
    fn dropped_gpus(&self, driver: &InstalledDriver) -> Vec<Finding> {
        let Some(version) = driver.effective_version() else {
            return Vec::new();
        };
        let listed = driver.gpus.iter();
        let listed = listed
            .filter_map(|gpu| Some((gpu.capability?, format!("this machine's {}", gpu.model))));
        let dropped = Vec::from_iter(listed.filter(|(gpu, _)| version.has_dropped(*gpu)));
        let has_another = driver.gpus.len() > dropped.len();
        let cards = dropped.is_empty().then(|| self.machine.old_cards());
        let cards = cards.into_iter().flatten().map(|card| {
            let name = format!("the {} GPU at {}", card.architecture, card.address);
            (card.generation, name)
        });
        let finding = |(gpu, name): (Target, String)| {
            let mut finding = driver_has_dropped(version, gpu, &name)?;
            if has_another {
                finding.severity = Severity::Warning;
            }
            Some(finding)
        };
        dropped
            .into_iter()
            .chain(cards)
            .filter_map(finding)
            .collect()
    }

    fn driver_for_runtime(&self, site: Site) -> Option<Finding> {
        let (driver, release) = (site.driver, self.toolkit().release());
        let needed = driver_for_cubins(release).filter(|&needed| !driver.satisfies(needed))?;
        let older_toolkit = self.switch_for(site, |row| {
            driver_for_cubins(row.release).is_some_and(|needed| driver.satisfies(needed))
        });
        let message = format!(
            "driver {driver} runs no program built with CUDA {release}, which needs {needed}"
        );
        let fix = either([
            self.use_compat_package(site, needed),
            upgrade(site, needed),
            older_toolkit,
        ]);
        Some(Finding {
            fix: Some(fix).filter(|fix| !fix.is_empty()),
            ..Finding::error(Code::DriverTooOld, message)
        })
    }

    /// How to move to a release that `serves`, and that still has targets for the GPUs.
    fn switch_for(&self, site: Site, serves: impl Fn(&ReleaseInfo) -> bool) -> Option<String> {
        let has_targets = |row: &ReleaseInfo| site.gpus.iter().all(|&gpu| row.has(gpu));
        self.switch_to_release(|row| serves(row) && has_targets(row))
    }

    /// The command that puts an installed forward-compatibility library to use, if one would serve.
    fn use_compat_package(&self, site: Site, needed: DriverVersion) -> Option<String> {
        let driver = site
            .installed
            .filter(|it| hidden_driver::takes_compat_package(it))?;
        let serves = |level: DriverVersion| {
            level.satisfies(needed) && !site.gpus.iter().any(|&gpu| level.has_dropped(gpu))
        };
        let mut installed = self.machine.compat_libraries().into_iter();
        let library = installed.find(|library| library.level.is_some_and(serves))?;
        let preloaded = driver.library.iter().filter(|it| it.route.is_preload());
        loader_cure::shell_line(
            &self.machine.loader(),
            &Vec::from_iter(preloaded),
            Some(&library.dir),
        )
    }

    /// The finding for a driver that is too old for the toolchain's PTX. It is an error only where
    /// a target has nothing but PTX: a GPU with a cubin never reads the PTX.
    fn driver_for_ptx(&self, site: Site, entries: &[ListEntry]) -> Option<Finding> {
        let (driver, ptx) = (site.driver, self.written_ptx()?);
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
            self.use_compat_package(site, needed),
            upgrade(site, needed),
            self.switch_for(site, |row| driver.satisfies(row.driver)),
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

/// The finding for a library and a kernel module of different versions, where no better library is
/// installed.
fn mismatch(driver: &InstalledDriver) -> Option<Finding> {
    let (library, module) = (driver.library_version?, driver.version?);
    if library == module || driver.is_forward_compatible || hidden_driver::is_hidden(driver) {
        return None;
    }
    let message = format!(
        "the driver's library is {library} and its kernel module {module}, so CUDA calls fail with error 803"
    );
    let fix = match library > module {
        true => "reboot, so that the installed module is loaded".to_owned(),
        false => format!("install the libraries of driver {module}\nor, after a downgrade, reboot"),
    };
    Some(Finding::error(Code::DriverMismatch, message).fix(fix))
}

fn upgrade(site: Site, needed: DriverVersion) -> Option<String> {
    let wanted = driver_to_get(site.driver, needed, site.gpus, "or later")?;
    Some(match site.driver.is_jetsons() {
        true => format!("upgrade to {wanted}"),
        false => format!("upgrade the driver to {wanted}"),
    })
}
