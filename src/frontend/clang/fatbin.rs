//! Packs images into a fatbin: with the toolkit's fatbinary, or in process where it has none.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use super::builder::PlanBuilder;
use super::command::CommandBuilder;
use super::context::PlanContext;
use super::device::{assembly_options, image_files};
use super::targets::PlannedImage;
use super::unit::TranslationUnit;
use super::words::{flags_if, glued};
use crate::args::{DeviceDebug, Opt, Request};
use crate::binary::{Compression, FatbinSpec, ImageKind};
use crate::error::{Error, Result};
use crate::plan::{Arg, Builtin, File, Piece, StepKind};
use crate::toolchain::Part;

/// The first major release whose fatbinary is given `--image3`. CUDA 13's takes nothing else.
const FIRST_MAJOR_WITH_IMAGE3: u32 = 11;

/// Plans a unit's images and the step that packs them, and gives the fatbin.
pub fn fatbin(builder: &mut PlanBuilder, unit: &mut TranslationUnit) -> Result<File> {
    let context = builder.context;
    let PlanContext { request, facts, .. } = context;
    let images = image_files(builder, unit)?;
    let fatbin = unit.scratch(".fatbin");
    let debug = request.device_debug();
    let name = (debug != DeviceDebug::None).then_some(unit.path.as_os_str());
    let mut ptxas_options = assembly_options(request).join(OsStr::new(" "));
    if !ptxas_options.is_empty() {
        ptxas_options.push(" ");
    }
    if let Some(program) = facts.toolkit.part(Part::Fatbinary) {
        let mut fatbinary = fatbinary(context, program, &images);
        fatbinary.writes("--create=", &fatbin);
        if let Some(name) = name {
            fatbinary.arg(Arg::glued("--ident=", Piece::File(File::workspace(name))));
        }
        if !ptxas_options.is_empty() {
            fatbinary.words([glued("--cmdline=", ptxas_options)]);
        }
        fatbinary.words(flags_if([(request.is_rdc(), "--device-c")]));
        builder.steps.push(fatbinary.into_step(Some(unit.path)));
    } else {
        let spec = FatbinSpec {
            images: images.iter().map(|(it, _)| (it.kind, it.target)).collect(),
            release: facts.toolkit.release(),
            compression: compression(context)?,
            debug: debug == DeviceDebug::Full,
            source_name: name.unwrap_or_default().to_owned().into_vec(),
            ptxas_options: ptxas_options.into_vec(),
        };
        let images = images.into_iter().map(|(_, file)| file).collect();
        builder.steps.push(unit.builtin_step(Builtin::Fatbin {
            spec,
            images,
            output: fatbin.clone(),
        }));
    }
    Ok(fatbin)
}

/// The command of fatbinary with its images, and the options that a compile and a device link share.
pub fn fatbinary(
    context: PlanContext,
    program: &Path,
    images: &[(PlannedImage, File)],
) -> CommandBuilder {
    let PlanContext { request, facts, .. } = context;
    let mut fatbinary = CommandBuilder::new(StepKind::Fatbinary, program);
    let debug = request.device_debug() == DeviceDebug::Full;
    fatbinary.words(flags_if([(true, "-64"), (debug, "-g")]));
    fatbinary.words(packing_options(request));
    for (image, file) in images {
        let (kind, profile) = match image.kind {
            ImageKind::Cubin => ("elf", "sm"),
            _ => ("ptx", "compute"),
        };
        let target = image.target.bare();
        let prefix = if facts.toolkit.release().major >= FIRST_MAJOR_WITH_IMAGE3 {
            format!("--image3=kind={kind},sm={target},file=")
        } else {
            format!("--image=profile={profile}_{target},file=")
        };
        fatbinary.reads(&prefix, file);
    }
    fatbinary
}

/// The user's options for fatbinary.
fn packing_options(request: &Request) -> Vec<OsString> {
    let mode = request.value(Opt::CompressMode);
    let mut words = request.shell_words(Opt::Xfatbin);
    words.extend(mode.map(|mode| glued("--compress-mode=", mode)));
    words.extend(flags_if([(
        request.has(Opt::NoCompress),
        "-compress=false",
    )]));
    words
}

/// Which images cudrive's own writer is to compress, going by the options for fatbinary. It has
/// one way to compress, so the modes differ in nothing else.
fn compression(PlanContext { request, facts, .. }: PlanContext) -> Result<Compression> {
    let mut all = request.device_debug() == DeviceDebug::Full;
    let mut none = false;
    for word in packing_options(request) {
        let word = word.to_string_lossy();
        match word.trim_start_matches('-') {
            "compress=false" | "compress-mode=none" => none = true,
            "compress-all" | "compress-mode=size" | "compress-mode=balance" => all = true,
            "compress=true" | "compress-mode=default" | "compress-mode=speed" => {}
            _ => {
                let toolkit = &facts.toolkit;
                return Err(Error::new(format!(
                    "-Xfatbin {word} needs fatbinary, and {toolkit} has none"
                ))
                .fix(format!("drop it, or {}", toolkit.how_to_use_nvcc)));
            }
        }
    }
    Ok(match (none, all) {
        (true, _) => Compression::None,
        (false, true) => Compression::All,
        (false, false) => Compression::Ptx,
    })
}
