//! From `-arch`, `-code` and `-gencode` to the images of a fatbin.

use std::collections::BTreeMap;

use crate::args::{Mode, Opt, Request};
use crate::binary::ImageKind;
use crate::cuda::{Target, Variant};
use crate::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Image {
    pub kind: ImageKind,
    pub target: Target,
    /// The target of the PTX that it is, or is assembled from.
    pub arch: Target,
}

impl Image {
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

/// In command-line order, each once. Never empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Images(Vec<Image>);

impl Images {
    pub fn asked(request: &Request, known: &[Target], default: Target) -> Result<Self> {
        let mut all = Vec::new();
        for spec in request.values(Opt::Gencode) {
            all.extend(gencode(&spec.to_string_lossy())?);
        }
        let codes = request.list(Opt::Code).join(",".as_ref());
        let codes = codes.to_string_lossy();
        let arch = request.value(Opt::Arch).map(|arch| arch.to_string_lossy());
        let one_file = matches!(request.mode(), Mode::Ptx | Mode::Cubin | Mode::Preprocess);
        match arch.as_deref() {
            Some(arch) if !codes.is_empty() => all.extend(coded(arch, &codes)?),
            None if !codes.is_empty() => {
                return Err(Error::new("-code needs a virtual -arch").fix("add -arch=compute_NN"));
            }
            None if !all.is_empty() => {}
            None | Some("native") => all.extend(real(default, one_file)),
            Some("all") => all.extend(every(known, |_| true)),
            Some("all-major") => all.extend(every(known, |target| target.number % 10 == 0)),
            Some(arch) if arch.starts_with("compute_") => all.push(Image::ptx(arch.parse()?)),
            Some(arch) => all.extend(real(arch.parse()?, one_file)),
        }
        let mut images = Vec::new();
        for image in all {
            if !images.contains(&image) {
                images.push(image);
            }
        }
        Ok(Self(images))
    }

    pub fn iter(&self) -> impl Iterator<Item = Image> {
        self.0.iter().copied()
    }

    /// Every target that an image is for, or is made from.
    pub fn targets(&self) -> Vec<Target> {
        self.iter().flat_map(|it| [it.target, it.arch]).collect()
    }

    pub fn cubins(&self) -> impl Iterator<Item = Image> {
        self.iter().filter(|image| image.kind == ImageKind::Cubin)
    }

    /// The targets that clang compiles for, in command-line order.
    pub fn archs(&self) -> Vec<Target> {
        let mut archs: Vec<_> = Vec::new();
        for Image { arch, .. } in self.iter() {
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

/// `-arch=sm_NN`: a cubin and its PTX. For `a` and `f`, also PTX that later GPUs can load.
fn real(target: Target, one_file: bool) -> Vec<Image> {
    let portable = (target.variant != Variant::Plain && !one_file)
        .then(|| Image::ptx(Target::plain(target.number)));
    let own = [Image::cubin(target), Image::ptx(target)];
    portable.into_iter().chain(own).collect()
}

/// A cubin for the oldest target and each `wanted` one, and PTX for the newest major's first.
fn every(known: &[Target], wanted: impl Fn(Target) -> bool) -> Vec<Image> {
    let plain = || {
        known
            .iter()
            .copied()
            .filter(|it| it.variant == Variant::Plain)
    };
    let cubins = plain().filter(|&target| wanted(target) || plain().next() == Some(target));
    let newest = plain().rfind(|target| target.number % 10 == 0);
    let ptx = newest.map(Image::ptx);
    cubins.map(Image::cubin).chain(ptx).collect()
}

/// `arch=compute_80,code=[sm_80,compute_80]`, with its keys in either order.
fn gencode(spec: &str) -> Result<Vec<Image>> {
    let arch_first = || {
        let (arch, codes) = spec.strip_prefix("arch=")?.split_once(",code=")?;
        Some((arch, codes))
    };
    let code_first = || {
        let (codes, arch) = spec.strip_prefix("code=")?.split_once(",arch=")?;
        Some((arch, codes))
    };
    let (arch, codes) = arch_first().or_else(code_first).ok_or_else(|| {
        Error::new(format!("-gencode {spec} names no arch and code"))
            .fix("write it like -gencode arch=compute_80,code=sm_80")
    })?;
    coded(arch, codes)
}

fn coded(arch: &str, codes: &str) -> Result<Vec<Image>> {
    let bare = |text: &'_ str| text.trim_matches(['[', ']', '"', '\\', ' ']).to_owned();
    let arch = bare(arch);
    if !arch.starts_with("compute_") {
        return Err(Error::new(format!("the arch '{arch}' must be virtual"))
            .fix("write it like compute_80, and put sm_80 under code"));
    }
    let arch: Target = arch.parse()?;
    let image = |code: String| {
        if code.starts_with("lto_") {
            return Err(Error::new(format!(
                "the clang front end cannot make {code}: only cicc writes LTO IR"
            ))
            .fix("ask for sm_NN in its place, or use --frontend=nvidia on a toolkit with nvcc"));
        }
        let target: Target = code.parse()?;
        match code.starts_with("sm_") {
            true if arch.ptx_loads_on(target) => Ok(Image {
                arch,
                ..Image::cubin(target)
            }),
            false if target == arch => Ok(Image::ptx(arch)),
            _ => Err(Error::new(format!(
                "Incompatible code generation requested: arch='compute_{}', code='{code}'",
                arch.bare()
            ))
            .fix(format!("use arch=compute_{}", target.bare()))),
        }
    };
    codes.split(',').map(bare).map(image).collect()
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
        let images = Images::asked(&request, &row.targets(), row.default_target)?;
        let name = |image: Image| match image.kind {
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
