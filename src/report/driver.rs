//! What `doctor` shows of the driver, the runtime and the GPUs.

use super::toolchain::row;
use crate::toolchain::{FoundLibrary, InstalledDriver};

/// The rows of `doctor`'s table. `runtime` is the shared runtime that the loader would take.
pub fn rows(driver: &InstalledDriver, runtime: Option<&FoundLibrary>) -> Vec<[String; 2]> {
    let version = match (driver.version, driver.effective_version()) {
        (None, _) if driver.gpus.is_empty() => "none".to_owned(),
        (None, _) => "of unknown version".to_owned(),
        (Some(module), Some(compat)) if compat != module => {
            format!("{module}, serving as {compat} by forward compatibility")
        }
        (Some(module), _) => module.to_string(),
    };
    let mut rows = vec![row("driver", version)];
    rows.extend(driver.library.as_ref().map(|it| row("libcuda", it)));
    rows.extend(runtime.map(|it| row("libcudart", it)));
    rows.extend(driver.gpus.iter().map(|gpu| match gpu.capability {
        Some(capability) => row("GPU", format!("{} ({capability})", gpu.model)),
        None => row("GPU", &gpu.model),
    }));
    rows
}
