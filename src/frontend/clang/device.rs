//! The device side: clang to PTX, and ptxas to cubins.

use std::ffi::OsString;

use super::debug::DeviceDebug;
use super::flags::Side;
use super::targets::Image;
use super::tool::Tool;
use super::words::{flags_if, glued, shell_words, warnings_are_errors};
use super::{Planner, Unit};
use crate::args::{InputKind, Opt, Request};
use crate::binary::ImageKind;
use crate::cuda::{Release, Target};
use crate::error::{Error, Result};
use crate::plan::{Builtin, File, Piece, StepKind};
use crate::toolchain::Part;

/// From here ptxas can check PTX for a virtual target, and nvcc has it do so.
const CHECKS_PTX: Release = Release::new(12, 9);

impl Planner<'_> {
    pub(super) fn only_ptx(&mut self, unit: &mut Unit) -> Result<File> {
        let [arch] = self.images.archs()[..] else {
            return Err(one_target_only(Opt::Ptx));
        };
        self.ptx(unit, InputKind::Cuda, arch)
    }

    pub(super) fn only_cubin(&mut self, unit: &mut Unit, kind: InputKind) -> Result<File> {
        let [image] = Vec::from_iter(self.images.cubins())[..] else {
            return Err(one_target_only(Opt::Cubin));
        };
        let ptx = self.ptx(unit, kind, image.arch)?;
        self.cubin(unit, &ptx, image)
    }

    /// Makes every image, and gives each with its file.
    pub(super) fn image_files(
        &mut self,
        unit: &mut Unit,
        kind: InputKind,
    ) -> Result<Vec<(Image, File)>> {
        if kind == InputKind::DeviceImage {
            let [image] = Vec::from_iter(self.images.cubins())[..] else {
                return Err(one_target_only(Opt::Fatbin));
            };
            return Ok(vec![(image, unit.file.clone())]);
        }
        let mut files = Vec::new();
        for arch in self.images.archs() {
            let ptx = self.ptx(unit, kind, arch)?;
            let images = Vec::from_iter(self.images.iter().filter(|image| image.arch == arch));
            if images.iter().all(|image| image.kind == ImageKind::Ptx) {
                self.check_ptx(unit, &ptx, arch)?;
            }
            for image in images {
                let file = match image.kind {
                    ImageKind::Cubin => self.cubin(unit, &ptx, image)?,
                    _ => ptx.clone(),
                };
                files.push((image, file));
            }
        }
        Ok(files)
    }

    /// Part of a file's name, where several targets need telling apart.
    fn arch_infix(&self, arch: Target) -> String {
        match self.images.archs().len() {
            1 => String::new(),
            _ => format!(".compute_{}", arch.bare()),
        }
    }

    fn ptx(&mut self, unit: &mut Unit, kind: InputKind, arch: Target) -> Result<File> {
        if kind == InputKind::Ptx {
            return Ok(unit.file.clone());
        }
        let infix = self.arch_infix(arch);
        let ptx = unit.scratch(&format!("{infix}.ptx"));
        let draft = (self.request.is_rdc()).then(|| unit.scratch(&format!("{infix}.clang.ptx")));
        let mut clang = self.clang(StepKind::ClangDevice, unit, Side::Device, arch);
        clang.words(self.flags().device_code());
        clang.words(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]);
        clang.reads("", &self.libdevice(arch)?);
        clang.words(["-S"]).output(draft.as_ref().unwrap_or(&ptx));
        self.compile(clang, unit);
        // CMake reads the default target from these words of nvcc's line for cicc.
        let remark = Piece::Text(format!(" # -arch compute_{}", arch.bare()).into());
        if let Some(echo) = self.steps.last_mut().and_then(|step| step.echo.last_mut()) {
            echo.0.push(remark);
        }
        if let Some(draft) = draft {
            self.builtin(
                unit,
                Builtin::FinishPtx {
                    ptx: draft,
                    module_id: unit.module_id(),
                    output: ptx.clone(),
                },
            );
        }
        Ok(ptx)
    }

    fn libdevice(&self, arch: Target) -> Result<File> {
        let own = self.facts.toolkit.libdevice.get(&arch).cloned();
        let own = own.ok_or_else(|| self.facts.toolkit.lacks(format!("libdevice for {arch}")))?;
        Ok(File::workspace(
            match self.request.path(Opt::LibdeviceDir) {
                Some(dir) => dir.join(own.file_name().unwrap_or_default()),
                None => own,
            },
        ))
    }

    fn cubin(&mut self, unit: &Unit, ptx: &File, image: Image) -> Result<File> {
        let Image { target, arch, .. } = image;
        let cubin = unit.scratch(&format!("{}.{target}.cubin", self.arch_infix(arch)));
        let mut ptxas = self.ptxas(ptx, target, "sm")?;
        ptxas.output(&cubin);
        self.steps.push(ptxas.finish(Some(unit.path)));
        Ok(cubin)
    }

    /// Faults in PTX that is only embedded would otherwise show when a user's driver compiles it.
    fn check_ptx(&mut self, unit: &Unit, ptx: &File, arch: Target) -> Result<()> {
        if self.facts.toolkit.release() >= CHECKS_PTX && !self.request.has(Opt::SkipPtxCheck) {
            let ptxas = self.ptxas(ptx, arch, "compute")?;
            self.steps.push(ptxas.finish(Some(unit.path)));
        }
        Ok(())
    }

    fn ptxas(&self, ptx: &File, target: Target, prefix: &str) -> Result<Tool> {
        let request = self.request;
        let mut ptxas = Tool::new(StepKind::Ptxas, self.facts.toolkit.require(Part::Ptxas)?);
        ptxas.target = Some(target);
        ptxas.words(flags_if([
            (request.has(Opt::NoWarnings), "-w"),
            (warnings_are_errors(request), "--warning-as-error"),
        ]));
        ptxas.words(
            request
                .list(Opt::Entries)
                .iter()
                .map(|name| glued("-e=", name)),
        );
        ptxas.words([format!("-arch={prefix}_{}", target.bare()), "-m64".into()]);
        // In a link of relocatable code, only nvlink knows the final figures.
        let reports = request.has(Opt::ResourceUsage) && !request.is_rdc();
        ptxas.words(flags_if([(reports, "-v")]));
        let hurry = request
            .value(Opt::FastCompile)
            .filter(|&level| level != "0");
        ptxas.words(hurry.map(|level| glued("--Ofast-compile=", level)));
        ptxas.words(assembly_options(request)).reads("", ptx);
        Ok(ptxas)
    }
}

/// The options of ptxas that the fatbin records too, for the driver that compiles its PTX.
pub fn assembly_options(request: &Request) -> Vec<OsString> {
    let mut words = shell_words(request, Opt::Xptxas);
    words.extend(flags_if([(request.is_rdc(), "--compile-only")]));
    words.extend(
        request
            .value(Opt::MaxRegCount)
            .map(|n| glued("-maxrregcount=", n)),
    );
    let mut fixed = match DeviceDebug::of(request) {
        DeviceDebug::None => vec![],
        DeviceDebug::Lines => vec!["--generate-line-info"],
        DeviceDebug::Full => vec!["-g", "--dont-merge-basicblocks", "--return-at-end"],
    };
    if request.boolean(Opt::Fmad) == Some(false) {
        fixed.extend(["--fmad", "false"]);
    }
    words.extend(fixed.into_iter().map(OsString::from));
    words
}

pub fn one_target_only(opt: Opt) -> Error {
    Error::new(format!(
        "{opt} needs exactly one target, and a cubin needs a real one"
    ))
    .fix("name one, such as -arch=sm_80")
}
