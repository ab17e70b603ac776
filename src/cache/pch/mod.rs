//! Precompiled headers for clang.
//!
//! They come in layers. The first holds the CUDA prelude, and each further one a stretch of a
//! source's leading includes on top of the one below. A layer is a record like any other result,
//! with a manifest; clang's own validation is only a second line of defence.
//!
//! The result of a step does not depend on whether a layer was used, so its key does not either.

mod build;
mod leading;
mod macros;
mod recipe;

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::digest::Digest;
use super::manifest::Part;
use super::record::Record;
use super::session::{Cache, Outcome, with_args};
use super::space::PCH_DIR;
use super::stamp::Moment;
use super::store::{Slot, touch};
use super::subject::Call;
use super::tool::Survey;
use crate::plan::{Arg, Step, StepKind, escape_for_make};
use macros::{Macro, Vocabulary};
use recipe::Recipe;

/// How much of a source is searched for leading includes.
const HEAD: u64 = 64 * 1024;
/// Words by which clang refuses a precompiled header, or dies of one.
const REJECTIONS: [&str; 5] = [
    "precompiled",
    "PCH file",
    "AST file",
    "module file",
    "submit a bug report",
];

/// What is stored about a layer.
#[derive(Serialize, Deserialize)]
struct Built {
    /// The digest of its file. `None` if it must not be used, which is worth remembering too.
    file: Option<Digest>,
    /// The flags that it was built with: those that matter to it and the layers below.
    macros: Vec<Macro>,
    vocabulary: Vocabulary,
    /// The headers that it adds, in the order of their first inclusion.
    headers: Vec<OsString>,
}

struct Layer {
    record: Record<Built>,
    slot: Slot,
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

