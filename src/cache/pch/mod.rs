//! Precompiled headers for clang.
//!
//! They come in layers. The first holds the CUDA prelude, and each further one a stretch of a
//! source's leading includes on top of the one below. A layer is a record like any other result,
//! with a manifest; clang's own validation is only a second line of defence.
//!
//! clang is told to skip the includes that the layers hold, so no header is read twice.
//!
//! The result of a step does not depend on whether a layer was used, so its key does not either.

mod build;
mod choice;
mod leading;
mod macros;
mod objection;
mod pragmas;
mod recipe;
mod trial;

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::digest::Digest;
use super::manifest::Part;
use super::observe::{Executed, with_args};
use super::record::Record;
use super::session::Cache;
use super::space::PCH_DIR;
use super::store::Slot;
use super::subject::Call;
use super::tool::Survey;
use crate::plan::{Arg, Step, StepKind, escape_for_make};
use crate::system::Moment;
use leading::Head;
use macros::{Macro, Needs};
use objection::Objection;
use recipe::Recipe;

/// What is stored about a layer.
#[derive(Serialize, Deserialize)]
struct Built {
    /// The digest of its file. `None` if it must not be used, which is worth remembering too.
    file: Option<Digest>,
    /// The macro flags that it and the layers below were built with, and those that they ignore.
    needs: Needs,
    /// The headers that it adds, in the order of their first inclusion.
    headers: Vec<OsString>,
    /// The pragmas that must follow it, for the diagnostic pushes that its headers leave open.
    reopening: String,
}

struct Layer {
    record: Record<Built>,
    slot: Slot,
    /// What it includes.
    names: Vec<PathBuf>,
    /// Whether this run built it.
    is_new: bool,
}

/// Layers, lowest first.
#[derive(Default)]
pub struct Precompiled(Vec<Layer>);

impl Precompiled {
    pub fn headers(&self) -> impl Iterator<Item = &Path> {
        self.0
            .iter()
            .flat_map(|layer| &layer.record.value.headers)
            .map(Path::new)
    }

    /// What the layers depend on, other than the compiler.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        self.0
            .iter()
            .filter_map(|layer| layer.record.manifest.0.first())
    }

    fn file(&self) -> Option<Digest> {
        self.0.last()?.record.value.file
    }

    fn used_macros(&self) -> &[Macro] {
        let top = self.0.last();
        top.map_or(&[], |layer| &layer.record.value.needs.used)
    }

    fn reopening(&self) -> &str {
        self.0.last().map_or("", |top| &top.record.value.reopening)
    }

    /// How many of the source's leading includes they hold.
    fn covered(&self) -> usize {
        self.0.iter().map(|layer| layer.names.len()).sum()
    }

    /// Returns whether the layer is fit for use.
    fn stack(&mut self, layer: Option<Layer>) -> bool {
        let layer = layer.filter(|layer| layer.record.value.file.is_some());
        layer.map(|layer| self.0.push(layer)).is_some()
    }

    /// The files that a compile would have listed without these layers. With them, clang lists
    /// theirs before `main`, and in an order of its own.
    fn as_if_parsed(&self, mut listed: Vec<PathBuf>, main: &Path) -> Option<Vec<PathBuf>> {
        let is_main = |path: &PathBuf| path == main || Path::new(".").join(path) == main;
        let mut own = listed
            .split_off(listed.iter().position(is_main)?)
            .into_iter();
        let first = own.next();
        let mut seen = HashSet::new();
        let all = first
            .into_iter()
            .chain(self.headers().map(Path::to_owned))
            .chain(own);
        Some(
            all.filter(|path| seen.insert(path.as_os_str().to_owned()))
                .collect(),
        )
    }
}

/// One clang step, on its way to using precompiled headers.
struct Job<'a, 'c, O> {
    cache: &'a Cache<'c>,
    call: &'a Call<'a>,
    recipe: Recipe<'a>,
    survey: Survey,
    dir: PathBuf,
    execute: &'a dyn Fn(&Step) -> O,
}

