//! Which fatbins of a file are judged, and what the inputs of a device link mean for its output.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::verdict::{Deployment, LoadError, LoadResult, LoadVerdict};
use crate::binary::{Binary, Fatbin, Image, ImageKind, Location, ModuleRole};
use crate::cuda::Target;

/// Stands for a device link with no image, which leaves all the linking to the driver.
static DEFERRED_LINK: Fatbin = Fatbin {
    relocatable: false,
    is_link_output: true,
    digest: None,
    name: None,
    images: Vec::new(),
    contents: None,
};

/// Decides which fatbins of each file need a verdict, given all the files of one call.
pub struct LoadChecker<'a> {
    deployment: &'a Deployment,
    /// Objects that await a device link, by their module ids.
    units: HashMap<&'a str, &'a Binary>,
}

/// The fatbins of one file that bear on whether it loads.
pub struct FileFatbins<'a> {
    deployment: &'a Deployment,
    /// Those that get a verdict, and then the inputs of their device links.
    pub fatbins: Vec<&'a Fatbin>,
    /// How many of `fatbins`, from the start, get a verdict.
    pub judged: usize,
}

/// What becomes of one fatbin on one GPU.
pub struct FatbinResult {
    pub result: LoadResult,
    /// The fatbins to name, by their index in [`FileFatbins`]: itself, or the inputs that fail its
    /// link.
    pub culprits: Vec<usize>,
}

impl<'a> LoadChecker<'a> {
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

