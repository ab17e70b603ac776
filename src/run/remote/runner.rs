//! One step's way to the farm and back.

use std::path::Path;

use bstr::ByteSlice;

use super::call::{Obstacle, PortableCall, WORKER_DIR, WORKER_SCRATCH, is_plain};
use super::dates::Dating;
use super::results::Homecoming;
use super::toolbox::{LIBDEVICE_DIR, Toolbox};
use crate::config::{RemoteSettings, RemoteSteps};
use crate::error::Error;
use crate::flags::Tool;
use crate::plan::{PtxRole, Step};
use crate::remote::{BlobId, Content, Farm, Fault, Finished, Input, Job, Traffic};
use crate::run::events::{Event, Note, Stopwatch};
use crate::run::local::LocalRunner;
use crate::run::outcome::{ExitStatus, Outcome};
use crate::run::process::HUGE_PAGES;
use crate::run::queue::Queue;
use crate::run::runner::{Runner, Task};
use crate::run::seats::Seats;
use crate::store::{CacheDir, Memo};

/// The most remote steps of one user at once, unless `CUDRIVE_REMOTE_JOBS` says otherwise.
const USUAL_JOBS: usize = 64;
/// ptxas is through with less PTX than this in about the time of the trip.
const LEAST_HEAVY_PTX: u64 = 24 << 10;

/// It stands just before the local runner.
pub struct FarmRunner<'a> {
    local: &'a LocalRunner<'a>,
    farm: &'a Farm,
    steps: RemoteSteps,
    seats: Seats,
    hashing: Seats,
    /// What is known of the tools. It is not the cache's, which may be off.
    memo: Memo,
}

/// Why a step runs on this machine after all.
enum Fallback {
    Obstacle(Obstacle),
    /// The tool has failed on the worker in this way. Its run here shows whether the source is to blame.
    Failure(String),
}

impl From<Obstacle> for Fallback {
    fn from(obstacle: Obstacle) -> Self {
        Self::Obstacle(obstacle)
    }
}

impl From<Fault> for Fallback {
    fn from(fault: Fault) -> Self {
        Self::Obstacle(format!("the server {fault}"))
    }
}

impl Runner for FarmRunner<'_> {
    fn run(&self, task: &Task) -> Outcome {
        if !self.is_worth_the_trip(&task.step) {
            return self.local.run(task);
        }
        match self.run_remotely(task) {
            Ok(outcome) => outcome,
            Err(Fallback::Obstacle(why)) => {
                task.note(Note::RanLocally(why));
                self.local.run(task)
            }
            Err(Fallback::Failure(how)) => {
                task.note(Note::RanLocally("the tool failed on the farm".into()));
                let outcome = self.local.run(task);
                let mut outputs = task.step.outputs.iter();
                if outcome.is_success() && outputs.all(|it| it.path(self.local.dir).exists()) {
                    self.blame_workers(&task.step, &how);
                }
                outcome
            }
        }
    }
}

impl<'a> FarmRunner<'a> {
    pub fn new(local: &'a LocalRunner<'a>, farm: &'a Farm, settings: &RemoteSettings) -> Self {
        let jobs = settings.jobs.map_or(USUAL_JOBS, usize::from);
        let dir = local.scratch.shared_parent();
        Self {
            local,
            farm,
            steps: settings.steps,
            seats: Seats::new(Queue::new(dir, "remote-", jobs, jobs)),
            hashing: Seats::new(Queue::new(dir, "hashing-", 1, 1)),
            memo: Memo::new(Some(&CacheDir::new(farm.state_dir(), u64::MAX))),
        }
    }

    fn is_worth_the_trip(&self, step: &Step) -> bool {
        let is_small = || {
            let paths = step.inputs.iter().map(|file| file.path(self.local.dir));
            let sizes =
                paths.filter_map(|path| Some(self.local.env.cwd.join(path).metadata().ok()?.len()));
            sizes.sum::<u64>() < LEAST_HEAVY_PTX
        };
        step.policy.may_run_elsewhere
            && (self.steps == RemoteSteps::All
                || step.policy.ptx != PtxRole::Assembles
                || !is_small())
    }

