//! The steps for one input, by what the request's mode makes of it.

use super::builder::PlanBuilder;
use super::flags::Side;
use super::unit::TranslationUnit;
use super::{depfile, device, fatbin, module_id, object, pass};
use crate::args::{Input, InputKind, Mode, Opt};
use crate::error::Result;
use crate::plan::{Builtin, File, StepKind};

/// Plans one input, and gives what a later link or archive takes from it.
pub fn plan_input(builder: &mut PlanBuilder, input: Input) -> Result<Option<File>> {
    let context = builder.context;
    let Input { path, kind } = input;
    let is_linked = context.request.mode().links();
    if kind == InputKind::Linkable || (kind == InputKind::DeviceImage && is_linked) {
        return Ok(Some(File::workspace(path)));
    }
    let unit = &mut TranslationUnit::new(input, &mut builder.names);
    if unit.is_stdin() {
        let output = unit.file.clone();
        builder
            .steps
            .push(unit.builtin_step(Builtin::Stdin { output }));
    }
    let first_step = builder.steps.len();
    let result = translate(builder, unit)?;
    module_id::insert_steps(builder, unit, first_step);
    depfile::merge_rules(builder, unit);
    match result {
        Some((object, _)) if is_linked => return Ok(Some(object)),
        Some((file, suffix)) => {
            builder.publish_result(file, context.destination_for(path, suffix));
        }
        None => {}
    }
    Ok(None)
}

/// Plans the tools' steps. Gives the file that they make, if any, and the suffix of its default name.
fn translate(
    builder: &mut PlanBuilder,
    unit: &mut TranslationUnit,
) -> Result<Option<(File, &'static str)>> {
    Ok(match (builder.context.request.mode(), unit.kind) {
        (Mode::Preprocess, _) => preprocess(builder, unit).map(|text| (text, ".ii")),
        (Mode::Dependencies, _) => {
            list_headers(builder, unit);
            None
        }
        (Mode::Ptx, InputKind::Cuda) => Some((device::only_ptx(builder, unit)?, ".ptx")),
        (Mode::Cubin, InputKind::Cuda | InputKind::Ptx) => {
            Some((device::only_cubin(builder, unit)?, ".cubin"))
        }
        (Mode::Fatbin, InputKind::Cuda | InputKind::Ptx | InputKind::DeviceImage) => {
            Some((fatbin::fatbin(builder, unit)?, ".fatbin"))
        }
        (Mode::Ptx | Mode::Cubin | Mode::Fatbin, _) => None,
        (_, InputKind::Cuda) => Some((object::cuda_object(builder, unit)?, ".o")),
        _ => Some((object::host_object(builder, unit), ".o")),
    })
}

/// Plans `-E`, which shows the first target's device pass, as nvcc's does. Without `-o` the text is
/// printed, and there is no file.
fn preprocess(builder: &mut PlanBuilder, unit: &mut TranslationUnit) -> Option<File> {
    let context = builder.context;
    let (kind, arch) = (StepKind::Preprocess, context.images.first_arch());
    let mut compiler = match unit.kind {
        InputKind::Cuda => pass::clang(context, kind, unit, Side::Device, arch),
        _ => pass::host_compiler(context, kind, unit),
    };
    compiler.words(["-E"]);
    let text = context
        .request
        .has(Opt::Output)
        .then(|| unit.scratch(".ii"));
    match &text {
        Some(text) => compiler.output(text),
        None => compiler.words(["-o", "-"]),
    };
    pass::add_pass(builder, compiler, unit);
    text
}

/// Plans `-M`: each pass that a compile would have only lists its headers.
fn list_headers(builder: &mut PlanBuilder, unit: &mut TranslationUnit) {
    let (context, kind) = (builder.context, StepKind::Preprocess);
    if unit.kind == InputKind::Cuda {
        let images = context.images;
        let devices = images.archs().into_iter().map(|it| (Side::Device, it));
        for (side, arch) in devices.chain([(Side::Host, images.first_arch())]) {
            pass::add_pass(builder, pass::clang(context, kind, unit, side, arch), unit);
        }
    } else {
        pass::add_pass(builder, pass::host_compiler(context, kind, unit), unit);
    }
}
