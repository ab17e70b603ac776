//! Runs a plan's steps in parallel. It knows steps and files, and nothing of either front end.

mod builtin;
mod cached;
mod cleanup;
mod done;
mod estimate;
mod executor;
mod group;
mod memory;
mod messages;
mod process;
mod schedule;
mod scratch;
mod slots;
mod streams;
mod trace;

pub use builtin::publish;
use done::Done;
pub use scratch::Scratch;
pub use slots::Jobserver;
pub use streams::Streams;

use crate::config::{Environment, Settings};
use crate::error::Result;
use crate::plan::{Graph, Plan, Step, StepKind};

/// What a run needs besides its plan.
pub struct Context<'a> {
    pub env: &'a Environment,
    pub settings: &'a Settings,
    pub scratch: &'a Scratch,
    pub jobserver: &'a Jobserver,
    /// `-t`.
    pub thread_cap: Option<usize>,
    /// `-v`.
    pub verbose: bool,
}

pub enum Outcome<'a> {
    Finished,
    /// All is built, and the program of `-run` is for the caller to start.
    Start(std::process::Command),
    Failed(Box<Failure<'a>>),
}

/// The first step in plan order that failed: the one at which nvcc would have stopped.
pub struct Failure<'a> {
    pub step: &'a Step,
    /// Its messages have been shown.
    pub done: Done,
}

pub fn run<'a>(plan: &'a Plan, context: &Context, streams: &mut Streams) -> Result<Outcome<'a>> {
    let terminal = streams.terminal;
    let executor = executor::Executor::new(plan, context, terminal)?;
    let graph = Graph::of(&plan.steps);
    let nodes = plan
        .steps
        .iter()
        .zip(&graph.after)
        .map(|(step, after)| schedule::Node {
            after,
            ordered: step.is_ordered(),
            cost: estimate::relative_time(step.kind),
        });
    let mut messages = messages::Messages::new(plan, context, executor.dir(), streams);
    messages.begin(&executor.limits());
    let cached = cached::Cached::new(&executor, plan, context, terminal);
    let done = schedule::run(
        &nodes.collect::<Vec<_>>(),
        executor.workers(),
        &cached,
        &mut |event| messages.show(event),
    );
    cached.close();
    executor.remove_kept_drafts();
    if let Some(path) = &context.settings.trace {
        trace::append(path, plan, &graph, &done)?;
    }
    messages.finish()?;
    let failed = plan
        .steps
        .iter()
        .zip(done)
        .find_map(|(step, done)| Some((step, done.filter(|done| !done.status.is_success())?)));
    Ok(match (failed, plan.steps.last()) {
        (Some((step, done)), _) => Outcome::Failed(Box::new(Failure { step, done })),
        (None, Some(step)) if step.kind == StepKind::Run => {
            Outcome::Start(process::command(step, executor.dir(), context.env)?)
        }
        (None, _) => Outcome::Finished,
    })
}
