//! Places the steps that work out a unit's module id.

use super::builder::PlanBuilder;
use super::unit::TranslationUnit;
use crate::plan::{File, ModuleIdSteps, Step, StepKind, UnitContent};

/// Inserts the steps that write the module id, before the first step that reads it. The unit's
/// steps are those from `first_step` on.
pub fn insert_steps(builder: &mut PlanBuilder, unit: &TranslationUnit, first_step: usize) {
    let id = unit.module_id();
    let steps = &builder.steps[first_step..];
    let Some(reader) = steps.iter().position(|step| step.inputs.contains(&id)) else {
        return;
    };
    let content = (steps.iter().enumerate())
        .filter_map(|(at, step)| content_from(step, unit, at < reader))
        .collect();
    let module = ModuleIdSteps {
        request: builder.context.request,
        cwd: &builder.context.facts.cwd,
        source: unit.path,
        id,
    };
    let at = first_step + reader;
    builder.steps.splice(at..at, module.steps(content, None));
}

/// The file that shows what a pass of clang saw of the unit, and that the id can be made from.
fn content_from(
    step: &Step,
    unit: &TranslationUnit,
    precedes_the_id: bool,
) -> Option<(UnitContent, File)> {
    let output = step.outputs.first()?.clone();
    let needs_no_id = output.is_scratch() && step.inputs.contains(&unit.empty_fatbin());
    match step.kind {
        StepKind::ClangDevice => Some((UnitContent::Ptx, output)),
        StepKind::ClangHost if precedes_the_id || needs_no_id => {
            Some((UnitContent::HostObject, output))
        }
        // It waits for the fatbin, which waits for the id.
        StepKind::ClangHost => Some((UnitContent::Text, unit.file.clone())),
        _ => None,
    }
}
