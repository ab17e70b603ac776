//! The device side: clang compiles a source to PTX, and ptxas assembles that to cubins.

use std::ffi::OsString;

use super::builder::PlanBuilder;
use super::command::CommandBuilder;
use super::context::PlanContext;
use super::flags::{self, Side};
use super::pass;
use super::targets::{PlannedImage, PlannedImages, one_target_only};
use super::unit::TranslationUnit;
use super::words::{flags_if, glued, warnings_are_errors};
use crate::args::{DeviceDebug, InputKind, Opt, Request};
use crate::binary::ImageKind;
use crate::cuda::{Release, Target};
use crate::error::Result;
use crate::plan::{Builtin, File, Piece, StepKind};
use crate::toolchain::Part;

/// The first release whose ptxas can check PTX for a virtual target. nvcc has it do so.
const FIRST_TO_CHECK_PTX: Release = Release::new(12, 9);

/// Plans `-ptx`, and gives the PTX.
pub fn only_ptx(builder: &mut PlanBuilder, unit: &mut TranslationUnit) -> Result<File> {
    let [arch] = builder.context.images.archs()[..] else {
        return Err(one_target_only(Opt::Ptx));
    };
    ptx(builder, unit, arch)
}

/// Plans `-cubin`, and gives the cubin.
pub fn only_cubin(builder: &mut PlanBuilder, unit: &mut TranslationUnit) -> Result<File> {
    let [image] = Vec::from_iter(builder.context.images.cubins())[..] else {
        return Err(one_target_only(Opt::Cubin));
    };
    let ptx = ptx(builder, unit, image.arch)?;
    cubin(builder, unit, &ptx, image)
}

/// Plans every image, and gives each with its file.
pub fn image_files(
    builder: &mut PlanBuilder,
    unit: &mut TranslationUnit,
) -> Result<Vec<(PlannedImage, File)>> {
    let all = builder.context.images;
    if unit.kind == InputKind::DeviceImage {
        let [image] = Vec::from_iter(all.cubins())[..] else {
            return Err(one_target_only(Opt::Fatbin));
        };
        return Ok(vec![(image, unit.file.clone())]);
    }
    let mut files = Vec::new();
    for arch in all.archs() {
        let ptx = ptx(builder, unit, arch)?;
        let images = Vec::from_iter(all.iter().filter(|image| image.arch == arch));
        if images.iter().all(|image| image.kind == ImageKind::Ptx) {
            check_ptx(builder, unit, &ptx, arch)?;
        }
        for image in images {
            let file = match image.kind {
                ImageKind::Cubin => cubin(builder, unit, &ptx, image)?,
                _ => ptx.clone(),
            };
            files.push((image, file));
        }
    }
    Ok(files)
}

/// The part of a file's name that tells targets apart. It is empty where there is just one.
fn arch_infix(images: &PlannedImages, arch: Target) -> String {
    match images.archs().len() {
        1 => String::new(),
        _ => format!(".compute_{}", arch.bare()),
    }
}

/// Plans the device pass for one target, unless the unit is PTX already.
fn ptx(builder: &mut PlanBuilder, unit: &mut TranslationUnit, arch: Target) -> Result<File> {
    if unit.kind == InputKind::Ptx {
        return Ok(unit.file.clone());
    }
    let context = builder.context;
    let infix = arch_infix(context.images, arch);
    let ptx = unit.scratch(&format!("{infix}.ptx"));
    let draft = (context.request.is_rdc()).then(|| unit.scratch(&format!("{infix}.clang.ptx")));
    let mut clang = pass::clang(context, StepKind::ClangDevice, unit, Side::Device, arch);
    clang.words(flags::device_code(context));
    clang.words(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]);
    clang.reads("", &libdevice(context, arch)?);
    clang.words(["-S"]).output(draft.as_ref().unwrap_or(&ptx));
    pass::add_pass(builder, clang, unit);
    // CMake reads the default target from these words of nvcc's line for cicc.
    let remark = Piece::Text(format!(" # -arch compute_{}", arch.bare()).into());
    if let Some(echo) = builder
        .steps
        .last_mut()
        .and_then(|step| step.echo.last_mut())
    {
        echo.0.push(remark);
    }
    if let Some(draft) = draft {
        builder.steps.push(unit.builtin_step(Builtin::FinishPtx {
            ptx: draft,
            module_id: unit.module_id(),
            output: ptx.clone(),
        }));
    }
    Ok(ptx)
}

/// The toolkit's bitcode library for `arch`, or its namesake in the directory of `-ldir`.
fn libdevice(PlanContext { request, facts, .. }: PlanContext, arch: Target) -> Result<File> {
    let own = facts.toolkit.libdevice.get(&arch);
    let own = own.ok_or_else(|| facts.toolkit.lacks(format!("libdevice for {arch}")))?;
    Ok(File::workspace(match request.path(Opt::LibdeviceDir) {
        Some(dir) => dir.join(own.file_name().unwrap_or_default()),
        None => own.clone(),
    }))
}

fn cubin(
    builder: &mut PlanBuilder,
    unit: &TranslationUnit,
    ptx: &File,
    image: PlannedImage,
) -> Result<File> {
    let PlannedImage { target, arch, .. } = image;
    let infix = arch_infix(builder.context.images, arch);
    let cubin = unit.scratch(&format!("{infix}.{target}.cubin"));
    let mut ptxas = ptxas(builder.context, ptx, target, "sm")?;
    ptxas.output(&cubin);
    builder.steps.push(ptxas.into_step(Some(unit.path)));
    Ok(cubin)
}

/// Has ptxas check PTX that is only embedded. Its faults would otherwise show when a user's driver
/// compiles it.
fn check_ptx(
    builder: &mut PlanBuilder,
    unit: &TranslationUnit,
    ptx: &File,
    arch: Target,
) -> Result<()> {
    let PlanContext { request, facts, .. } = builder.context;
    if facts.toolkit.release() >= FIRST_TO_CHECK_PTX && !request.has(Opt::SkipPtxCheck) {
        let ptxas = ptxas(builder.context, ptx, arch, "compute")?;
        builder.steps.push(ptxas.into_step(Some(unit.path)));
    }
    Ok(())
}

/// The command of ptxas without an output. `prefix` is `sm` or `compute`.
fn ptxas(context: PlanContext, ptx: &File, target: Target, prefix: &str) -> Result<CommandBuilder> {
    let PlanContext { request, facts, .. } = context;
    let mut ptxas = CommandBuilder::new(StepKind::Ptxas, facts.toolkit.require(Part::Ptxas)?);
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
    let fast_compile = request
        .value(Opt::FastCompile)
        .filter(|&level| level != "0");
    ptxas.words(fast_compile.map(|level| glued("--Ofast-compile=", level)));
    ptxas.words(assembly_options(request)).reads("", ptx);
    Ok(ptxas)
}

/// The options of ptxas that the fatbin records too, for the driver that compiles its PTX.
pub fn assembly_options(request: &Request) -> Vec<OsString> {
    let mut words = request.shell_words(Opt::Xptxas);
    words.extend(flags_if([(request.is_rdc(), "--compile-only")]));
    words.extend(
        request
            .value(Opt::MaxRegCount)
            .map(|n| glued("-maxrregcount=", n)),
    );
    let mut fixed = match request.device_debug() {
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
