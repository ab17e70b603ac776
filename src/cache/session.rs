//! The cache's part in running one plan: look a step up, run it if need be, file its result.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::digest::{Digest, Key};
use super::files::{Files, lock};
use super::filing::{Evidence, Filing};
use super::ledger::Counts;
use super::record::Record;
use super::scratch::Scratch;
use super::stamp::Moment;
use super::store::{BLOCK, Store};
use super::subject::{Call, Subject, scratch_names};
use super::tool::refuse_wrapper;
use super::verdict::{Miss, Uncacheable, Verdict};
use super::{pch, space};
use crate::config::{Environment, Settings};
use crate::plan::{Action, Arg, Command, File, Plan, Step, StepKind};

/// What a step printed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Messages {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// What the cache needs to know of a step that has been executed.
pub trait Outcome {
    /// `None` if a signal ended it.
    fn exit_code(&self) -> Option<u8>;
    fn stdout(&self) -> &[u8];
    fn stderr(&self) -> &[u8];

    fn succeeded(&self) -> bool {
        self.exit_code() == Some(0)
    }
}

/// A stored result.
#[derive(Serialize, Deserialize)]
pub struct Stored {
    pub outputs: Vec<Digest>,
    pub messages: Messages,
    /// What the messages were written for. Silence suits any.
    pub screen: Digest,
}

pub enum Lookup<'a> {
    Hit(Messages),
    Run(Box<Pending<'a>>),
}

/// A step that has to run.
pub struct Pending<'a> {
    step: &'a Step,
    keyed: Result<(Subject<'a>, Key, Miss), Uncacheable>,
}

/// A step that has run. Its outputs can be used at once; [`Cache::file`] does the slow part.
pub struct Ran<'a> {
    filing: Result<Filing<'a>, Uncacheable>,
    /// For `--explain`: what became of precompiled headers.
    pub notes: Vec<String>,
}

impl Ran<'_> {
    /// The verdict so far. Filing may yet find that the result cannot be stored.
    pub fn verdict(&self) -> Verdict {
        match &self.filing {
            Ok(filing) => Verdict::Miss(filing.miss.clone()),
            Err(refusal) => Verdict::Uncacheable(refusal.clone()),
        }
    }
}

pub struct Cache<'a> {
    pub(super) env: &'a Environment,
    pub(super) files: Files,
    pub(super) scratch: Scratch<'a>,
    /// Held while a tool is asked about itself, so that parallel passes ask once.
    pub(super) surveying: Mutex<()>,
    screen: Digest,
    limit: u64,
    opened: Moment,
    counts: Mutex<Counts>,
    own_files: AtomicUsize,
}

impl<'a> Cache<'a> {
    /// `None` if the cache is off, or has no part in this plan: kept files must really be made, and
    /// text from standard input carries the name of its scratch copy.
    pub fn open(
        settings: &Settings,
        env: &'a Environment,
        plan: &Plan,
        scratch: &'a Path,
        terminal: bool,
    ) -> Option<Self> {
        let reads_stdin = plan.steps.iter().any(|step| step.kind == StepKind::Stdin);
        let root = settings
            .cache_dir
            .as_ref()
            .filter(|_| settings.cache && plan.keep_dir.is_none() && !reads_stdin)?;
        Some(Self {
            env,
            files: Files::new(&env.cwd, Store::open(root)),
            scratch: Scratch::new(scratch),
            surveying: Mutex::default(),
            screen: screen(env, terminal),
            limit: settings.cache_size,
            opened: Moment::exact(),
            counts: Mutex::default(),
            own_files: AtomicUsize::new(0),
        })
    }

    pub(super) fn limit(&self) -> u64 {
        self.limit
    }

    fn key(&self, step: &'a Step) -> Result<(Subject<'a>, Key), Uncacheable> {
        let subject = Subject::of(step, self.env, &self.files)?;
        let key = subject.key(&self.files, &self.scratch)?;
        Ok((subject, key))
    }

    /// The fields of the key of a step whose inputs are ready, one kind a line.
    pub fn describe(&self, step: &'a Step) -> Option<String> {
        self.key(step).ok().map(|(_, key)| key.to_string())
    }

