//! The rule about which `libcuda.so.1` the loader takes.

use super::{Code, Finding, Severity, loader_cure};
use crate::cuda::DRIVER_SONAME;
use crate::text::either;
use crate::toolchain::{DriverKind, DriverLibrary, FoundLibrary, InstalledDriver, Machine};

/// Words in the names of the GPUs that forward compatibility is not for.
const CONSUMER_BRANDS: [&str; 2] = ["geforce", "titan"];

/// Why a copy of the library does not serve this machine.
struct Defect {
    severity: Severity,
    reason: String,
}

/// The finding, if programs do not get a library that works with the kernel module.
pub fn finding(machine: &Machine, driver: &InstalledDriver) -> Option<Finding> {
    // With no GPU no library would work, and a stub is meant: it lets programs start.
    if driver.gpus.is_empty() {
        return None;
    }
    let libraries = &driver.libraries;
    let right = libraries.iter().position(|it| defect(driver, it).is_none());
    let Some(taken) = &driver.library else {
        return out_of_reach(machine, &libraries[right?]);
    };
    let Defect { severity, reason } = defect(driver, &libraries[0])?;
    let message = format!("the loader takes {taken} for the driver, but {reason}");
    let Some(right) = right else {
        // The driver's own library has a rule of its own.
        let is_told = libraries[0].kind != DriverKind::Own;
        let uncover = loader_cure::shell_line(&machine.loader(), &[taken], None)
            .or_else(|| loader_cure::for_the_system(taken))?;
        let fix =
            format!("install the library that comes with the kernel module, and then {uncover}");
        return is_told.then(|| Finding::new(severity, Code::HiddenDriver, message).fix(fix));
    };
    let hiders = libraries[..right].iter().filter_map(|it| it.found.as_ref());
    let (hiders, right): (Vec<&FoundLibrary>, _) = (hiders.collect(), &libraries[right]);
    let hidden = right.dir.join(DRIVER_SONAME);
    let message = format!("{message}\nIt hides {}", hidden.display());
    let stays_behind =
        right.is_out_of_reach || hiders.iter().any(|it| !it.route.precedes_run_path());
    let first = stays_behind.then_some(right.dir.as_path());
    let fix = either([
        loader_cure::shell_line(&machine.loader(), &hiders, first),
        hiders.iter().find_map(|it| loader_cure::for_the_system(it)),
    ]);
    Some(Finding {
        fix: Some(fix).filter(|fix| !fix.is_empty()),
        ..Finding::new(severity, Code::HiddenDriver, message)
    })
}

/// Whether [`finding`] explains why the library in use is not the kernel module's.
pub fn is_hidden(driver: &InstalledDriver) -> bool {
    let mut behind = driver.libraries.iter().skip(1);
    driver.library.is_some() && behind.any(|it| defect(driver, it).is_none())
}

/// Whether the machine's GPUs can use a `cuda-compat` package, as far as their names tell.
pub fn takes_compat_package(driver: &InstalledDriver) -> bool {
    !driver.gpus.iter().any(|gpu| {
        let model = gpu.model.to_lowercase();
        CONSUMER_BRANDS.iter().any(|brand| model.contains(brand))
    })
}

fn defect(driver: &InstalledDriver, library: &DriverLibrary) -> Option<Defect> {
    let defect = |severity, reason: String| Some(Defect { severity, reason });
    let error = |reason| defect(Severity::Error, reason);
    if library.kind == DriverKind::Stub {
        return error("that is the linker's stub, so CUDA calls fail with error 34".into());
    }
    if !library.is_intact && driver.libraries.iter().any(is_working) {
        return error("that file is empty or no library".into());
    }
    let (own, module) = (library.version?, driver.version?);
    let is_compat = library.kind == DriverKind::ForwardCompatible;
    let older = format!(
        "that is the forward-compatibility library {own}, older than the kernel module's {module}"
    );
    match is_compat {
        _ if own == module => None,
        false => error(format!(
            "that is of driver {own} and the kernel module of {module}, so CUDA calls fail with error 803"
        )),
        true if own.branch < module.branch => {
            error(format!("{older}, so CUDA calls fail with error 803"))
        }
        true if own < module => defect(
            Severity::Warning,
            format!("{older}, which it is not made for"),
        ),
        true if !takes_compat_package(driver) => error(
            "that is a forward-compatibility library, which fails on GeForce GPUs with error 804"
                .into(),
        ),
        true => None,
    }
}

fn is_working(library: &DriverLibrary) -> bool {
    library.is_intact && library.kind != DriverKind::Stub
}

fn out_of_reach(machine: &Machine, library: &DriverLibrary) -> Option<Finding> {
    if !library.is_out_of_reach {
        return None;
    }
    let message = format!(
        "the driver's library is in {}, where the loader does not look, so programs find no driver",
        library.dir.display()
    );
    let fix = either([
        loader_cure::shell_line(&machine.loader(), &[], Some(&library.dir)),
        (library.awaits_ldconfig).then(|| "run `ldconfig`, as root".to_owned()),
    ]);
    Some(Finding::error(Code::HiddenDriver, message).fix(fix))
}
