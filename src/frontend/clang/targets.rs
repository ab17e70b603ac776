//! From `-arch`, `-code` and `-gencode` to the images of a fatbin.

use std::collections::BTreeMap;

use crate::args::{Gencode, Mode, Opt, Request, TargetName};
use crate::binary::ImageKind;
use crate::cuda::{Target, Variant};
use crate::error::{Error, Result};

/// One cubin or PTX that a fatbin is to hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PlannedImage {
    pub kind: ImageKind,
    pub target: Target,
    /// The target of the PTX that it is, or is assembled from.
    pub arch: Target,
}

impl PlannedImage {
    fn cubin(target: Target) -> Self {
        Self {
            kind: ImageKind::Cubin,
            target,
            arch: target,
        }
    }

    fn ptx(target: Target) -> Self {
        Self {
            kind: ImageKind::Ptx,
            ..Self::cubin(target)
        }
    }
}

/// All the images of a fatbin, in command-line order and each once. There is at least one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlannedImages(Vec<PlannedImage>);

impl PlannedImages {
    /// The images that a request asks for, on a toolkit whose targets are `known`.
    pub fn of(request: &Request, known: &[Target], default: Target) -> Result<Self> {
        let asked = request.targets();
        let mut all = Vec::new();
        for gencode in &asked.gencodes {
            all.extend(gencode_images(gencode)?);
        }
        let one_file = matches!(request.mode(), Mode::Ptx | Mode::Cubin | Mode::Preprocess);
        match &asked.arch {
            Some(arch) if !asked.codes.is_empty() => all.extend(code_images(arch, &asked.codes)?),
            None if !asked.codes.is_empty() => {
                return Err(Error::new("-code needs a virtual -arch").fix("add -arch=compute_NN"));
            }
            None if !all.is_empty() => {}
            None | Some(TargetName::Native) => all.extend(real(default, one_file)),
            Some(TargetName::All) => all.extend(every(known, |_| true)),
            Some(TargetName::AllMajor) => all.extend(every(known, |it| it.number % 10 == 0)),
            Some(TargetName::Virtual(arch)) => all.push(PlannedImage::ptx(*arch)),
            Some(TargetName::Real(target)) => all.extend(real(*target, one_file)),
            Some(name) => return Err(Target::bad_name(name)),
        }
        let mut images = Vec::new();
        for image in all {
            if !images.contains(&image) {
                images.push(image);
            }
        }
        Ok(Self(images))
    }

    pub fn iter(&self) -> impl Iterator<Item = PlannedImage> {
        self.0.iter().copied()
    }

    /// Every target that an image is for, or is made from.
    pub fn targets(&self) -> Vec<Target> {
        self.iter().flat_map(|it| [it.target, it.arch]).collect()
    }

    pub fn cubins(&self) -> impl Iterator<Item = PlannedImage> {
        self.iter().filter(|image| image.kind == ImageKind::Cubin)
    }

    /// The targets that clang compiles for, in command-line order.
    pub fn archs(&self) -> Vec<Target> {
        let mut archs: Vec<_> = Vec::new();
        for PlannedImage { arch, .. } in self.iter() {
            if !archs.contains(&arch) {
                archs.push(arch);
            }
        }
        archs
    }

    pub fn first_arch(&self) -> Target {
        self.0[0].arch
    }

    /// The value of `__CUDA_ARCH_LIST__`.
    pub fn arch_list(&self) -> String {
        let named = self.iter().map(|image| image.arch.number);
        let sorted: BTreeMap<_, _> = named.map(|n| (n, format!("{n}0"))).collect();
        Vec::from_iter(sorted.into_values()).join(",")
    }
}

/// The error for an option that writes one file, where the request has no one target for it.
pub fn one_target_only(opt: Opt) -> Error {
    Error::new(format!(
        "{opt} needs exactly one target, and a cubin needs a real one"
    ))
    .fix("name one, such as -arch=sm_80")
}

/// The images of `-arch=sm_NN`: a cubin and its PTX. For `a` and `f`, also PTX that later GPUs can load.
fn real(target: Target, one_file: bool) -> Vec<PlannedImage> {
    let portable = (target.variant != Variant::Plain && !one_file)
        .then(|| PlannedImage::ptx(Target::plain(target.number)));
    let own = [PlannedImage::cubin(target), PlannedImage::ptx(target)];
    portable.into_iter().chain(own).collect()
}

