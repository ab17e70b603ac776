//! The driver and the GPUs. No CUDA call is made, so a broken driver cannot hang or crash cudrive.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Machine;
use crate::cuda::{DriverVersion, Gpu, Target};
use crate::system::files;

/// Where distributions, container runtimes, WSL and NixOS put the driver's library.
const LIBRARY_DIRS: [&str; 8] = [
    "usr/lib/x86_64-linux-gnu",
    "usr/lib/aarch64-linux-gnu",
    "usr/lib/aarch64-linux-gnu/nvidia",
    "usr/lib64",
    "usr/lib",
    "usr/local/nvidia/lib64",
    "usr/lib/wsl/lib",
    "run/opengl-driver/lib",
];
const SMI_DIRS: [&str; 5] = [
    "usr/bin",
    "usr/sbin",
    "usr/local/nvidia/bin",
    "usr/lib/wsl/lib",
    "run/current-system/sw/bin",
];

/// NVIDIA's driver on this machine, and the GPUs that it serves.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct InstalledDriver {
    /// The version of the kernel module where one is loaded, else what `nvidia-smi` or the library
    /// says.
    pub version: Option<DriverVersion>,
    /// The version of `libcuda.so.1`, which differs after an upgrade without a reboot.
    pub library_version: Option<DriverVersion>,
    /// The library is that of a `cuda-compat` package, which is made to run on an older module.
    pub is_forward_compatible: bool,
    /// The GPUs that a program here can use. A container build sees its host's module, and no GPU.
    pub gpus: Vec<InstalledGpu>,
}

/// A GPU of this machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct InstalledGpu {
    pub model: String,
    /// Its compute capability. `None` for a model that neither `nvidia-smi` nor the table
    /// describes.
    pub capability: Option<Target>,
}

impl InstalledGpu {
    fn of_model(model: &str) -> Self {
        Self {
            model: model.trim().to_owned(),
            capability: Gpu::of_model(model).map(|gpu| gpu.capability),
        }
    }
}

impl InstalledDriver {
    /// Each capability once, in ascending order.
    pub fn capabilities(&self) -> Vec<Target> {
        let mut known: Vec<Target> = self.gpus.iter().filter_map(|gpu| gpu.capability).collect();
        known.sort();
        known.dedup();
        known
    }
}

impl Machine<'_> {
    pub fn driver(&self) -> InstalledDriver {
        let library = self.first_file(&LIBRARY_DIRS, "libcuda.so.1");
        let library_version = library
            .as_deref()
            .and_then(|link| self.version_in_name(link));
        let (reported, mut gpus): (Vec<_>, Vec<_>) = self.ask_smi().into_iter().unzip();
        if gpus.is_empty() && library.is_some() {
            gpus = self.gpus_of_module();
        }
        InstalledDriver {
            version: (self.module_version())
                .or(reported.first().copied())
                .or(library_version),
            library_version,
            is_forward_compatible: library.is_some_and(|link| self.is_of_compat_package(&link)),
            gpus,
        }
    }

    fn first_file(&self, dirs: &[&str], name: &str) -> Option<PathBuf> {
        dirs.iter()
            .find_map(|dir| self.root.file(&self.root.system(dir).join(name)))
    }

    fn version_in_name(&self, library: &Path) -> Option<DriverVersion> {
        let real = self.root.resolve(library).ok()?;
        files::name(&real).strip_prefix("libcuda.so.")?.parse().ok()
    }

    /// Whether the driver's library comes from a `cuda-compat` package. Container runtimes link to
    /// the package's file, or mount it among the system's libraries.
    fn is_of_compat_package(&self, library: &Path) -> bool {
        self.root.resolve(library).is_ok_and(|real| {
            let original = format!("cuda*/compat/{}", files::name(&real));
            real.iter().any(|part| part == "compat")
                || !self
                    .root
                    .glob(&self.root.system("usr/local"), &original)
                    .is_empty()
        })
    }

    fn module_version(&self) -> Option<DriverVersion> {
        ["proc/driver/nvidia/version", "sys/module/nvidia/version"]
            .into_iter()
            .find_map(|file| first_version(&self.root.text(&self.root.system(file))?))
    }

    fn gpus_of_module(&self) -> Vec<InstalledGpu> {
        let gpus = self.root.system("proc/driver/nvidia/gpus");
        let gpu = |file: &PathBuf| {
            let text = self.root.text(file)?;
            let model = text.lines().find_map(|line| line.strip_prefix("Model:"))?;
            Some(InstalledGpu::of_model(model))
        };
        let files = self.root.glob(&gpus, "*/information");
        files.iter().filter_map(gpu).collect()
    }

    /// The driver and each GPU, as `nvidia-smi` reports them. It is the only source under WSL, and
    /// the only one that knows a GPU newer than the table.
    fn ask_smi(&self) -> Vec<(DriverVersion, InstalledGpu)> {
        let query = [
            "--query-gpu=driver_version,compute_cap,name",
            "--format=csv,noheader",
        ];
        let answer = self
            .first_file(&SMI_DIRS, "nvidia-smi")
            .and_then(|smi| self.ask(&smi, &query));
        let answer = answer.unwrap_or_default();
        answer.lines().filter_map(smi_row).collect()
    }
}

fn first_version(text: &str) -> Option<DriverVersion> {
    let words = text.lines().next()?.split_whitespace();
    words
        .filter(|word| word.contains('.'))
        .find_map(|word| word.parse().ok())
}

/// Reads a row such as `580.65.06, 9.0, NVIDIA H100 80GB HBM3`.
fn smi_row(row: &str) -> Option<(DriverVersion, InstalledGpu)> {
    let mut cells = row.splitn(3, ", ");
    let version = cells.next()?.parse().ok()?;
    let capability = Target::from_bare(&cells.next()?.replace('.', ""));
    let mut gpu = InstalledGpu::of_model(cells.next()?);
    gpu.capability = capability.or(gpu.capability);
    Some((version, gpu))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_kernel_modules_and_sysfs_give_their_version() {
        for (text, version) in [
            (
                "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.127.05  Tue Oct  8\nGCC version: 12.2.0",
                "550.127.05",
            ),
            (
                "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  565.77  Release Build",
                "565.77",
            ),
            ("580.65.06\n", "580.65.06"),
        ] {
            assert_eq!(first_version(text), version.parse().ok());
        }
        assert_eq!(first_version(""), None);
    }

    #[test]
    fn a_row_without_a_capability_falls_back_on_the_model_and_an_error_is_no_row() {
        let (_, gpu) = smi_row("540.4.0, [N/A], Orin (nvgpu)").unwrap();
        assert_eq!(gpu.capability, Some(Target::plain(87)));
        assert_eq!(smi_row("Failed to initialize NVML: Unknown Error"), None);
    }
}
