//! The cache's part in running one plan: look a step up, run it if need be, file its result.

use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;

use serde::{Deserialize, Serialize};

use super::digest::{Digest, Key};
use super::files::Files;
use super::filing::Filing;
use super::intermediates::Intermediates;
use super::ledger::Counts;
use super::observe::Executed;
use super::record::Record;
use super::space;
use super::store::Store;
use super::subject::Subject;
use super::verdict::{Miss, Uncacheable, Verdict};
use crate::config::{Environment, Settings};
use crate::plan::{Plan, Step, StepKind};
use crate::system::{Moment, lock};
use crate::toolchain::Memo;

/// What a step printed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Printed {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// A stored result.
#[derive(Serialize, Deserialize)]
pub struct Stored {
    pub outputs: Vec<Digest>,
    pub messages: Printed,
    /// What the messages were written for. Silence suits any.
    pub screen: Digest,
}

pub enum Lookup<'a> {
    Hit(Printed),
    Run(Box<ToRun<'a>>),
}

/// A step that has to run.
pub struct ToRun<'a> {
    pub(super) step: &'a Step,
    pub(super) keyed: Result<(Subject<'a>, Key, Miss), Uncacheable>,
}

impl ToRun<'_> {
    pub fn may_be_stored(&self) -> bool {
        self.keyed.is_ok()
    }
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
    pub(super) scratch: Intermediates<'a>,
    /// Held while a tool is asked about itself, so that parallel passes ask once.
    pub(super) surveying: Mutex<()>,
    pub(super) screen: Digest,
    pub(super) limit: u64,
    pub(super) opened: Moment,
    /// How many scratch files the cache has named.
    pub(super) own_files: AtomicUsize,
    counts: Mutex<Counts>,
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
            scratch: Intermediates::new(scratch),
            surveying: Mutex::default(),
            screen: screen(env, terminal),
            limit: settings.cache_size,
            opened: Moment::exact(),
            counts: Mutex::default(),
            own_files: AtomicUsize::new(0),
        })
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
        Lookup::Run(Box::new(ToRun { step, keyed }))
    }

    fn find(&self, step: &'a Step, key: &Key) -> Result<Printed, Miss> {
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
    pub fn run<O: Executed>(
        &self,
        to_run: ToRun<'a>,
        execute: &dyn Fn(&Step) -> O,
    ) -> (O, Ran<'a>) {
        let mut notes = Vec::new();
        let (outcome, filing) = match self.unpack_inputs(to_run.step, execute) {
            Err(failure) => (failure, Err(Uncacheable::Failed)),
            Ok(()) => self.observe(to_run, execute, &mut notes),
        };
        (outcome, Ran { filing, notes })
    }

    fn unpack_inputs<O: Executed>(
        &self,
        step: &Step,
        execute: &dyn Fn(&Step) -> O,
    ) -> Result<(), O> {
        for packed in self.scratch.packed_inputs(step) {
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
    fn run_again<O: Executed>(
        &self,
        step: &'a Step,
        miss: Miss,
        execute: &dyn Fn(&Step) -> O,
    ) -> Result<(), O> {
        let keyed = self.key(step).map(|(subject, key)| (subject, key, miss));
        let (outcome, ran) = self.run(ToRun { step, keyed }, execute);
        lock(&self.counts).hits -= 1;
        self.file(ran, execute);
        if outcome.succeeded() {
            Ok(())
        } else {
            Err(outcome)
        }
    }

    /// Gets to know a step's tool, so that filing its result will not have to.
    pub fn prepare<O: Executed>(&self, step: &'a Step, execute: &dyn Fn(&Step) -> O) {
        let subject = Subject::of(step, self.env, &self.files).ok();
        if let Some(call) = subject
            .and_then(|subject| subject.call)
            .filter(|_| self.files.store.is_writable())
        {
            let _ = self.survey(step, &call, Moment::now(), execute);
        }
    }

    /// Stores a step's result if that is safe, and says what became of the step.
    pub fn file<O: Executed>(&self, ran: Ran<'a>, execute: &dyn Fn(&Step) -> O) -> Verdict {
        let verdict = match ran.filing.and_then(|filing| filing.store(self, execute)) {
            Ok(miss) => Verdict::Miss(miss),
            Err(refusal) => Verdict::Uncacheable(refusal),
        };
        if verdict != Verdict::Uncacheable(Uncacheable::Final) {
            lock(&self.counts).count(&verdict);
        }
        verdict
    }

    /// Adds this run to the statistics, and evicts if the cache has grown past its size.
    pub fn close(self) {
        let (store, counts) = (&self.files.store, lock(&self.counts));
        if store.is_writable() && *counts != Counts::default() {
            for length in Memo::take_written() {
                store.count_added(length);
            }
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