    pub fn fatbins_of(&self, binary: &'a Binary) -> FileFatbins<'a> {
        let inputs = self.link_inputs(binary);
        let has_content = |fatbin: &Fatbin| !fatbin.is_known_empty();
        // A link for the wrong target comes out empty, and the driver must repeat it all the same.
        let lost_everything = inputs.iter().copied().any(has_content)
            && !(binary.fatbins.iter()).any(|fatbin| fatbin.is_link_output && has_content(fatbin));
        let is_judged = |fatbin: &&Fatbin| {
            fatbin.targets().next().is_some()
                && (has_content(fatbin) || (fatbin.is_link_output && lost_everything))
                && !(fatbin.relocatable && binary.kind.is_linked())
        };
        let mut fatbins: Vec<&Fatbin> = binary.fatbins.iter().filter(is_judged).collect();
        if binary.host.has_deferred_link && inputs.iter().copied().any(has_content) {
            fatbins.push(&DEFERRED_LINK);
        }
        let judged = fatbins.len();
        fatbins.extend(inputs);
        FileFatbins {
            deployment: self.deployment,
            fatbins,
            judged,
        }
    }

    /// The fatbins that went into the device links in `binary`: its own, or those of other objects.
    /// Nothing says which input went into which link, so a file's links are taken together.
    fn link_inputs(&self, binary: &'a Binary) -> Vec<&'a Fatbin> {
        let holder = |id| match self.units.get(id) {
            Some(&object) if !binary.kind.is_linked() => object,
            _ => binary,
        };
        let holders = binary.ids(ModuleRole::DeviceLinked).map(holder);
        let holders: BTreeMap<&Location, &Binary> =
            holders.map(|holder| (&holder.location, holder)).collect();
        holders
            .into_values()
            .flat_map(Binary::relocatable_fatbins)
            .collect()
    }
}

impl FileFatbins<'_> {
    /// The result on `gpu` of each fatbin that is judged. With no `gpu`, each image is judged on
    /// its own target.
    pub fn results(&self, gpu: Option<Target>) -> Vec<FatbinResult> {
        let relink = self.relink(gpu);
        let mut left_out = self.left_out(gpu);
        let result_of = |(index, fatbin): (usize, &&Fatbin)| {
            let own = self.deployment.fatbin(fatbin, gpu);
            let (result, culprits) = match &relink {
                _ if !fatbin.is_link_output => (own, vec![index]),
                _ if own.is_ok() && !left_out.is_empty() => {
                    (Err(LoadError::LeftOutOfLink), std::mem::take(&mut left_out))
                }
                Some(relink) if own.is_err() && relink.result <= own => {
                    match relink.culprits.as_slice() {
                        // A link with no image has no targets to name, but its first input has.
                        [] if fatbin.images.is_empty() => (relink.result, vec![self.judged]),
                        [] => (relink.result, vec![index]),
                        inputs => (relink.result, inputs.to_vec()),
                    }
                }
                _ => (own, vec![index]),
            };
            FatbinResult { result, culprits }
        };
        self.fatbins[..self.judged]
            .iter()
            .enumerate()
            .map(result_of)
            .collect()
    }

    fn inputs(&self) -> impl Iterator<Item = (usize, &Fatbin)> {
        self.fatbins.iter().copied().enumerate().skip(self.judged)
    }

    /// What would come of the driver's repeating the device link from its inputs, as it does where
    /// the link's cubins do not fit. Each input must have a cubin or PTX that fits; LTO IR does not
    /// serve.
    fn relink(&self, gpu: Option<Target>) -> Option<FatbinResult> {
        let best = |(index, input): (usize, &Fatbin)| {
            let images = input
                .images
                .iter()
                .filter(|image| image.kind != ImageKind::LtoIr);
            (index, self.deployment.best_of(images, gpu))
        };
        let results: Vec<(usize, LoadResult)> = self.inputs().map(best).collect();
        let worst = results.iter().map(|&(_, result)| result).max()?;
        let failing = results
            .iter()
            .filter(|(_, result)| worst.is_err() && *result == worst);
        Some(FatbinResult {
            result: match worst {
                Ok(_) if self.deployment.no_jit => Err(LoadError::RelinkForbidden),
                worst => worst.map(|_| LoadVerdict::Jit),
            },
            culprits: failing.map(|&(index, _)| index).collect(),
        })
    }

    /// The inputs whose kernels or variables are not in the cubins that `gpu` takes. nvlink only
    /// warns of an input with no code for the link's target, and goes on without it.
    fn left_out(&self, gpu: Option<Target>) -> Vec<usize> {
        let links = self.fatbins[..self.judged]
            .iter()
            .filter(|fatbin| fatbin.is_link_output);
        let mut targets = HashSet::new();
        let mut linked_kernels = HashSet::new();
        for link in links {
            let taken = taken_targets(self.deployment, link, gpu);
            let kernels = link.contents.iter().flat_map(|contents| &contents.kernels);
            let is_taken =
                |image: &Image| image.target.cuda().is_some_and(|of| taken.contains(&of));
            linked_kernels.extend(
                kernels
                    .filter(|(_, of)| of.iter().any(|code| is_taken(&link.images[code.image])))
                    .map(|(symbol, _)| symbol),
            );
            targets.extend(taken);
        }
        let is_left_out = |input: &Fatbin| {
            let serves = |image: &Image| {
                (targets.iter()).any(|&target| links_for(self.deployment, image, target))
            };
            // Another input may have the same instances of a template.
            let mut kernels = input.kernel_symbols().peekable();
            let is_made_up_for =
                kernels.peek().is_some() && kernels.all(|kernel| linked_kernels.contains(kernel));
            !input.is_known_empty() && !input.images.iter().any(serves) && !is_made_up_for
        };
        self.inputs()
            .filter(|(_, input)| is_left_out(input))
            .map(|(index, _)| index)
            .collect()
    }
}

/// What `link` was or will be linked for on `gpu`: the nearest of its cubins, else the GPU itself.
fn taken_targets(deployment: &Deployment, link: &Fatbin, gpu: Option<Target>) -> Vec<Target> {
    let Some(gpu) = gpu else {
        return link.targets().collect();
    };
    let fitting = link
        .images
        .iter()
        .filter(|image| deployment.cubin_fits(image, gpu));
    let nearest = fitting.filter_map(|image| image.target.cuda()).max();
    vec![nearest.unwrap_or(gpu)]
}

/// Whether a link for `target` can use the image.
fn links_for(deployment: &Deployment, image: &Image, target: Target) -> bool {
    image.target.cuda().is_some_and(|own| match image.kind {
        ImageKind::Cubin => deployment.cubin_fits(image, target),
        ImageKind::Ptx | ImageKind::LtoIr => own.ptx_loads_on(target),
        ImageKind::Hip => false,
    })
}
