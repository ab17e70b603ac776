//! The user's Make rule for one source.

use std::path::{Path, PathBuf};

use super::builder::PlanBuilder;
use super::context::PlanContext;
use super::unit::TranslationUnit;
use super::words::unquoted;
use crate::args::{Mode, Opt};
use crate::plan::depfile_step;

/// Adds the step that merges the rules of a unit's passes. `-M` alone prints the result.
pub fn merge_rules(builder: &mut PlanBuilder, unit: &TranslationUnit) {
    if unit.make_rules.is_empty() {
        return;
    }
    let context = builder.context;
    let request = context.request;
    let default = match request.mode() {
        Mode::Dependencies => request.path(Opt::Output).map(Path::to_owned),
        _ => Some(context.destination_for(unit.path, ".o").with_extension("d")),
    };
    let named = request.dependencies().file.clone();
    let destination = named.or(default).filter(|path| path != "-");
    let staged = destination.as_ref().map(|_| unit.scratch(".rule.d"));
    builder.steps.push(depfile_step(
        request,
        unit.path,
        unit.make_rules.clone(),
        system_dirs(context),
        staged.clone(),
    ));
    if let Some((staged, destination)) = staged.zip(destination) {
        builder.publish_result(staged, destination);
    }
}

/// The directories whose headers `-MM` and `-MMD` leave out.
fn system_dirs(PlanContext { request, facts, .. }: PlanContext) -> Vec<PathBuf> {
    let named = unquoted(request, Opt::SystemInclude);
    (facts.host.include_dirs.iter().cloned())
        .chain(facts.resource_dir.clone())
        .chain([facts.view.root.clone()])
        .chain(named.into_iter().map(PathBuf::from))
        .collect()
}
