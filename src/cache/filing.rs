//! After a step has run: working out its manifest, and storing its result.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::digest::Key;
use super::files::to_path;
use super::headers::{self, Reading};
use super::manifest::{Aspect, Manifest, Names, Part, Recorder, Role};
use super::observe::Executed;
use super::pch::Precompiled;
use super::record::Record;
use super::scan::Scan;
use super::session::{Cache, Stored};
use super::subject::{Call, Subject, scratch_names};
use super::tool::Survey;
use super::verdict::{Miss, Uncacheable};
use super::{flags, mentions};
use crate::plan::{File, STEADY_DIR, Step, StepKind, prerequisites};
use crate::system::{Moment, lock};

/// What a compiler's run leaves behind to show which headers it read.
#[derive(Default)]
pub struct Evidence {
    pub depfile: Option<OsString>,
    pub precompiled: Option<Precompiled>,
}

pub struct Filing<'a> {
    pub subject: Subject<'a>,
    pub key: Key,
    pub miss: Miss,
    pub started: Moment,
    pub evidence: Evidence,
    pub result: Stored,
}

impl Cache<'_> {
    pub(super) fn survey<O: Executed>(
        &self,
        step: &Step,
        call: &Call,
        started: Moment,
        execute: &dyn Fn(&Step) -> O,
    ) -> Result<Survey, Uncacheable> {
        let is_input = |word: &OsStr| step.inputs.contains(&File::workspace(word));
        let question = if call.tool.is_compiler {
            flags::for_survey(call.command, is_input)
        } else {
            Vec::new()
        };
        let _turn = lock(&self.surveying);
        // A static program ignores the question to its loader, and may fail. From 126 on, none ran.
        let came_to_an_end = |answer: &O| {
            answer
                .exit_code()
                .is_some_and(|code| !(126..255).contains(&code))
        };
        let ask = |question: &Step| {
            Some(execute(question))
                .filter(came_to_an_end)
                .map(|answer| [answer.stdout(), answer.stderr()].concat())
        };
        call.tool
            .survey(&question, &call.flags, &self.files, started, &ask)
    }

    pub(super) fn read_depfile(&self, name: &OsStr) -> Option<Vec<PathBuf>> {
        let rule = std::fs::read(self.scratch.path(name)).ok()?;
        let real = |path: PathBuf| match path.strip_prefix(STEADY_DIR) {
            Ok(name) => self.scratch.dir().join(name),
            Err(_) => path,
        };
        Some(
            prerequisites(&rule)
                .iter()
                .map(|name| real(to_path(name)))
                .collect(),
        )
    }

    /// Records the headers among `listed`, other than those that `precompiled` vouches for.
    /// `generated` is the text that was read besides.
    pub(super) fn record_headers(
        &self,
        call: &Call,
        survey: &Survey,
        listed: &[PathBuf],
        precompiled: Option<&Precompiled>,
        generated: Vec<Scan>,
        started: Moment,
    ) -> Result<Part, Uncacheable> {
        let precompiled: Vec<&Path> = precompiled
            .into_iter()
            .flat_map(Precompiled::headers)
            .collect();
        let mut seen: HashSet<&OsStr> = precompiled.iter().map(|path| path.as_os_str()).collect();
        let read = listed
            .iter()
            .map(PathBuf::as_path)
            .filter(|path| seen.insert(path.as_os_str()))
            .collect();
        let forced = call.flags.forced_includes();
        Reading {
            read,
            precompiled,
            search_path: &survey.search_path,
            elsewhere: generated,
            forced: &forced,
        }
        .record(&self.files, started)
    }
}