    fn vocabularies(&self) -> Vec<&Vocabulary> {
        self.0
            .iter()
            .map(|layer| &layer.record.value.vocabulary)
            .collect()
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
pub fn compile<O: Outcome>(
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
    let survey = cache.survey(step, call, Moment::now()).ok()?;
    let job = Job {
        cache,
        call,
        recipe,
        survey,
        dir,
        execute,
    };
    let layers = job.layers(source)?;
    let built = layers.0.iter().filter(|layer| layer.is_new).count();
    notes.push(format!(
        "precompiled: {} headers in {} layers, {built} of them built now",
        layers.headers().count(),
        layers.0.len()
    ));

    let outcome = execute(&with_args(step, job.include(&layers)));
    if let Some(reason) = job.objection(&outcome, &layers) {
        notes.push(format!("compiled again without them: {reason}"));
        return None;
    }
    if outcome.succeeded() {
        let listed = layers.as_if_parsed(cache.read_depfile(depfile)?, source)?;
        let names: Vec<_> = listed
            .iter()
            .map(|path| escape_for_make(path.as_os_str()))
            .collect();
        let rule = [b"headers: ", names.join(OsStr::new(" ")).as_bytes(), b"\n"].concat();
        std::fs::write(cache.scratch.path(depfile), rule).ok()?;
    }
    Some((outcome, layers))
}

impl<O: Outcome> Job<'_, '_, O> {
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

    /// The layers that exist for this source, and one more if that is likely to pay.
    fn layers(&self, source: &Path) -> Option<Precompiled> {
        let mut layers = Precompiled::default();
        let prelude = self.find(&layers, &[]).or_else(|| self.build(&layers, &[]));
        if !layers.stack(prelude) {
            return None;
        }
        let run = self.leading_run(source, &layers);
        let mut covered = 0;
        while let Some((end, layer)) = (covered + 1..=run.len())
            .rev()
            .find_map(|end| Some((end, self.find(&layers, &run[covered..end])?)))
        {
            if !layers.stack(Some(layer)) {
                return Some(layers);
            }
            covered = end;
        }
        // The first source to use these flags is likely to be one that is being worked on.
        // For any other, a second request is the evidence that there will be a third.
        let asked_before = self.note_request(&run, covered);
        let end = if layers.0[0].is_new {
            run.len()
        } else {
            asked_before
        };
        if self
            .headers(&layers)
            .are_heavy(&run[covered..end], &layers.headers().collect())
        {
            let layer = self.build(&layers, &run[covered..end]);
            layers.stack(layer);
        }
        Some(layers)
    }

    fn headers(&self, layers: &Precompiled) -> leading::Headers<'_> {
        let variables = ["CPATH"]
            .into_iter()
            .filter_map(|name| self.call.tool.var(name));
        let named = self
            .call
            .flags
            .values("-I")
            .chain(self.call.flags.values("-iquote"))
            .map(PathBuf::from);
        let is_the_toolkits =
            |dir: &PathBuf| layers.headers().any(|header| header.starts_with(dir));
        let own_dirs = named
            .chain(variables.flat_map(std::env::split_paths))
            .filter(|dir| !is_the_toolkits(dir))
            .collect();
        leading::Headers {
            files: &self.cache.files,
            search_path: &self.survey.search_path,
            own_dirs,
        }
    }

    fn leading_run(&self, source: &Path, prelude: &Precompiled) -> Vec<PathBuf> {
        let mut head = Vec::new();
        let _ = std::fs::File::open(self.cache.files.absolute(source))
            .and_then(|file| file.take(HEAD).read_to_end(&mut head));
        self.headers(prelude)
            .eligible(leading::includes(&head), &prelude.headers().collect())
    }

    /// Remembers that each beginning of `run` was wanted. Returns the length of the longest that
    /// had been wanted before, or `covered`.
    fn note_request(&self, run: &[PathBuf], covered: usize) -> usize {
        let store = &self.cache.files.store;
        let is_repeated = |&end: &usize| {
            let slot = store.slot(self.recipe.key("request", None, &run[..end]), 0);
            let is_repeated = touch(&slot.path);
            if !is_repeated {
                let _ = store.write(&slot, &());
            }
            is_repeated
        };
        (covered + 1..=run.len())
            .rev()
            .find(is_repeated)
            .unwrap_or(covered)
    }

    fn find(&self, below: &Precompiled, names: &[PathBuf]) -> Option<Layer> {
        let fits = |built: &Built| {
            let vocabularies = [below.vocabularies(), vec![&built.vocabulary]].concat();
            macros::that_matter(&self.recipe.macros, &vocabularies) == built.macros
        };
        let (record, slot) = Record::find(
            &self.cache.files,
            self.recipe.key("layer", below.file(), names),
            fits,
        )
        .ok()?;
        if record.value.file.is_some_and(|file| !self.is_intact(file))
            || self.prefix_header(names).is_err()
        {
            slot.vacate();
            return None;
        }
        Some(Layer {
            record,
            slot,
            is_new: false,
        })
    }

    /// Marking the file as used changes its stamp, and costs the next compile a hash of it. So
    /// that is done seldom.
    fn is_intact(&self, file: Digest) -> bool {
        const SELDOM: std::time::Duration = std::time::Duration::from_secs(600);
        let (files, path) = (&self.cache.files, self.path(file));
        let is_intact = files
            .status(&path)
            .and_then(|status| files.digest(&path, status))
            == Some(file);
        let age = path
            .metadata()
            .and_then(|meta| meta.modified())
            .map(|time| time.elapsed().unwrap_or_default());
        if is_intact && age.is_ok_and(|age| age > SELDOM) {
            touch(&path);
        }
        is_intact
    }

    /// Why an outcome may differ from what it would have been without `layers`.
    fn objection(&self, outcome: &O, layers: &Precompiled) -> Option<&'static str> {
        let says = |text: &[u8]| outcome.stderr().contains_str(text);
        if !outcome.succeeded() && REJECTIONS.iter().any(|words| says(words.as_bytes())) {
            self.give_up(layers);
            return Some("clang rejected them");
        }
        if says(self.dir.as_os_str().as_bytes()) || says(b"<built-in>") {
            return Some("a message shows where a header was included");
        }
        (!matches!(outcome.exit_code(), Some(0 | 1))).then_some("clang did not finish")
    }

    /// Old layers get another chance by being rebuilt. A new one would only fail again.
    fn give_up(&self, layers: &Precompiled) {
        for Layer {
            record,
            slot,
            is_new,
        } in &layers.0
        {
            let Built {
                macros, vocabulary, ..
            } = &record.value;
            let value = Built {
                file: None,
                macros: macros.clone(),
                vocabulary: vocabulary.clone(),
                headers: Vec::new(),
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
