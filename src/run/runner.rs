//! The one interface through which a step is run.

use std::sync::Arc;

use super::events::{Event, Events, Note, Stopwatch};
use super::outcome::{ExitStatus, Outcome};
use super::readiness::Priority;
use crate::inputs::InputContext;
use crate::plan::{Action, Expansion, Step, StepId};

/// Something that gets a step's work done. Runners are layered: each does its part, and hands the
/// rest to the next. The cached one comes first, then the front end's own and the farm's, and the local one last.
pub trait Runner: Sync {
    fn run(&self, task: &Task) -> Outcome;
}

/// A function that puts a front end's own runner in front of the next one.
pub type MakeRunner = for<'a> fn(&'a dyn Runner, &'a InputContext<'a>) -> Box<dyn Runner + 'a>;

/// A step on its way through the runners.
#[derive(Clone)]
pub struct Task {
    pub id: StepId,
    pub step: Arc<Step>,
    pub(super) priority: Priority,
    pub(super) events: Arc<Events>,
}

impl Task {
    /// Another step of the plan, at this one's priority.
    pub(super) fn for_step(&self, id: StepId, step: Arc<Step>) -> Self {
        Self {
            id,
            step,
            ..self.clone()
        }
    }

    /// A step that this one expands into.
    pub fn child(&self, step: Step) -> Self {
        self.added(self.events.new_id(), step)
    }

    /// The step of the plan that does `expansion` for this one, if the plan has one.
    pub fn helper(&self, expansion: Expansion) -> Option<Self> {
        let mut helpers = self.step.helpers(self.id);
        let (id, step) = helpers.find(|(_, step)| step.action == Action::Expand(expansion))?;
        Some(self.added(id, step.clone()))
    }

    fn added(&self, id: StepId, step: Step) -> Self {
        let task = self.for_step(id, Arc::new(step));
        task.emit(Event::Added {
            step: task.step.clone(),
            parent: self.id,
        });
        task
    }

    /// Reports a run of this step in which it started no tool itself.
    pub fn ran(&self, stopwatch: Stopwatch, status: ExitStatus) {
        self.emit(Event::Ran {
            status,
            span: stopwatch.stop(),
            usage: None,
        });
    }

    pub fn note(&self, note: Note) {
        self.emit(Event::Noted(note));
    }

    pub(super) fn emit(&self, event: Event) {
        self.events.emit(self.id, event);
    }
}
