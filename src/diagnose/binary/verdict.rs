//! Whether one fatbin loads on one GPU.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

use serde::Serialize;

use crate::binary::{Binary, Codec, Fatbin, Image, ImageKind, ModuleRole, Place};
use crate::cuda::{
    DriverVersion, PtxVersion, Release, Target, driver_for_cubins, driver_for_gpu, driver_for_ptx,
    driver_for_zstd, release_of_ptx,
};

/// Where the files are meant to run.
#[derive(Debug, Clone, Default)]
pub struct Deployment {
    pub gpus: Vec<Target>,
    pub driver: Option<DriverVersion>,
    pub no_jit: bool,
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
    fn shortfall(&self, needed: Option<DriverVersion>) -> Option<Shortfall> {
        let (driver, needed) = (self.driver?, needed?);
        (!driver.satisfies(needed)).then_some(Shortfall { needed, driver })
    }
}

/// Sorts best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Cubin,
    /// Relocatable code that fits the GPU, in a file that still awaits its link.
    AfterDeviceLink,
    Jit,
    WillNotLoad,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cubin => "cubin",
            Self::AfterDeviceLink => "after device link",
            Self::Jit => "JIT from PTX",
            Self::WillNotLoad => "will not load",
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shortfall {
    pub needed: DriverVersion,
    pub driver: DriverVersion,
}

/// Why code will not load. Sorts by what is worth telling: an image that nearly fits comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    /// The driver is older than the GPU, whatever the code.
    UnknownGpu,
    NewToolkit(Shortfall, Release),
    Zstd(Shortfall),
    JitForbidden,
    NewPtx(Shortfall, PtxVersion),
    NoImage,
}

/// The best of several is the least.
pub type Outcome = Result<Verdict, Obstacle>;

pub struct Judge<'a> {
    deployment: &'a Deployment,
    /// Objects that await a device link, by their module ids.
    units: HashMap<&'a str, &'a Binary>,
}

impl<'a> Judge<'a> {
    pub fn new(binaries: &'a [Binary], deployment: &'a Deployment) -> Self {
        let objects = binaries.iter().filter(|binary| !binary.kind.is_linked());
        let units = objects.flat_map(|object| {
            object
                .ids(ModuleRole::Relocatable)
                .map(move |id| (id, object))
        });
        Self {
            deployment,
            units: units.collect(),
        }
    }

    /// The outcome of each fatbin that matters, by its index.
    pub fn fatbins(&self, binary: &'a Binary, gpu: Option<Target>) -> Vec<(usize, Outcome)> {
        let inputs = self.link_inputs(binary);
        let relinked = self.relink(&inputs, gpu);
        let input_kernels: HashSet<&String> = inputs
            .iter()
            .flat_map(|input| input.kernel_symbols())
            .collect();
        let outcome = |fatbin: &Fatbin| {
            let own = self.fatbin(fatbin, gpu);
            // Nothing in a fatbin says that a link made it, but its kernels are then the inputs'.
            let mut kernels = fatbin.kernel_symbols().peekable();
            let is_link_output = (kernels.peek().is_some() || input_kernels.is_empty())
                && kernels.all(|kernel| input_kernels.contains(kernel));
            relinked
                .filter(|_| is_link_output)
                .map_or(own, |relinked| own.min(relinked))
        };
        let judged = binary
            .fatbins
            .iter()
            .enumerate()
            .filter(|(_, fatbin)| is_judged(binary, fatbin));
        judged
            .map(|(index, fatbin)| (index, outcome(fatbin)))
            .collect()
    }

