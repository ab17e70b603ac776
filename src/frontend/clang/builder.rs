//! The list of steps while it grows.

use std::path::PathBuf;

use super::context::PlanContext;
use crate::flags::FlagList;
use crate::plan::{File, ScratchNames, Staging, Step, StepKind, publish};

/// The steps planned so far, and the scratch names that they have taken.
pub struct PlanBuilder<'a> {
    pub context: PlanContext<'a>,
    pub names: ScratchNames,
    pub steps: Vec<Step>,
    staging: Staging,
}

impl<'a> PlanBuilder<'a> {
    pub fn new(context: PlanContext<'a>) -> Self {
        Self {
            context,
            names: ScratchNames::default(),
            steps: Vec::new(),
            // Under --keep, results still go through the scratch directory, where a copy stays.
            staging: Staging::new(false, context.facts.host.is_wrapper),
        }
    }

    /// The file that a step of this kind is to write on the way to `destination`: that itself if
    /// the tool must write in place, and otherwise `scratch`. `user_flags` are the tool's.
    pub fn output_file(
        &self,
        kind: StepKind,
        user_flags: &FlagList,
        scratch: File,
        destination: PathBuf,
    ) -> File {
        if self.staging.writes_in_place(&kind.policy(), user_flags) {
            File::workspace(destination)
        } else {
            scratch
        }
    }

    /// Adds the step that moves a result to `destination`, unless it was written in place.
    pub fn publish_result(&mut self, result: File, destination: PathBuf) {
        let mut steps = self.steps.iter();
        let writer = steps.rfind(|step| result.is_scratch() && step.outputs.contains(&result));
        let step = writer.map(|writer| publish(writer, result, destination));
        self.steps.extend(step);
    }
}
