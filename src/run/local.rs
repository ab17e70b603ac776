//! The runner that does a step's work on this machine. It knows nothing of the graph.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::cleanup::{self, Pending};
use super::events::{Event, Stopwatch, Usage};
use super::group::Group;
use super::highlighting::without_highlighting;
use super::memory::{self, Budget};
use super::outcome::Outcome;
use super::peak::PeakMemory;
use super::runner::{Runner, Task};
use super::scratch::Scratch;
use super::slots::JobSlots;
use super::{builtin, process};
use crate::cache::Messages;
use crate::config::Environment;
use crate::error::{Error, Result};
use crate::flags::Tool;
use crate::plan::{Action, Builtin, File, Order, Overwrite, STEADY_DIR, Step};
use crate::store::Memo;

/// The last runner. It starts tools within the limits on jobs and memory, and does the built-in steps.
pub struct LocalRunner<'a> {
    pub env: &'a Environment,
    pub memo: &'a Memo,
    pub scratch: &'a Scratch,
    /// Where scratch files go. Under `--keep` that is not the private directory.
    pub dir: &'a Path,
    /// Whether the tools' messages go to a terminal.
    pub terminal: bool,
    pub slots: JobSlots,
    pub budget: Budget,
    pub group: Group,
}

impl Runner for LocalRunner<'_> {
    fn run(&self, task: &Task) -> Outcome {
        let stopwatch = Stopwatch::start();
        let without_tool = |outcome: Outcome| {
            task.ran(stopwatch, outcome.status);
            outcome
        };
        let mut outcome = match &task.step.action {
            // The caller starts it, once the scratch directory is gone.
            _ if task.step.policy.order == Order::Exec => {
                without_tool(Outcome::success(Messages::default()))
            }
            Action::Builtin(builtin) => without_tool(self.builtin(builtin, &task.step)),
            _ => {
                (self.tool(task)).unwrap_or_else(|error| without_tool(Outcome::failure(&error, 1)))
            }
        };
        self.hide_scratch_dir(&mut outcome.messages);
        if task.step.policy.tool == Some(Tool::CudaClang) {
            outcome.messages.stderr = without_highlighting(&outcome.messages.stderr);
        }
        // A tool that a signal to cudrive has killed is no failure to report.
        cleanup::block_if_signalled();
        outcome
    }
}

impl LocalRunner<'_> {
    fn path(&self, file: &File) -> PathBuf {
        self.env.cwd.join(file.path(self.dir))
    }

    /// Takes the directory out of the names in messages, which would otherwise differ from run to run.
    fn hide_scratch_dir(&self, Messages { stdout, stderr }: &mut Messages) {
        let scratch = [self.scratch.path().as_os_str().as_bytes(), b"/"].concat();
        let steady = format!("{STEADY_DIR}/").into_bytes();
        for text in [stdout, stderr] {
            for dir in [&scratch, &steady] {
                if text.contains_str(dir) {
                    *text = text.replace(dir, "");
                }
            }
        }
    }

    fn builtin(&self, builtin: &Builtin, step: &Step) -> Outcome {
        match builtin::run(builtin, step, &|file| self.path(file)) {
            Ok(stdout) => Outcome::success(Messages {
                stdout,
                stderr: Vec::new(),
            }),
            Err(error) => Outcome::failure(&error, step.policy.failure_status),
        }
    }

    fn tool(&self, task: &Task) -> Result<Outcome> {
        let step = &*task.step;
        if step.policy.overwrite == Overwrite::RemovedFirst {
            self.remove_old_outputs(step)?;
        }
        let unfinished = self.outputs_written_in_place(step);
        let slot = self.slots.take(task.priority, || self.group.is_cancelled());
        let peak = PeakMemory::of(step, &self.env.cwd, self.memo);
        let mut attempt = self.attempt(task, peak.expected())?;
        if attempt.was_crowded_out && !self.group.is_cancelled() {
            attempt = self.attempt(task, memory::EVERYTHING)?;
        }
        drop(slot);
        match attempt.usage {
            Some(usage) if attempt.outcome.is_success() => peak.record(usage.peak_memory),
            _ => unfinished.into_iter().for_each(Pending::abandon),
        }
        Ok(attempt.outcome)
    }

    /// Runs the tool once `bytes` of the budget are free.
    fn attempt(&self, task: &Task, bytes: u64) -> Result<Attempt> {
        let mut command = process::command(&task.step, self.dir, self.env)?;
        command.env("TMPDIR", self.scratch.path());
        tracing::debug!(
            "step {}: running {:?} {:?}",
            task.id,
            command.get_program(),
            Vec::from_iter(command.get_args())
        );
        // Where the file system has no locks there is no budget, which must not stop a compile.
        let claim = self.budget.claim(bytes, || self.group.is_cancelled()).ok();
        let stopwatch = Stopwatch::start();
        let (outcome, usage) = process::run(command, &self.group, self.terminal);
        task.emit(Event::Ran {
            status: outcome.status,
            span: stopwatch.stop(),
            usage,
        });
        let was_crowded_out = outcome.was_killed()
            && claim.is_some_and(|claim| claim.had_company || self.budget.is_shared_now());
        Ok(Attempt {
            outcome,
            usage,
            was_crowded_out,
        })
    }

    fn remove_old_outputs(&self, step: &Step) -> Result<()> {
        let outputs = step.outputs.iter().map(|file| self.path(file));
        outputs.filter(|path| path.is_file()).try_for_each(|path| {
            std::fs::remove_file(&path).map_err(|error| Error::cannot_write(&path, &error))
        })
    }

    /// The user's files that the tool replaces under their real names, to be removed unless it
    /// finishes them. A device is never removed.
    fn outputs_written_in_place(&self, step: &Step) -> Vec<Pending> {
        let replaced = step.outputs.iter().filter(|file| !file.is_scratch());
        let is_plain_file =
            |path: &PathBuf| !path.symlink_metadata().is_ok_and(|meta| !meta.is_file());
        replaced
            .map(|file| self.path(file))
            .filter(is_plain_file)
            .map(Pending::output)
            .collect()
    }
}

/// One run of a tool.
struct Attempt {
    outcome: Outcome,
    /// `None` if the tool could not be started.
    usage: Option<Usage>,
    /// Whether it was killed while other tools ran, so that it may succeed alone.
    was_crowded_out: bool,
}