/// The images of `-arch=all` and `all-major`: a cubin for the oldest target and each `wanted` one,
/// and PTX for the first target of the newest major version.
fn every(known: &[Target], wanted: impl Fn(Target) -> bool) -> Vec<PlannedImage> {
    let plain = || {
        known
            .iter()
            .copied()
            .filter(|it| it.variant == Variant::Plain)
    };
    let cubins = plain().filter(|&target| wanted(target) || plain().next() == Some(target));
    let newest = plain().rfind(|target| target.number % 10 == 0);
    let ptx = newest.map(PlannedImage::ptx);
    cubins.map(PlannedImage::cubin).chain(ptx).collect()
}

fn gencode_images(gencode: &Gencode) -> Result<Vec<PlannedImage>> {
    match gencode {
        Gencode::Codes { arch, codes } => code_images(arch, codes),
        Gencode::Invalid(text) => Err(Error::new(format!(
            "-gencode {text} names no arch and code"
        ))
        .fix("write it like -gencode arch=compute_80,code=sm_80")),
    }
}

/// An image for each of `codes`, all made from the PTX for `arch`.
fn code_images(arch: &TargetName, codes: &[TargetName]) -> Result<Vec<PlannedImage>> {
    match arch {
        TargetName::Virtual(arch) => codes.iter().map(|code| code_image(*arch, code)).collect(),
        TargetName::Invalid(text) if text.starts_with("compute_") => Err(Target::bad_name(arch)),
        _ => Err(Error::new(format!("the arch '{arch}' must be virtual"))
            .fix("write it like compute_80, and put sm_80 under code")),
    }
}

fn code_image(arch: Target, code: &TargetName) -> Result<PlannedImage> {
    let no_lto = || {
        Error::new(format!(
            "the clang front end cannot make {code}: only cicc writes LTO IR"
        ))
        .fix("ask for sm_NN in its place, or use --frontend=nvidia on a toolkit with nvcc")
    };
    match *code {
        TargetName::Real(target) if arch.ptx_loads_on(target) => Ok(PlannedImage {
            arch,
            ..PlannedImage::cubin(target)
        }),
        TargetName::Virtual(target) if target == arch => Ok(PlannedImage::ptx(arch)),
        TargetName::Real(target) | TargetName::Virtual(target) => Err(Error::new(format!(
            "Incompatible code generation requested: arch='compute_{}', code='{code}'",
            arch.bare()
        ))
        .fix(format!("use arch=compute_{}", target.bare()))),
        TargetName::Lto(_) => Err(no_lto()),
        TargetName::Invalid(ref text) if text.starts_with("lto_") => Err(no_lto()),
        _ => Err(Target::bad_name(code)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::args::CommandLine;
    use crate::config::Environment;
    use crate::cuda::{Release, ReleaseInfo};

    fn images(line: &str) -> Result<String> {
        let words = line.split(' ').map(Into::into);
        let request = CommandLine::parse(words, &Environment::default())?.request;
        let row = ReleaseInfo::of(Release::new(13, 0)).unwrap();
        let images = PlannedImages::of(&request, &row.targets(), row.default_target)?;
        let name = |image: PlannedImage| match image.kind {
            ImageKind::Cubin => format!("{}>{}", image.arch.bare(), image.target),
            _ => image.target.bare(),
        };
        Ok(Vec::from_iter(images.iter().map(name)).join(" "))
    }

    #[test]
    fn each_form_gives_nvccs_images() {
        for (line, expected) in [
            ("-c", "75>sm_75 75"),
            ("-arch=compute_80", "80"),
            ("-arch=sm_90a", "90 90a>sm_90a 90a"),
            ("-arch=sm_90a -ptx", "90a>sm_90a 90a"),
            ("-arch=compute_80 -code=sm_80,sm_86", "80>sm_80 80>sm_86"),
            (
                "-gencode code=\"sm_86,compute_80\",arch=compute_80",
                "80>sm_86 80",
            ),
            (
                "-gencode arch=compute_80,code=[sm_80] -arch=sm_80",
                "80>sm_80 80",
            ),
            (
                "-arch=all-major",
                "75>sm_75 80>sm_80 90>sm_90 100>sm_100 110>sm_110 120>sm_120 120",
            ),
        ] {
            assert_eq!(images(line).unwrap(), expected, "{line}");
        }
    }

    #[test]
    fn what_nvcc_refuses_is_refused() {
        for line in [
            "-code=sm_80",
            "-arch=sm_80 -code=sm_80",
            "-arch=sm_80,sm_90",
            "-gencode arch=compute_80",
            "-gencode arch=compute_80,code=",
            "-gencode arch=compute_80,code=sm_75",
            "-gencode arch=compute_80,code=compute_86",
            "-gencode arch=compute_90a,code=sm_100",
        ] {
            assert!(images(line).is_err(), "{line}");
        }
    }
}