    fn run_remotely(&self, task: &Task) -> Result<Outcome, Fallback> {
        let (local, step) = (self.local, &*task.step);
        if local.dir != local.scratch.path() {
            return Err(Obstacle::from("--keep puts its files in this directory").into());
        }
        if !is_plain(local.dir) {
            return Err(Obstacle::from("the tool may spell TMPDIR in another way").into());
        }
        let call = PortableCall::of(step, local.env)?;
        self.farm.check()?;
        let probe = |step| local.run(&task.child(step));
        let is_cancelled = || local.group.is_cancelled();
        let take_turn = || self.hashing.take(task.priority, is_cancelled);
        let toolbox = Toolbox::of(&call, &local.env.cwd, &self.memo, &probe, take_turn)?;
        let give_up = || is_cancelled() || self.farm.check().is_err();
        let _seat = self.seats.take(task.priority, give_up);
        let stopwatch = Stopwatch::start();
        let job = self.job(task, &call, &toolbox)?;
        let mut traffic = Traffic::default();
        let finished = self.farm.run(&job, &mut traffic);
        task.emit(Event::Moved(traffic));
        let finished = finished?;
        let (queued, worker_time) = (finished.queued, finished.worker_time);
        let outcome = self.bring_home(&call, finished)?;
        task.emit(Event::RanRemotely {
            status: ExitStatus::SUCCESS,
            span: stopwatch.stop(),
            queued,
            worker_time,
        });
        Ok(outcome)
    }

    fn job(&self, task: &Task, call: &PortableCall, toolbox: &Toolbox) -> Result<Job, Obstacle> {
        let (local, step) = (self.local, call.step);
        let dating = Dating {
            id: task.id,
            call,
            cwd: &local.env.cwd,
            scratch: local.dir,
            memo: &self.memo,
            probe: &|step| local.run(&task.child(step)),
        };
        let mut inputs = Vec::from_iter(toolbox.inputs());
        for (file, path) in (step.inputs.iter()).filter_map(|it| Some((it, call.worker_path(it)?)))
        {
            let mut bytes = std::fs::read(local.env.cwd.join(file.path(local.dir)))
                .map_err(|error| format!("an input cannot be read: {error}"))?;
            if step.policy.ptx == PtxRole::Assembles {
                bytes = dating.for_worker(bytes)?;
            }
            inputs.push(Input {
                path,
                id: BlobId::of(&bytes),
                content: Content::Data(bytes),
            });
        }
        let variables = [
            Some(("TMPDIR", WORKER_SCRATCH)),
            step.policy.huge_pages.then_some(HUGE_PAGES),
            call.libdevice
                .map(|_| ("NVVMIR_LIBRARY_DIR", LIBDEVICE_DIR)),
        ];
        Ok(Job {
            directory: WORKER_DIR,
            arguments: [&toolbox.command[..], &call.arguments].concat(),
            variables: variables.into_iter().flatten().collect(),
            inputs,
            outputs: step
                .outputs
                .iter()
                .filter_map(|it| call.worker_path(it))
                .collect(),
        })
    }

    /// Writes the outputs of a run that has succeeded, and gives its messages.
    fn bring_home(&self, call: &PortableCall, finished: Finished) -> Result<Outcome, Fallback> {
        let (local, step) = (self.local, call.step);
        let Some(outputs) = finished.outputs else {
            return Err(Fallback::Failure(failure(
                finished.exit_code,
                &finished.stderr,
            )));
        };
        let has_colours = local.terminal && step.policy.tool != Some(Tool::Ptxas);
        if has_colours && !finished.stderr.is_empty() {
            return Err(Obstacle::from("its messages are for a terminal").into());
        }
        let home = Homecoming {
            call,
            cwd: &local.env.cwd,
            scratch: local.dir,
        };
        let messages = home.messages(&finished.stdout, &finished.stderr)?;
        for (file, content) in step.outputs.iter().zip(outputs) {
            write(&file.path(local.dir), &home.output(file, content)?)?;
        }
        Ok(Outcome::success(messages))
    }

    /// Puts the farm aside, since its workers fail at what succeeds here.
    fn blame_workers(&self, step: &Step, how: &str) {
        let (tool, processor) = (step.kind.worker(), std::env::consts::ARCH);
        self.farm.put_aside(
            Error::new(format!("has a worker on which {tool} {how}, though it works here")).fix(format!(
                "give the workers more memory, or choose those for Linux on {processor} with CUDRIVE_REMOTE_PLATFORM"
            )),
        );
    }
}

fn write(path: &Path, content: &[u8]) -> Result<(), Obstacle> {
    std::fs::write(path, content).map_err(|error| format!("an output cannot be written: {error}"))
}

/// How a tool has failed, with the beginning of what it said.
fn failure(exit_code: i32, stderr: &[u8]) -> String {
    let line = stderr.lines().next().unwrap_or_default();
    let said = line[..line.len().min(160)].escape_ascii();
    match (exit_code, line.is_empty()) {
        (0, _) => "leaves out an output".into(),
        (_, true) => format!("ends with status {exit_code}"),
        (_, false) => format!("ends with status {exit_code} ({said})"),
    }
}
