//! Whether one fatbin loads on one GPU.

use std::fmt;

use serde::Serialize;

use crate::binary::{Codec, Fatbin, Image, ImageKind};
use crate::cuda::{
    DriverVersion, GpuNames, ORIN_JOINS_ITS_FAMILY, PtxVersion, Release, Target, driver_for_cubins,
    driver_for_gpu, driver_for_ptx, driver_for_zstd, newest_release_for, release_of_ptx,
};

/// Where the files are meant to run.
#[derive(Debug, Clone, Default)]
pub struct Deployment {
    pub gpus: Vec<Target>,
    pub gpu_names: GpuNames,
    pub driver: Option<DriverVersion>,
    pub no_jit: bool,
    /// Their size is judged too, against that of an earlier build.
    pub limits_growth: bool,
}

impl Deployment {
    /// The GPUs to judge. `None` stands for whichever GPU an image was built for.
    pub fn rows(&self) -> Vec<Option<Target>> {
        if self.gpus.is_empty() && (self.driver.is_some() || self.no_jit) {
            return vec![None];
        }
        self.gpus.iter().copied().map(Some).collect()
    }

    /// Compares the driver with one that is `needed`, if both are known.
    pub(super) fn driver_gap(&self, needed: Option<DriverVersion>) -> Option<DriverGap> {
        let (driver, needed) = (self.driver?, needed?);
        (!driver.satisfies(needed)).then_some(DriverGap { needed, driver })
    }

    /// Whether the driver is older than `gpu`, or newer than the last one for it.
    fn driver_lacks(&self, gpu: Target) -> bool {
        self.driver_gap(driver_for_gpu(gpu)).is_some()
            || self.driver.is_some_and(|driver| driver.has_dropped(gpu))
    }

    /// Whether `image` is a cubin that runs on `gpu`. For Orin that depends on the release: the
    /// driver's, or the cubin's own, which needs such a driver there.
    pub(super) fn cubin_fits(&self, image: &Image, gpu: Target) -> bool {
        let fits = |target: Target| {
            let of_driver = || Some(newest_release_for(self.driver?)?.release);
            let is_recent = || image.toolkit.max(of_driver()) >= Some(ORIN_JOINS_ITS_FAMILY);
            target.cubin_loads_on(gpu) || (target.cubin_loads_on_recent_orin(gpu) && is_recent())
        };
        image.kind == ImageKind::Cubin && image.target.cuda().is_some_and(fits)
    }
}

/// How a fatbin loads on a GPU, if it does. The best sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LoadVerdict {
    Cubin,
    /// Relocatable code that fits the GPU, in a file that still awaits its link.
    AfterDeviceLink,
    Jit,
    WillNotLoad,
}

impl fmt::Display for LoadVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cubin => "cubin",
            Self::AfterDeviceLink => "after device link",
            Self::Jit => "JIT from PTX",
            Self::WillNotLoad => "will not load",
        })
    }
}

/// A driver that is too old, and the one that is needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DriverGap {
    pub needed: DriverVersion,
    pub driver: DriverVersion,
}

/// Why code will not load. Sorts by what is worth telling: an image that nearly fits comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LoadError {
    /// The driver does not support the GPU, whatever the code.
    UnknownGpu,
    NewToolkit(DriverGap, Release),
    Zstd(DriverGap),
    /// The GPU takes a device link's cubin that some of the link's inputs had no code for.
    LeftOutOfLink,
    JitForbidden,
    /// With `--no-jit`: the inputs fit, but the device link has no cubin that does.
    RelinkForbidden,
    NewPtx(DriverGap, PtxVersion),
    NoImage,
}

/// How code loads, or why it does not. The best of several is the least.
pub type LoadResult = Result<LoadVerdict, LoadError>;

impl Deployment {
    pub(super) fn fatbin(&self, fatbin: &Fatbin, gpu: Option<Target>) -> LoadResult {
        // Beside finished code, LTO IR is a leftover that no link will use.
        let is_lto = |image: &Image| image.kind == ImageKind::LtoIr;
        let awaits_link = fatbin.relocatable || fatbin.images.iter().all(is_lto);
        let images = fatbin
            .images
            .iter()
            .filter(|image| awaits_link || !is_lto(image));
        match self.best_of(images, gpu)? {
            LoadVerdict::Cubin if fatbin.relocatable => Ok(LoadVerdict::AfterDeviceLink),
            verdict => Ok(verdict),
        }
    }

    pub(super) fn best_of<'i>(
        &self,
        images: impl Iterator<Item = &'i Image>,
        gpu: Option<Target>,
    ) -> LoadResult {
        if gpu.is_some_and(|gpu| self.driver_lacks(gpu)) {
            return Err(LoadError::UnknownGpu);
        }
        let results = images.map(|image| self.image(image, gpu));
        results.min().unwrap_or(Err(LoadError::NoImage))
    }

    fn image(&self, image: &Image, gpu: Option<Target>) -> LoadResult {
        let target = image.target.cuda().ok_or(LoadError::NoImage)?;
        let gpu = gpu.unwrap_or(target);
        match image.kind {
            ImageKind::Cubin if self.cubin_fits(image, gpu) => {
                self.driver_reads(image, image.toolkit)?;
                Ok(LoadVerdict::Cubin)
            }
            ImageKind::Ptx if target.ptx_loads_on(gpu) => self.ptx(image),
            ImageKind::LtoIr if target.ptx_loads_on(gpu) => Ok(LoadVerdict::AfterDeviceLink),
            _ => Err(LoadError::NoImage),
        }
    }

    fn ptx(&self, image: &Image) -> LoadResult {
        let origin = image.ptx_version.and_then(release_of_ptx);
        self.driver_reads(image, origin.map(|row| row.release))?;
        let verdict = self.jit()?;
        match (
            self.driver_gap(image.ptx_version.and_then(driver_for_ptx)),
            image.ptx_version,
        ) {
            (Some(driver_gap), Some(version)) => Err(LoadError::NewPtx(driver_gap, version)),
            _ => Ok(verdict),
        }
    }

    fn jit(&self) -> LoadResult {
        if self.no_jit {
            Err(LoadError::JitForbidden)
        } else {
            Ok(LoadVerdict::Jit)
        }
    }

    fn driver_reads(&self, image: &Image, toolkit: Option<Release>) -> Result<(), LoadError> {
        if let Some(release) = toolkit
            && let Some(driver_gap) = self.driver_gap(driver_for_cubins(release))
        {
            return Err(LoadError::NewToolkit(driver_gap, release));
        }
        let needed = driver_for_zstd().filter(|_| image.compression == Some(Codec::Zstd));
        let driver_gap = self.driver_gap(needed);
        driver_gap.map_or(Ok(()), |driver_gap| Err(LoadError::Zstd(driver_gap)))
    }
}
