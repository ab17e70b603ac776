//! One plan's run from start to end: it sets up the runners, schedules the steps, and reports.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::cached::CachedRunner;
use super::events::Events;
use super::explain::{self, LastCompiles};
use super::group::Group;
use super::jobserver::Jobserver;
use super::local::LocalRunner;
use super::memory::Budget;
use super::outcome::Outcome;
use super::printer::Printer;
use super::readiness::{Node, Priority};
use super::real_names::RealNamesRunner;
use super::remote::FarmRunner;
use super::runner::{MakeRunner, Runner, Task};
use super::schedule::{self, Defer, ExpectLong};
use super::scratch::Scratch;
use super::slots::JobSlots;
use super::streams::Streams;
use super::timeline::Timeline;
use super::{process, statistics, trace};
use crate::cache::{Cache, LastCompile};
use crate::config::{Environment, Settings, Size};
use crate::error::{Error, Result};
use crate::inputs::InputContext;
use crate::plan::{Graph, Order, Overwrite, Plan, Step};
use crate::remote::Remote;
use crate::store::{CacheDir, Counts, Memo};

/// What a run needs besides its plan.
pub struct Context<'a> {
    pub env: &'a Environment,
    pub settings: &'a Settings,
    /// `None` if the cache is off.
    pub cache_dir: Option<&'a Arc<CacheDir>>,
    pub scratch: &'a Scratch,
    pub jobserver: &'a Jobserver,
    /// The front end's own runner, if it has one. It is used only behind the cache.
    pub front_end_runner: Option<MakeRunner>,
    /// The most steps at once, if `-t` caps it.
    pub thread_cap: Option<usize>,
    /// Whether `-v` is given.
    pub verbose: bool,
}

/// How a plan's run has ended.
pub enum Conclusion {
    Finished,
    /// All is built, and the program of `-run` is for the caller to start.
    Exec(std::process::Command),
    Failed(Box<StepFailure>),
}

/// The first step in plan order that failed, which is the one at which nvcc would have stopped.
pub struct StepFailure {
    pub step: Arc<Step>,
    /// Its messages have been shown.
    pub outcome: Outcome,
}

pub fn run(mut plan: Plan, context: &Context, streams: &mut Streams) -> Result<Conclusion> {
    let (graph, ids) = (Graph::of(&plan.steps), plan.ids());
    let events = Arc::new(Events::new(ids.last().map_or(0, |last| last.0 + 1)));
    let steps: Vec<_> = std::mem::take(&mut plan.steps)
        .into_iter()
        .map(Arc::new)
        .collect();
    let (env, settings, memo) = (context.env, context.settings, Memo::new(context.cache_dir));
    let dir = plan.keep_dir.as_deref().unwrap_or(context.scratch.path());
    if plan.keep_dir.is_some() {
        prepare_keep_dir(&env.cwd, dir, &steps)?;
    }

    let remote = match is_trial_compile(&env.cwd) {
        true => Remote::default(),
        false => Remote::new(settings),
    };
    let shared_dir = context.scratch.shared_parent();
    let slots = JobSlots::new(
        shared_dir,
        context.jobserver,
        settings.jobs,
        context.thread_cap,
    );
    let local = LocalRunner {
        env,
        memo: &memo,
        scratch: context.scratch,
        dir,
        terminal: streams.terminal,
        slots: match remote.farm() {
            Some(_) => slots.beside_farm(shared_dir),
            None => slots,
        },
        budget: Budget::new(shared_dir, settings.memory),
        group: Group::default(),
    };
    let cache_dir = context.cache_dir.filter(|_| plan.uses_cache);
    let inputs = cache_dir
        .map(|cache_dir| InputContext::new(env, dir, &plan.roots, cache_dir, streams.terminal));
    let cache = (inputs.as_ref()).map(|inputs| Cache::open(inputs, remote.cache()));
    let farm = (remote.farm()).map(|farm| FarmRunner::new(&local, farm, &settings.remote));
    let last = RealNamesRunner {
        next: farm.as_ref().map_or(&local, |farm| farm as &dyn Runner),
        dir: &env.cwd.join(dir),
    };
    let own_runner =
        (context.front_end_runner.zip(inputs.as_ref())).map(|(layer, inputs)| layer(&last, inputs));
    let next: &dyn Runner = own_runner.as_deref().unwrap_or(&last);

    streams.tell(&plan.warnings);
    if context.verbose {
        streams.tell(&plan.preamble);
    }
    if settings.explain {
        let (slots, memory) = (local.slots.describe(), Size(local.budget.limit()));
        streams.tell(format!("cudrive: jobs: {slots}; memory budget {memory}\n"));
    }
    let nodes = steps.iter().zip(&graph.after).map(|(step, after)| Node {
        after,
        ordered: step.is_ordered(),
        cost: step.policy.cost,
    });
    let mut printer = Printer {
        steps: &steps,
        dir,
        verbose: context.verbose,
        streams,
        lost_output: None,
    };
    let failure = schedule::run(
        &Vec::from_iter(nodes),
        local.slots.workers,
        &|priority: Priority, defer: Defer, expect_long: ExpectLong| {
            let (id, step) = (ids[priority.step()], steps[priority.step()].clone());
            tracing::debug!("step {id}: {}", step.title());
            let task = Task {
                id,
                step,
                priority,
                events: events.clone(),
            };
            let mut outcome = match cache.as_ref().zip(inputs.as_ref()) {
                Some((cache, inputs)) => CachedRunner {
                    cache,
                    inputs,
                    next,
                    defer,
                    expect_long,
                }
                .run(&task),
                None => {
                    expect_long();
                    next.run(&task)
                }
            };
            outcome.messages.stderr = plan.with_usual_names(&task.step, outcome.messages.stderr);
            outcome
        },
        &|| {
            local.group.cancel();
            remote.cancel();
        },
        &mut |progress| printer.show(progress),
    );
    let lost_output = printer.lost_output;
    streams.tell(remote.take_warnings().concat());
    if plan.keep_dir.is_some() {
        remove_kept_internal_files(&env.cwd.join(dir), &steps);
    }

    let timeline = Timeline::new(
        ids.iter().copied().zip(steps.iter().cloned()),
        events.take(),
    );
    let last_compiles = replace_last_compiles(&timeline, &memo, &env.cwd);
    let counts = statistics::count(&timeline);
    if let Some(cache_dir) = cache_dir.filter(|_| counts != Counts::default()) {
        cache_dir.record_compile(&counts);
    }
    if settings.explain {
        streams.tell(explain::steps(&timeline, &last_compiles));
    }
    if let Some(path) = &settings.trace {
        trace::append_from(&env.cwd, path, &timeline, &graph.by_id(&ids))?;
    }
    lost_output.map_or(Ok(()), Err)?;
    Ok(match (failure, steps.last()) {
        (Some((at, outcome)), _) => Conclusion::Failed(Box::new(StepFailure {
            step: steps[at].clone(),
            outcome,
        })),
        (None, Some(step)) if step.policy.order == Order::Exec => {
            Conclusion::Exec(process::command(step, dir, env)?)
        }
        (None, _) => Conclusion::Finished,
    })
}