/// Runs `step`, which writes `depfile`, on top of precompiled headers. `None` means that the step
/// has yet to run without them.
pub fn compile<O: Executed>(
    cache: &Cache,
    step: &Step,
    call: &Call,
    depfile: &OsStr,
    execute: &dyn Fn(&Step) -> O,
    notes: &mut Vec<String>,
) -> Option<(O, Precompiled)> {
    if !matches!(step.kind, StepKind::ClangDevice | StepKind::ClangHost) {
        return None;
    }
    let source = step.source.as_deref()?;
    let dir = cache.files.store.root().join(PCH_DIR);
    let recipe = Recipe::of(step, call, cache.env, &dir)?;
    let survey = cache.survey(step, call, Moment::now(), execute).ok()?;
    let job = Job {
        cache,
        call,
        recipe,
        survey,
        dir,
        execute,
    };
    let head = Head::read(&cache.files.absolute(source))?;
    let layers = job.layers(&head)?;
    let built = layers.0.iter().filter(|layer| layer.is_new).count();
    notes.push(format!(
        "precompiled: {} headers in {} layers, {built} of them built now",
        layers.headers().count(),
        layers.0.len()
    ));

    let skipped = head.length_of(layers.covered());
    let skip = (skipped > 0).then(|| ["-Xclang".into(), format!("-preamble-bytes={skipped},1")]);
    let skip = skip.into_iter().flatten().map(Arg::text);
    let mut args = job.include(&layers);
    if !layers.reopening().is_empty() {
        let header = job.own_header(layers.reopening().as_bytes()).ok()?;
        args.extend([Arg::text("-include"), Arg::text(header)]);
    }
    let outcome = execute(&with_args(step, args.into_iter().chain(skip)));
    let objection = match Head::read(&cache.files.absolute(source)) == Some(head) {
        true => Objection::to(outcome.exit_code(), outcome.stderr(), &job.dir),
        false => Some(Objection::SourceChanged),
    };
    if let Some(objection) = objection {
        if objection == Objection::Rejected {
            job.give_up(&layers);
        }
        notes.push(format!("compiled again without them: {}", objection.text()));
        return None;
    }
    if outcome.succeeded() {
        let listed = layers.as_if_parsed(cache.read_depfile(depfile)?, source)?;
        let names: Vec<_> = listed
            .iter()
            .filter(|path| !path.starts_with(&job.dir))
            .map(|path| escape_for_make(path.as_os_str()))
            .collect();
        let rule = [b"headers: ", names.join(OsStr::new(" ")).as_bytes(), b"\n"].concat();
        std::fs::write(cache.scratch.path(depfile), rule).ok()?;
    }
    Some((outcome, layers))
}

impl<O: Executed> Job<'_, '_, O> {
    fn path(&self, file: Digest) -> PathBuf {
        self.dir.join(format!("{file}.pch"))
    }

    fn include(&self, layers: &Precompiled) -> Vec<Arg> {
        let words = |file| {
            [
                "-Xclang".into(),
                "-include-pch".into(),
                "-Xclang".into(),
                OsString::from(self.path(file)),
            ]
        };
        layers
            .file()
            .into_iter()
            .flat_map(words)
            .map(Arg::text)
            .collect()
    }

    /// Old layers get another chance by being rebuilt. A new one would only fail again.
    fn give_up(&self, layers: &Precompiled) {
        for Layer {
            record,
            slot,
            is_new,
            ..
        } in &layers.0
        {
            let value = Built {
                file: None,
                needs: record.value.needs.clone(),
                headers: Vec::new(),
                reopening: String::new(),
            };
            let refusal = Record {
                manifest: record.manifest.clone(),
                value,
            };
            if !is_new || self.cache.files.store.write(slot, &refusal).is_err() {
                slot.vacate();
            }
        }
    }
}
