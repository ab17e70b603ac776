//! The steps that compile a source to an object.

use super::builder::PlanBuilder;
use super::flags::{self, Side};
use super::unit::TranslationUnit;
use super::{fatbin, pass};
use crate::args::{Mode, Opt};
use crate::binary::FatbinSpec;
use crate::error::Result;
use crate::flags::FlagEffect;
use crate::plan::{Builtin, File, StepKind, make_repeatable};

/// Compiles a source that is not CUDA, with the host compiler.
pub fn host_object(builder: &mut PlanBuilder, unit: &mut TranslationUnit) -> File {
    let (context, kind) = (builder.context, StepKind::HostCompile);
    let object = compiler_output(builder, kind, unit, ".o");
    let mut compiler = pass::host_compiler(context, kind, unit);
    compiler.words(["-c"]).output(&object);
    pass::add_pass(builder, compiler, unit);
    if let Some(step) = builder.steps.last_mut().filter(|_| !unit.is_stdin()) {
        make_repeatable(step, &context.facts.cwd, context.request.path(Opt::Output));
    }
    object
}

/// Compiles both sides of a CUDA source, and joins them. The host pass embeds an empty fatbin
/// where it can, so that it runs beside the device passes.
pub fn cuda_object(builder: &mut PlanBuilder, unit: &mut TranslationUnit) -> Result<File> {
    let (context, kind) = (builder.context, StepKind::ClangHost);
    let host_side = compiler_output(builder, kind, unit, ".host.o");
    // A sanitizer records the size of the fatbin, and an object in place must never lack its own.
    let sanitizes = context.request.host_flags().has(FlagEffect::Sanitizes);
    let empty = (!sanitizes && host_side.is_scratch()).then(|| unit.empty_fatbin());
    if let Some(empty) = &empty {
        builder.steps.push(unit.builtin_step(Builtin::Fatbin {
            spec: FatbinSpec::EMPTY,
            images: Vec::new(),
            output: empty.clone(),
        }));
    }
    let fatbin = fatbin::fatbin(builder, unit)?;
    let arch = context.images.first_arch();
    let mut clang = pass::clang(context, kind, unit, Side::Host, arch);
    clang.words(flags::host_code(context.request));
    // The rewrite needs machine code, and gcc's linker could not read LLVM's bitcode.
    clang.words(["-fno-lto", "-Xclang", "-fcuda-include-gpubinary", "-Xclang"]);
    clang.reads("", empty.as_ref().unwrap_or(&fatbin));
    clang.words(["-c"]).output(&host_side);
    pass::add_pass(builder, clang, unit);
    let object = unit.scratch(".o");
    builder.steps.push(unit.builtin_step(Builtin::FinishModule {
        object: host_side,
        module_id: unit.module_id(),
        fatbin,
        output: object.clone(),
    }));
    Ok(object)
}

/// The file that a compiler writes its object to. An object that is only linked has no place
/// outside the scratch directory.
fn compiler_output(
    builder: &PlanBuilder,
    kind: StepKind,
    unit: &TranslationUnit,
    suffix: &str,
) -> File {
    let (context, scratch) = (builder.context, unit.scratch(suffix));
    if context.request.mode() != Mode::Compile {
        return scratch;
    }
    let destination = context.destination_for(unit.path, ".o");
    builder.output_file(kind, context.request.host_flags(), scratch, destination)
}
