//! Running a step so that what it depends on can be told afterwards.

use std::ffi::OsString;
use std::sync::atomic::Ordering;

use bstr::ByteSlice;

use super::filing::{Evidence, Filing};
use super::pch;
use super::session::{Cache, Printed, Stored, ToRun};
use super::subject::{Call, scratch_names};
use super::tool::refuse_wrapper;
use super::verdict::Uncacheable;
use crate::plan::{Action, Arg, Command, File, Step};
use crate::system::Moment;

/// What the cache needs to know of a step that has been executed.
pub trait Executed {
    /// `None` if a signal ended it.
    fn exit_code(&self) -> Option<u8>;
    fn stdout(&self) -> &[u8];
    fn stderr(&self) -> &[u8];

    fn succeeded(&self) -> bool {
        self.exit_code() == Some(0)
    }
}

impl<'a> Cache<'a> {
    pub(super) fn observe<O: Executed>(
        &self,
        to_run: ToRun<'a>,
        execute: &dyn Fn(&Step) -> O,
        notes: &mut Vec<String>,
    ) -> (O, Result<Filing<'a>, Uncacheable>) {
        let step = to_run.step;
        let keyed = to_run.keyed.and_then(|keyed| {
            keyed
                .0
                .call
                .iter()
                .try_for_each(|call| refuse_wrapper(&call.tool.path, &self.files))?;
            Ok(keyed)
        });
        let (subject, key, miss) = match keyed {
            Ok(keyed) => keyed,
            Err(refusal) => {
                let outcome = execute(step);
                self.scratch.forget(step);
                return (outcome, Err(refusal));
            }
        };
        subject
            .searched_dirs()
            .for_each(|dir| self.files.note_before(dir));
        self.opened.let_settle();
        let started = Moment::now();
        let (outcome, evidence) = match subject.compiler() {
            Some(call) => self.run_compiler(step, call, execute, notes),
            None => (execute(step), Evidence::default()),
        };
        self.scratch.forget(step);
        let outputs: Option<Vec<_>> = scratch_names(&step.outputs)
            .map(|name| self.scratch.digest(name))
            .collect();
        let filing = outputs
            .filter(|_| outcome.succeeded())
            .ok_or(Uncacheable::Failed)
            .map(|outputs| {
                let messages = Printed {
                    stdout: outcome.stdout().to_vec(),
                    stderr: outcome.stderr().to_vec(),
                };
                let result = Stored {
                    outputs,
                    messages,
                    screen: self.screen,
                };
                Filing {
                    subject,
                    key,
                    miss,
                    started,
                    evidence,
                    result,
                }
            });
        (outcome, filing)
    }

    fn run_compiler<O: Executed>(
        &self,
        step: &Step,
        call: &Call,
        execute: &dyn Fn(&Step) -> O,
        notes: &mut Vec<String>,
    ) -> (O, Evidence) {
        let (listing, depfile) = self.with_depfile(step, call);
        if let Some((outcome, precompiled)) =
            pch::compile(self, &listing, call, &depfile, execute, notes)
        {
            return (
                outcome,
                Evidence {
                    depfile: Some(depfile),
                    precompiled: Some(precompiled),
                },
            );
        }
        let outcome = execute(&listing);
        // A compiler that has anything to say about our flags must not be heard saying it.
        let stderr = outcome.stderr();
        let objects = |flag: &str| {
            ["'", "\u{2018}", ": "]
                .iter()
                .any(|mark| stderr.contains_str(format!("{mark}{flag}")))
        };
        if listing != *step && objects("-MD") && !call.flags.has("-v") {
            return (execute(step), Evidence::default());
        }
        (
            outcome,
            Evidence {
                depfile: Some(depfile),
                precompiled: None,
            },
        )
    }

    /// The step with flags that list every header, unless it has them, and the list's name.
    fn with_depfile(&self, step: &Step, call: &Call) -> (Step, OsString) {
        if let Some(own) = &call.flags.depfile {
            return (step.clone(), own.clone());
        }
        let name = self.new_file();
        (with_args(step, depfile_args(&name)), name)
    }

    /// A scratch name that no plan uses.
    pub(super) fn new_file(&self) -> OsString {
        format!("cache-{}", self.own_files.fetch_add(1, Ordering::Relaxed)).into()
    }
}

pub fn depfile_args(name: &OsString) -> [Arg; 5] {
    let list = Arg::file(File::scratch(name.clone()));
    [
        Arg::text("-MD"),
        Arg::text("-MT"),
        Arg::text("headers"),
        Arg::text("-MF"),
        list,
    ]
}

pub fn with_args(step: &Step, more: impl IntoIterator<Item = Arg>) -> Step {
    let mut step = step.clone();
    if let Action::Spawn(Command { args, .. }) = &mut step.action {
        args.extend(more);
    }
    step
}
