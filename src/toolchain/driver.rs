//! The driver and the GPUs. No CUDA call is made, so a broken driver cannot hang or crash cudrive.

use std::path::PathBuf;

use serde::Serialize;

use super::Machine;
use super::driver_library::{DriverKind, DriverLibrary};
use super::loader::FoundLibrary;
use crate::cuda::{DriverVersion, Gpu, Target};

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
    /// The `libcuda.so.1` that the loader takes.
    pub library: Option<FoundLibrary>,
    /// The version of that library, which differs after an upgrade without a reboot.
    pub library_version: Option<DriverVersion>,
    /// The library is that of a `cuda-compat` package, which is made to run on an older module.
    pub is_forward_compatible: bool,
    /// The GPUs that a program here can use. A container build sees its host's module, and no GPU.
    pub gpus: Vec<InstalledGpu>,
    /// Every copy of the library. Those that the loader finds come first, in its order.
    #[serde(skip)]
    pub libraries: Vec<DriverLibrary>,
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
    /// The version that decides which code runs: that of a forward-compatibility library, where one
    /// is in use and newer than the kernel module.
    pub fn effective_version(&self) -> Option<DriverVersion> {
        let mut reached = self.libraries.iter().filter(|it| it.found.is_some());
        let real = reached.find(|it| it.kind != DriverKind::Stub);
        let compat = real.filter(|it| it.kind == DriverKind::ForwardCompatible);
        match (compat.and_then(|library| library.level), self.version) {
            (Some(level), Some(module)) if module.satisfies(level) => Some(module),
            (level, module) => level.or(module),
        }
    }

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
        let libraries = self.driver_libraries();
        let first = libraries.first();
        let (reported, mut gpus): (Vec<_>, Vec<_>) = self.ask_smi().into_iter().unzip();
        if gpus.is_empty() && libraries.iter().any(DriverLibrary::comes_with_a_gpu) {
            gpus = self.gpus_of_module();
            gpus.extend(self.gpu_of_board().filter(|_| gpus.is_empty()));
        }
        let own = libraries.iter().find(|it| it.kind == DriverKind::Own);
        InstalledDriver {
            version: (self.module_version())
                .or(reported.into_iter().flatten().next())
                .or(own.and_then(|it| it.version)),
            library: first.and_then(|it| it.found.clone()),
            library_version: first.and_then(|it| it.version),
            is_forward_compatible: first.is_some_and(|it| it.kind == DriverKind::ForwardCompatible),
            gpus,
            libraries,
        }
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

    /// The GPU of a Jetson board, which is on no bus. Before JetPack 6 there is no `nvidia-smi`.
    fn gpu_of_board(&self) -> Option<InstalledGpu> {
        let file = self.root.system("sys/firmware/devicetree/base/model");
        let gpu = InstalledGpu::of_model(self.root.text(&file)?.trim_end_matches('\0'));
        (gpu.model.contains("NVIDIA") && gpu.capability.is_some()).then_some(gpu)
    }

    /// The driver and each GPU, as `nvidia-smi` reports them. It is the only source under WSL, and
    /// the only one that knows a GPU newer than the table.
    fn ask_smi(&self) -> Vec<(Option<DriverVersion>, InstalledGpu)> {
        let query = [
            "--query-gpu=driver_version,compute_cap,name",
            "--format=csv,noheader",
        ];
        let smi_in = |dir| self.root.file(&self.root.system(dir).join("nvidia-smi"));
        let smi = SMI_DIRS.into_iter().find_map(smi_in);
        let answer = smi.and_then(|smi| self.ask(&smi, &query));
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

/// Reads a row such as `580.65.06, 9.0, NVIDIA H100 80GB HBM3`. Jetson leaves out some numbers.
fn smi_row(row: &str) -> Option<(Option<DriverVersion>, InstalledGpu)> {
    let mut cells = row.splitn(3, ", ");
    let version = cells.next()?.parse().ok();
    let capability = Target::from_bare(&cells.next()?.replace('.', ""));
    let mut gpu = InstalledGpu::of_model(cells.next()?);
    gpu.capability = capability.or(gpu.capability);
    (version.is_some() || gpu.capability.is_some()).then_some((version, gpu))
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
