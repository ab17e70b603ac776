//! The device link: nvlink joins relocatable device code, and a small object registers the result.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::builder::PlanBuilder;
use super::command::CommandBuilder;
use super::context::PlanContext;
use super::fatbin::fatbinary;
use super::libraries::{device_runtime, library_flags};
use super::targets::{PlannedImage, one_target_only};
use super::words::{flags_if, glued, suffixed, warnings_are_errors};
use crate::args::{DeviceDebug, Opt};
use crate::error::Result;
use crate::flags::{FlagList, Tool};
use crate::plan::{Arg, File, Piece, StepKind};
use crate::toolchain::Part;

/// What nvlink writes for one device link.
struct DeviceLinkFiles {
    /// What the names of the link's scratch files begin with.
    stem: OsString,
    /// The list of the modules that it holds, as C.
    modules: File,
    cubins: Vec<(PlannedImage, File)>,
}

/// Plans `-dlink`, which stops early with `-cubin` or `-fatbin`.
pub fn only_device_link(builder: &mut PlanBuilder, objects: &[File]) -> Result<()> {
    let context = builder.context;
    let destination = |suffix| context.destination(format!("a_dlink.{suffix}"));
    let linked = link_cubins(builder, objects)?;
    let (result, suffix) = if context.request.has(Opt::Cubin) {
        let [(_, cubin)] = &linked.cubins[..] else {
            return Err(one_target_only(Opt::Cubin));
        };
        (cubin.clone(), "cubin")
    } else if context.request.has(Opt::Fatbin) {
        (pack(builder, &linked, "--create=", ".fatbin")?, "fatbin")
    } else {
        (compile_stub(builder, &linked, Some(destination("o")))?, "o")
    };
    builder.publish_result(result, destination(suffix));
    Ok(())
}

/// Plans the device link that comes before a host link, and gives the object for that.
pub fn device_link_object(builder: &mut PlanBuilder, objects: &[File]) -> Result<File> {
    let linked = link_cubins(builder, objects)?;
    compile_stub(builder, &linked, None)
}

/// Plans nvlink for each real target.
fn link_cubins(builder: &mut PlanBuilder, objects: &[File]) -> Result<DeviceLinkFiles> {
    let context = builder.context;
    let stem = builder.names.unique("a_dlink".as_ref());
    let modules = File::scratch(suffixed(&stem, ".reg.c"));
    let mut cubins: Vec<(PlannedImage, File)> = Vec::new();
    for image in context.images.cubins() {
        let target = image.target;
        if cubins.iter().any(|(done, _)| done.target == target) {
            continue;
        }
        let cubin = File::scratch(suffixed(&stem, &format!(".{target}.cubin")));
        let mut nvlink = nvlink(context, &target.to_string(), objects)?;
        nvlink.target = Some(target);
        if cubins.is_empty() {
            nvlink.writes("--register-link-binaries=", &modules);
        }
        nvlink.output(&cubin);
        builder.steps.push(nvlink.into_step(None));
        cubins.push((image, cubin));
    }
    // With PTX alone the driver links, and only the list of modules is needed.
    if cubins.is_empty() {
        let arch = format!("compute_{}", context.images.first_arch().bare());
        let mut nvlink = nvlink(context, &arch, objects)?;
        nvlink.writes("--register-link-binaries=", &modules);
        builder.steps.push(nvlink.into_step(None));
    }
    Ok(DeviceLinkFiles {
        stem,
        modules,
        cubins,
    })
}

/// The command of nvlink without its outputs.
fn nvlink(context: PlanContext, arch: &str, objects: &[File]) -> Result<CommandBuilder> {
    let PlanContext { request, facts, .. } = context;
    let mut nvlink = CommandBuilder::new(StepKind::Nvlink, facts.toolkit.require(Part::Nvlink)?);
    let cpu = facts.toolkit.nvlink_cpu;
    nvlink.words(request.shell_words(Opt::Xnvlink));
    nvlink.words([
        "-m64".into(),
        format!("--arch={arch}"),
        format!("-cpu-arch={cpu}"),
    ]);
    nvlink.words(flags_if([
        (request.has(Opt::Shared), "--shared"),
        (request.has(Opt::NoWarnings), "-w"),
        (request.has(Opt::ResourceUsage) && request.is_rdc(), "-v"),
        (warnings_are_errors(request), "--warning-as-error"),
        (request.device_debug() == DeviceDebug::Full, "-g"),
    ]));
    nvlink.words(library_flags(context));
    for object in objects {
        nvlink.reads("", object);
    }
    nvlink.words(device_runtime(context));
    Ok(nvlink)
}

/// Packs the linked cubins into a fatbin, in the form that `flag` asks fatbinary for.
fn pack(
    builder: &mut PlanBuilder,
    linked: &DeviceLinkFiles,
    flag: &str,
    suffix: &str,
) -> Result<File> {
    let packed = File::scratch(suffixed(&linked.stem, suffix));
    let program = builder.context.facts.toolkit.require(Part::Fatbinary)?;
    let mut fatbinary = fatbinary(builder.context, program, &linked.cubins);
    fatbinary.words(["-link"]).writes(flag, &packed);
    builder.steps.push(fatbinary.into_step(None));
    Ok(packed)
}

/// Compiles the toolkit's `link.stub` to the object that holds the linked code. At run time it
/// registers that code once every module has reported. `destination` is for an object that the user gets.
fn compile_stub(
    builder: &mut PlanBuilder,
    linked: &DeviceLinkFiles,
    destination: Option<PathBuf>,
) -> Result<File> {
    let PlanContext { request, facts, .. } = builder.context;
    let fatbin = pack(builder, linked, "--embedded-fatbin=", ".fatbin.c")?;
    let mut compiler = CommandBuilder::new(StepKind::HostCompile, &facts.host.program);
    let flags = request
        .host_flags()
        .words_where(|flag| !flag.needs_real_output());
    let flags = FlagList::parse(Tool::Compiler, flags);
    let scratch = File::scratch(suffixed(&linked.stem, ".o"));
    let object = match destination {
        Some(path) => builder.output_file(StepKind::HostCompile, &flags, scratch, path),
        None => scratch,
    };
    compiler.words(["-x", "c++"]).words(flags.words()).words([
        "-fPIC",
        "-w",
        "-g0",
        "-fno-lto",
        "-D__NV_EXTRA_INITIALIZATION=",
        "-D__NV_EXTRA_FINALIZATION=",
        "-D__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__",
    ]);
    for (name, file) in [
        ("FATBINFILE", &fatbin),
        ("REGISTERLINKBINARYFILE", &linked.modules),
    ] {
        let base_name = file.path(Path::new(""));
        compiler.words([format!("-D{name}=\"{}\"", base_name.display())]);
        compiler.inputs.push(file.clone());
    }
    compiler.arg(Arg::glued("-I", Piece::ScratchDir));
    compiler.words([glued("-I", &facts.view.include), "-c".into()]);
    compiler.reads(
        "",
        &File::workspace(facts.toolkit.require(Part::LinkStub)?.to_owned()),
    );
    compiler.output(&object);
    builder.steps.push(compiler.into_step(None));
    Ok(object)
}
