//! The steps that take all objects together: the link, the run of its program, and the archive.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::builder::PlanBuilder;
use super::command::CommandBuilder;
use super::context::PlanContext;
use super::device_link::device_link_object;
use super::flags;
use super::libraries::{Linkage, library_flags, runtimes};
use super::words::{flags_if, glued};
use crate::args::{InputKind, Mode, Opt, Request};
use crate::error::Result;
use crate::flags::{FlagList, Tool};
use crate::plan::{File, Step, StepKind};

/// Plans the link of a program or a shared library, with the device link before it and `-run` after.
pub fn link(builder: &mut PlanBuilder, mut objects: Vec<File>) -> Result<()> {
    let context = builder.context;
    let PlanContext { request, facts, .. } = context;
    let runtimes = runtimes(context)?;
    if needs_device_link(context) {
        objects.insert(0, device_link_object(builder, &objects)?);
    }
    let (driver_flags, linker_flags) = (request.host_flags().words(), linker_words(request));
    let user_flags = FlagList::parse(Tool::Compiler, driver_flags.iter().chain(&linker_flags));
    let scratch = File::scratch(builder.names.unique("a.out".as_ref()));
    let destination = context.destination("a.out");
    let program = builder.output_file(StepKind::Link, &user_flags, scratch, destination.clone());

    let mut linker = CommandBuilder::new(StepKind::Link, &facts.host.linker);
    linker.words(driver_flags).words(flags::host_code(request));
    linker.words(
        request
            .value(Opt::Stdlib)
            .map(|name| glued("-stdlib=", name)),
    );
    linker.words(["-Wl,--start-group"]);
    for object in &objects {
        linker.reads("", object);
    }
    linker.words(flags_if([(request.has(Opt::Shared), "-shared")]));
    linker.words(linker_flags);
    linker.words(library_flags(context)).words(runtimes);
    linker.words(["-Wl,--end-group"]).output(&program);
    builder.steps.push(linker.into_step(None));
    builder.publish_result(program, destination.clone());
    if request.mode() == Mode::Run {
        builder.steps.push(run_step(request, destination));
    }
    Ok(())
}

/// Whether any device code of the link can be relocatable. nvcc links device code even where none is.
fn needs_device_link(PlanContext { request, facts, .. }: PlanContext) -> bool {
    let takes_foreign_code = request.has(Opt::Library)
        || request
            .inputs()
            .any(|input| input.kind == InputKind::Linkable);
    let is_declined =
        request.has(Opt::NoDeviceLink) || Linkage::of(request, Opt::Cudart) == Some(Linkage::None);
    (request.is_rdc() || takes_foreign_code) && !is_declined && facts.toolkit.can_link_device_code()
}

/// The user's flags for the linker, as the compiler that drives it takes them.
fn linker_words(request: &Request) -> Vec<OsString> {
    request
        .linker_flags()
        .words()
        .into_iter()
        .flat_map(|word| ["-Xlinker".into(), word])
        .collect()
}

fn run_step(request: &Request, program: PathBuf) -> Step {
    let mut run = CommandBuilder::new(StepKind::Run, &Path::new(".").join(&program));
    run.words(request.shell_words(Opt::RunArgs));
    run.inputs.push(File::workspace(program));
    run.into_step(None)
}

/// Plans `-lib`.
pub fn archive(builder: &mut PlanBuilder, objects: &[File]) {
    let request = builder.context.request;
    let flags = FlagList::parse(Tool::Archiver, request.shell_words(Opt::Xarchive));
    let scratch = File::scratch(builder.names.unique("a.a".as_ref()));
    let destination = builder.context.destination("a.a");
    let library = builder.output_file(StepKind::Archive, &flags, scratch, destination.clone());
    let program = request.path(Opt::Archiver).unwrap_or(Path::new("ar"));
    let mut archiver = CommandBuilder::new(StepKind::Archive, program);
    archiver
        .words(["cr"])
        .words(flags.words())
        .writes("", &library);
    for object in objects {
        archiver.reads("", object);
    }
    builder.steps.push(archiver.into_step(None));
    builder.publish_result(library, destination);
}
