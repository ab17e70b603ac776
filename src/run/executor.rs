//! One step, from its admission to its result. It knows nothing of the graph.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::ByteSlice;

use super::cleanup::{self, Pending};
use super::done::Done;
use super::estimate::Peak;
use super::group::Group;
use super::memory::{self, Budget};
use super::schedule::Priority;
use super::slots::Slots;
use super::{Context, builtin, process};
use crate::config::Size;
use crate::error::{Error, Result};
use crate::plan::{Action, Builtin, File, Plan, STEADY_DIR, Step, StepKind};

pub struct Executor<'a> {
    plan: &'a Plan,
    context: &'a Context<'a>,
    terminal: bool,
    slots: Slots,
    budget: Budget,
    group: Group,
}

impl<'a> Executor<'a> {
    pub fn new(plan: &'a Plan, context: &'a Context, terminal: bool) -> Result<Self> {
        let executor = Self {
            plan,
            context,
            terminal,
            slots: Slots::new(context.jobserver, context.thread_cap),
            budget: Budget::new(context.scratch.meeting_place(), context.settings.memory),
            group: Group::default(),
        };
        if plan.keep_dir.is_some() {
            executor.prepare_keep_dir()?;
        }
        Ok(executor)
    }

    /// Where scratch files go.
    pub fn dir(&self) -> &'a Path {
        self.plan
            .keep_dir
            .as_deref()
            .unwrap_or(self.context.scratch.path())
    }

    pub fn workers(&self) -> usize {
        self.slots.workers
    }

    /// For `--explain`.
    pub fn limits(&self) -> impl Fn() -> String {
        || {
            format!(
                "{}; memory budget {}",
                self.slots.describe(),
                Size(self.budget.limit())
            )
        }
    }

    /// nvlink adds to its registration file, so one that an earlier call kept must go.
    fn prepare_keep_dir(&self) -> Result<()> {
        let dir = self.context.env.cwd.join(self.dir());
        if !dir.is_dir() {
            return Err(Error::new(format!(
                "--keep-dir {} is not a directory",
                self.dir().display()
            ))
            .fix("create it first"));
        }
        let outputs = self
            .plan
            .steps
            .iter()
            .filter(|step| step.kind == StepKind::Nvlink)
            .flat_map(|step| &step.outputs);
        outputs
            .filter(|file| file.is_scratch())
            .for_each(|file| _ = std::fs::remove_file(file.path(&dir)));
        Ok(())
    }

    /// Leaves in the directory of `--keep` only what nvcc would.
    pub fn remove_kept_drafts(&self) {
        let steps = self
            .plan
            .steps
            .iter()
            .filter(|_| self.plan.keep_dir.is_some());
        for draft in steps
            .flat_map(|step| &step.outputs)
            .filter(|file| file.is_draft())
        {
            let _ = std::fs::remove_file(self.path(draft));
        }
    }

    /// Does the step's work, whatever that takes.
    pub fn perform(&self, step: &Step, priority: Priority) -> Done {
        let mut done = match &step.action {
            Action::Builtin(builtin) => self.builtin(builtin, step),
            Action::Spawn(_) | Action::Shell(_) => self
                .tool(step, priority)
                .unwrap_or_else(|error| Done::failed(&error, 1)),
        };
        // Under a random name, the same message would differ from run to run.
        let scratch = [self.context.scratch.path().as_os_str().as_bytes(), b"/"].concat();
        let steady = format!("{STEADY_DIR}/").into_bytes();
        for text in [&mut done.stdout, &mut done.stderr] {
            for dir in [&scratch, &steady] {
                if text.contains_str(dir) {
                    *text = text.replace(dir, "");
                }
            }
        }
        // A tool that a signal to cudrive has killed is no failure to report.
        drop(cleanup::registry());
        done
    }

    fn builtin(&self, builtin: &Builtin, step: &Step) -> Done {
        let start = SystemTime::now();
        match builtin::run(builtin, step.source.as_deref(), &|file| self.path(file)) {
            Ok(stdout) => Done {
                stdout,
                ..Done::since(start)
            },
            Err(error) => Done::failed(&error, step.policy.failure_status),
        }
    }

    fn path(&self, file: &File) -> PathBuf {
        self.context.env.cwd.join(file.path(self.dir()))
    }

    fn tool(&self, step: &Step, priority: Priority) -> Result<Done> {
        if step.kind == StepKind::Archive {
            self.remove_old_archive(step)?;
        }
        let unfinished = self.outputs_written_in_place(step);
        let slot = self.slots.take(priority);
        let peak = Peak::of(step, &self.context.env.cwd, self.context.settings);
        let (mut done, had_company) = self.attempt(step, peak.expected())?;
        if done.was_killed() && had_company && !self.group.is_cancelled() {
            done = self.attempt(step, memory::EVERYTHING)?.0;
        }
        drop(slot);
        match done.usage {
            Some(usage) if done.status.is_success() => peak.record(usage.peak_memory),
            _ => unfinished.into_iter().for_each(Pending::abandon),
        }
        Ok(done)
    }

    /// Runs the tool once `bytes` of the budget are free. Also says whether others ran beside it.
    fn attempt(&self, step: &Step, bytes: u64) -> Result<(Done, bool)> {
        let mut command = process::command(step, self.dir(), self.context.env)?;
        command.env("TMPDIR", self.context.scratch.path());
        // Where the file system has no locks there is no budget, which must not stop a compile.
        let claim = self.budget.claim(bytes, || self.group.is_cancelled()).ok();
        let done = process::run(command, &self.group, self.terminal);
        let had_company = done.was_killed()
            && claim.is_some_and(|claim| claim.had_company || self.budget.is_shared_now());
        Ok((done, had_company))
    }

    /// `ar` would keep its members, and the old code in them would be linked. nvcc starts anew too.
    fn remove_old_archive(&self, step: &Step) -> Result<()> {
        let archives = step.outputs.iter().map(|file| self.path(file));
        archives.filter(|path| path.is_file()).try_for_each(|path| {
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

    /// Kills the running tools, and lets no more start.
    pub fn cancel(&self) {
        self.group.cancel();
    }
}