    /// The fatbins that went into the device links in `binary`: its own, or those of other objects.
    fn link_inputs(&self, binary: &'a Binary) -> Vec<&'a Fatbin> {
        let holder = |id| match self.units.get(id) {
            Some(&object) if !binary.kind.is_linked() => object,
            _ => binary,
        };
        let holders = binary.ids(ModuleRole::DeviceLinked).map(holder);
        let holders: BTreeMap<&Place, &Binary> =
            holders.map(|holder| (&holder.place, holder)).collect();
        let fatbins = holders.into_values().flat_map(|holder| &holder.fatbins);
        fatbins.filter(|fatbin| fatbin.relocatable).collect()
    }

    /// Where a device link's cubins do not fit, the driver repeats the link from its inputs. Each
    /// must have a cubin or PTX that fits; LTO IR does not serve.
    fn relink(&self, inputs: &[&Fatbin], gpu: Option<Target>) -> Option<Outcome> {
        let best = |input: &&Fatbin| {
            let images = input
                .images
                .iter()
                .filter(|image| image.kind != ImageKind::LtoIr);
            self.best_of(images, gpu)
        };
        let worst = inputs.iter().map(best).max()?;
        Some(worst.and_then(|_| self.jit()))
    }

    fn fatbin(&self, fatbin: &Fatbin, gpu: Option<Target>) -> Outcome {
        // Beside finished code, LTO IR is a leftover that no link will use.
        let is_lto = |image: &Image| image.kind == ImageKind::LtoIr;
        let awaits_link = fatbin.relocatable || fatbin.images.iter().all(is_lto);
        let images = fatbin
            .images
            .iter()
            .filter(|image| awaits_link || !is_lto(image));
        match self.best_of(images, gpu)? {
            Verdict::Cubin if fatbin.relocatable => Ok(Verdict::AfterDeviceLink),
            verdict => Ok(verdict),
        }
    }

    fn best_of<'i>(&self, images: impl Iterator<Item = &'i Image>, gpu: Option<Target>) -> Outcome {
        if self
            .deployment
            .shortfall(gpu.and_then(driver_for_gpu))
            .is_some()
        {
            return Err(Obstacle::UnknownGpu);
        }
        let outcomes = images.map(|image| self.image(image, gpu));
        outcomes.min().unwrap_or(Err(Obstacle::NoImage))
    }

    fn image(&self, image: &Image, gpu: Option<Target>) -> Outcome {
        let target = image.target.cuda().ok_or(Obstacle::NoImage)?;
        let gpu = gpu.unwrap_or(target);
        match image.kind {
            ImageKind::Cubin if target.cubin_loads_on(gpu) => {
                self.driver_reads(image, image.toolkit)?;
                Ok(Verdict::Cubin)
            }
            ImageKind::Ptx if target.ptx_loads_on(gpu) => self.ptx(image),
            ImageKind::LtoIr if target.ptx_loads_on(gpu) => Ok(Verdict::AfterDeviceLink),
            _ => Err(Obstacle::NoImage),
        }
    }

    fn ptx(&self, image: &Image) -> Outcome {
        let origin = image.ptx_version.and_then(release_of_ptx);
        self.driver_reads(image, origin.map(|row| row.release))?;
        let verdict = self.jit()?;
        match (
            self.deployment
                .shortfall(image.ptx_version.and_then(driver_for_ptx)),
            image.ptx_version,
        ) {
            (Some(shortfall), Some(version)) => Err(Obstacle::NewPtx(shortfall, version)),
            _ => Ok(verdict),
        }
    }

    fn jit(&self) -> Outcome {
        if self.deployment.no_jit {
            Err(Obstacle::JitForbidden)
        } else {
            Ok(Verdict::Jit)
        }
    }

    fn driver_reads(&self, image: &Image, toolkit: Option<Release>) -> Result<(), Obstacle> {
        if let Some(release) = toolkit
            && let Some(shortfall) = self.deployment.shortfall(driver_for_cubins(release))
        {
            return Err(Obstacle::NewToolkit(shortfall, release));
        }
        let needed = driver_for_zstd().filter(|_| image.compression == Some(Codec::Zstd));
        let shortfall = self.deployment.shortfall(needed);
        shortfall.map_or(Ok(()), |shortfall| Err(Obstacle::Zstd(shortfall)))
    }
}

/// In a linked file, relocatable fatbins count only as inputs of its device link.
pub fn is_judged(binary: &Binary, fatbin: &Fatbin) -> bool {
    let is_cuda = fatbin
        .images
        .iter()
        .any(|image| image.target.cuda().is_some());
    is_cuda && !fatbin.is_known_empty() && !(fatbin.relocatable && binary.kind.is_linked())
}