/// Whether CMake is only trying the compiler out. Such a compile uses no server: CMake hides its
/// messages, and would so swallow the one warning about a server that fails.
fn is_trial_compile(cwd: &Path) -> bool {
    const DIRS: [&str; 3] = ["CompilerIdCUDA", "CMakeScratch", "CMakeTmp"];
    cwd.iter().any(|name| DIRS.iter().any(|dir| name == *dir))
}

/// Checks the directory of `--keep`, and removes the files there that a tool would add to.
fn prepare_keep_dir(cwd: &Path, dir: &Path, steps: &[Arc<Step>]) -> Result<()> {
    if !cwd.join(dir).is_dir() {
        return Err(
            Error::new(format!("--keep-dir {} is not a directory", dir.display()))
                .fix("create it first"),
        );
    }
    let appending = steps
        .iter()
        .filter(|step| step.policy.overwrite == Overwrite::AppendsToScratch);
    for file in appending
        .flat_map(|step| &step.outputs)
        .filter(|file| file.is_scratch())
    {
        let _ = std::fs::remove_file(file.path(&cwd.join(dir)));
    }
    Ok(())
}

/// Leaves in the directory of `--keep` only what nvcc would.
fn remove_kept_internal_files(dir: &Path, steps: &[Arc<Step>]) {
    for file in steps
        .iter()
        .flat_map(|step| &step.outputs)
        .filter(|file| file.is_internal())
    {
        let _ = std::fs::remove_file(file.path(dir));
    }
}

/// Keeps this compile's keys for each of its sources, and returns those of the compiles before.
fn replace_last_compiles<'a>(timeline: &'a Timeline, memo: &Memo, cwd: &Path) -> LastCompiles<'a> {
    let mut keys: HashMap<&Path, Vec<_>> = HashMap::new();
    for report in timeline.0.values() {
        if let Some((source, key)) = report.step.source.as_deref().zip(report.key.as_ref()) {
            keys.entry(source).or_default().push((&*report.step, key));
        }
    }
    let replace = |(source, steps): (&'a Path, Vec<_>)| {
        Some((source, LastCompile::replace(memo, cwd, source, &steps)?))
    };
    keys.into_iter().filter_map(replace).collect()
}
