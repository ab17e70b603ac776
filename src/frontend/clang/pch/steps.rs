//! The pass that plans precompiled headers.

use crate::plan::{Action, Arg, Expansion, File, Piece, Plan, Step, StepKind};

/// Gives each pass of clang whose result can be stored a `precompile` step, and the file of flags that it writes.
pub fn add_steps(plan: &mut Plan) {
    for (at, step) in plan.steps.iter_mut().enumerate() {
        let is_pass = matches!(step.kind, StepKind::ClangDevice | StepKind::ClangHost);
        if is_pass && step.on_miss.header_list.is_some() {
            let flags = File::internal(format!("pch-flags-{at}").as_ref());
            step.on_miss
                .args
                .push(Arg::glued("@", Piece::File(flags.clone())));
            step.on_miss.helpers.push(Step {
                outputs: vec![flags],
                source: step.source.clone(),
                target: step.target,
                ..Step::new(
                    StepKind::Precompile,
                    Action::Expand(Expansion::PrecompileHeaders),
                )
            });
        }
    }
}
