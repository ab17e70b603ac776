//! From a request and the facts to a plan.

use std::path::Path;

use super::builder::PlanBuilder;
use super::context::PlanContext;
use super::facts::ClangFacts;
use super::targets::PlannedImages;
use super::{check, device_link, echo, link, source};
use crate::args::{Mode, Opt, Request};
use crate::error::Result;
use crate::frontend::Refusal;
use crate::plan::{Plan, Step, StepKind};

/// Plans a request. It reads no file and starts no process.
pub fn plan(request: &Request, facts: &ClangFacts) -> Result<Plan, Refusal> {
    check::check(request, facts)?;
    let toolkit = &facts.toolkit;
    let images = PlannedImages::of(request, &toolkit.targets, toolkit.default_target)?;
    let wanted = images.targets();
    if let Some(&target) = wanted.iter().find(|it| !toolkit.targets.contains(it)) {
        return Err(Refusal::ToolkitLacks { target, wanted });
    }
    if let Some(error) = &facts.quirk_error {
        return Err(error.clone().into());
    }
    let steps = if request.has(Opt::Dryrun) && request.keep_dir().is_some() {
        vec![echo::rerun_step(request, facts)]
    } else {
        steps(PlanContext {
            request,
            facts,
            images: &images,
        })?
    };
    // A link, or PTX as the input, needs no clang that knows the target.
    let unknown_to_clang = steps
        .iter()
        .filter(|step| matches!(step.kind, StepKind::ClangDevice | StepKind::Preprocess))
        .filter_map(|step| step.target)
        .find(|&arch| !facts.clang.release.has(arch));
    if let Some(arch) = unknown_to_clang {
        return Err(Refusal::ClangLacks(arch));
    }
    Ok(Plan {
        warnings: check::warnings(request).into(),
        preamble: echo::preamble(facts),
        steps,
        keep_dir: request.keep_dir().map(Path::to_owned),
        ..Plan::default()
    })
}

/// The steps of each input, and then those that take all the objects.
fn steps(context: PlanContext) -> Result<Vec<Step>> {
    let mut builder = PlanBuilder::new(context);
    let mut objects = Vec::new();
    for input in context.request.inputs() {
        objects.extend(source::plan_input(&mut builder, input)?);
    }
    match context.request.mode() {
        Mode::DeviceLink => device_link::only_device_link(&mut builder, &objects)?,
        Mode::Lib => link::archive(&mut builder, &objects),
        Mode::Link | Mode::Run => link::link(&mut builder, objects)?,
        _ => {}
    }
    Ok(builder.steps)
}