impl Filing<'_> {
    /// Returns why the step had missed, if its result is now stored.
    pub fn store<O: Executed>(
        self,
        cache: &Cache,
        execute: &dyn Fn(&Step) -> O,
    ) -> Result<Miss, Uncacheable> {
        let store = &cache.files.store;
        if !store.is_writable() {
            return Err(Uncacheable::Unwritable);
        }
        let manifest = self.manifest(cache, execute)?;
        self.check_inputs(cache)?;
        for (name, &digest) in scratch_names(&self.subject.step.outputs).zip(&self.result.outputs) {
            let stored = cache
                .scratch
                .open(name)
                .and_then(|content| store.put_content(digest, content));
            stored.map_err(|_| Uncacheable::Unwritable)?;
        }
        let key = self.key.digest();
        // After damage to a content, its record is still there.
        if self.miss == Miss::Damaged
            && let Ok((_, slot)) = Record::<Stored>::find(&cache.files, key, |_| true)
        {
            slot.vacate();
        }
        Record {
            manifest,
            value: self.result,
        }
        .save(&cache.files, key)
        .map_err(|_| Uncacheable::Unwritable)?;
        Ok(self.miss)
    }

    fn recorder<'a>(&self, cache: &'a Cache) -> Recorder<'a> {
        Recorder::new(&cache.files, self.started, Role::Source, Names::default())
    }

    /// The key must describe what the step read, though it was made before the step started.
    fn check_inputs(&self, cache: &Cache) -> Result<(), Uncacheable> {
        let mut recorder = self.recorder(cache);
        self.subject
            .user_files()
            .try_for_each(|path| recorder.require(path))?;
        if self.subject.key(&cache.files, &cache.scratch)? != self.key {
            return Err(Uncacheable::TooNew(
                self.subject.step.source.clone().unwrap_or_default(),
            ));
        }
        Ok(())
    }

    /// The parts that are likeliest to change come first.
    fn manifest<O: Executed>(
        &self,
        cache: &Cache,
        execute: &dyn Fn(&Step) -> O,
    ) -> Result<Manifest, Uncacheable> {
        let Some(call) = &self.subject.call else {
            return Ok(Manifest::default());
        };
        let survey = cache.survey(self.subject.step, call, self.started, execute)?;
        let mut parts = vec![self.consulted_sources(cache, call)?];
        if call.tool.is_compiler {
            parts.push(self.headers(cache, call, &survey)?);
            // clang goes back to a precompiled header's sources, for the text of literals.
            for part in self
                .evidence
                .precompiled
                .iter()
                .flat_map(Precompiled::parts)
            {
                parts.push(part.confirm(&cache.files, self.started)?);
            }
        }
        parts.push(survey.identity);
        Ok(Manifest(parts))
    }

    fn headers(&self, cache: &Cache, call: &Call, survey: &Survey) -> Result<Part, Uncacheable> {
        let listed = self
            .evidence
            .depfile
            .as_ref()
            .and_then(|name| cache.read_depfile(name));
        let (in_scratch, listed): (Vec<_>, Vec<_>) = listed
            .ok_or(Uncacheable::UnknownTool)?
            .into_iter()
            .partition(|path| path.starts_with(cache.scratch.dir()));
        let scan = |path: &PathBuf| {
            let name = Path::new(path.file_name().unwrap_or_default());
            let is_input = scratch_names(&self.subject.step.inputs).any(|input| input == name);
            let scan = std::fs::File::open(path)
                .and_then(Scan::of_reader)
                .ok()
                .filter(|_| is_input);
            let scan = scan.ok_or_else(|| Uncacheable::Unresolved(name.to_owned()))?;
            headers::refuse(&scan, name).map(|()| scan)
        };
        let defined = Scan::of(&flags::definitions(call.flags.values("-D")));
        headers::refuse(&defined, "-D".as_ref())?;
        let generated = in_scratch
            .iter()
            .map(scan)
            .chain([Ok(defined)])
            .collect::<Result<_, _>>()?;
        cache.record_headers(
            call,
            survey,
            &listed,
            self.evidence.precompiled.as_ref(),
            generated,
            self.started,
        )
    }

    /// The sources that a tool goes back to, though its input is made from them: a compiler to
    /// quote a line, ptxas for their dates, and cicc for either.
    fn consulted_sources(&self, cache: &Cache, call: &Call) -> Result<Part, Uncacheable> {
        let step = self.subject.step;
        let mut recorder = self.recorder(cache);
        if call.tool.is_compiler {
            for path in mentions::in_messages(&self.result.messages.stderr) {
                recorder.watch(&path, Aspect::Content)?;
            }
        }
        let ptx_files = match step.kind {
            StepKind::Ptxas if call.flags.has_debug_info() => &step.inputs[..],
            StepKind::Cicc | StepKind::ClangDevice if call.flags.has_debug_info() => {
                &step.outputs[..]
            }
            _ => &[],
        };
        for file in ptx_files {
            let path = cache.files.absolute(&file.path(cache.scratch.dir()));
            let sources = std::fs::File::open(&path).and_then(mentions::in_ptx);
            for source in sources.map_err(|_| Uncacheable::SpecialInput(path))? {
                if step.kind == StepKind::Ptxas || source.is_dated {
                    recorder.watch(&source.path, Aspect::Date)?;
                }
                if call.flags.has("-show-src") {
                    recorder.watch(&source.path, Aspect::Content)?;
                }
            }
        }
        Ok(recorder.finish())
    }
}