    /// Starts no process, and writes no scratch file.
    pub fn lookup(&self, step: &'a Step) -> Lookup<'a> {
        let keyed = match self.key(step) {
            Ok((subject, key)) => match self.find(step, &key) {
                Ok(messages) => return Lookup::Hit(messages),
                Err(miss) => Ok((subject, key, miss)),
            },
            Err(refusal) => Err(refusal),
        };
        Lookup::Run(Box::new(Pending { step, keyed }))
    }

    fn find(&self, step: &'a Step, key: &Key) -> Result<Messages, Miss> {
        let fits =
            |stored: &Stored| stored.messages.stderr.is_empty() || stored.screen == self.screen;
        let (record, slot) = Record::find(&self.files, key.digest(), fits)?;
        let Stored {
            outputs, messages, ..
        } = record.value;
        if !outputs
            .iter()
            .all(|&digest| self.files.store.has_content(digest))
        {
            slot.vacate();
            return Err(Miss::Evicted);
        }
        self.scratch.promise(step, outputs);
        lock(&self.counts).count(&Verdict::Hit);
        Ok(messages)
    }

    /// Runs a step through `execute`, which may be called more than once: for a precompiled header,
    /// or for an earlier step whose stored result proves to be damaged.
    pub fn run<O: Outcome>(
        &self,
        pending: Pending<'a>,
        execute: &dyn Fn(&Step) -> O,
    ) -> (O, Ran<'a>) {
        let mut notes = Vec::new();
        let (outcome, filing) = match self.unpack_inputs(pending.step, execute) {
            Err(failure) => (failure, Err(Uncacheable::Failed)),
            Ok(()) => self.observe(pending, execute, &mut notes),
        };
        (outcome, Ran { filing, notes })
    }

    fn unpack_inputs<O: Outcome>(
        &self,
        step: &Step,
        execute: &dyn Fn(&Step) -> O,
    ) -> Result<(), O> {
        for packed in scratch_names(&step.inputs).filter_map(|name| self.scratch.packed(name)) {
            let mut result = Ok(());
            packed.arrival.get_or_init(|| {
                if let Err(miss) = self.scratch.unpack(&packed, &self.files.store) {
                    result = self.run_again(packed.step, miss, execute);
                }
            });
            result?;
        }
        Ok(())
    }

    /// Makes up for a hit whose files cannot be had. Its messages have been shown already.
    fn run_again<O: Outcome>(
        &self,
        step: &'a Step,
        miss: Miss,
        execute: &dyn Fn(&Step) -> O,
    ) -> Result<(), O> {
        let keyed = self.key(step).map(|(subject, key)| (subject, key, miss));
        let (outcome, ran) = self.run(Pending { step, keyed }, execute);
        lock(&self.counts).hits -= 1;
        self.file(ran);
        if outcome.succeeded() {
            Ok(())
        } else {
            Err(outcome)
        }
    }

    /// Runs a step so that what it depends on can be told afterwards.
    fn observe<O: Outcome>(
        &self,
        pending: Pending<'a>,
        execute: &dyn Fn(&Step) -> O,
        notes: &mut Vec<String>,
    ) -> (O, Result<Filing<'a>, Uncacheable>) {
        let step = pending.step;
        let keyed = pending.keyed.and_then(|keyed| {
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
                let messages = Messages {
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

    fn run_compiler<O: Outcome>(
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

    /// Stores a step's result if that is safe, and says what became of the step.
    pub fn file(&self, ran: Ran<'a>) -> Verdict {
        let verdict = match ran.filing.and_then(|filing| filing.store(self)) {
            Ok(miss) => Verdict::Miss(miss),
            Err(refusal) => Verdict::Uncacheable(refusal),
        };
        if verdict != Verdict::Uncacheable(Uncacheable::Final) {
            lock(&self.counts).count(&verdict);
            // Others remember things about a step that runs: its peak of memory, the dry run.
            self.files.store.count_added(2 * BLOCK);
        }
        verdict
    }

    /// Adds this run to the statistics, and evicts if the cache has grown past its size.
    pub fn close(self) {
        let (store, counts) = (&self.files.store, lock(&self.counts));
        if store.is_writable() && *counts != Counts::default() {
            let _ = space::settle(store.root(), self.limit, store.added(), Some(&counts));
        }
    }
}

/// What decides whether, and how, tools colour their messages.
fn screen(env: &Environment, terminal: bool) -> Digest {
    const ON_A_TERMINAL: [&str; 6] = [
        "TERM",
        "COLORTERM",
        "COLUMNS",
        "NO_COLOR",
        "CLICOLOR_FORCE",
        "TERM_PROGRAM",
    ];
    let mut key = Key::new("screen");
    for name in ON_A_TERMINAL.iter().filter(|_| terminal) {
        key.add(
            "variable",
            env.var(name).unwrap_or_default().as_encoded_bytes(),
        );
    }
    key.digest()
}

pub(super) fn depfile_args(name: &OsString) -> [Arg; 5] {
    let list = Arg::file(File::Scratch(name.clone()));
    [
        Arg::text("-MD"),
        Arg::text("-MT"),
        Arg::text("headers"),
        Arg::text("-MF"),
        list,
    ]
}

pub(super) fn with_args(step: &Step, more: impl IntoIterator<Item = Arg>) -> Step {
    let mut step = step.clone();
    if let Action::Spawn(Command { args, .. }) = &mut step.action {
        args.extend(more);
    }
    step
}
