//! Building a layer.

use std::cell::Cell;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::ast::put_definitions_in_order;
use super::layer::{Content, Layer, Layers, Refusal, StoredLayer};
use super::lookup::Stored;
use super::macros::{IdentifierSet, Macro, MacroUse};
use super::messages::Replay;
use super::precompiler::Precompiler;
use super::reasons::Unfit;
use super::run::{Run, Statement, own_name, stand_in, text_of};
use super::spelling::{FROM_HERE, Renamed};
use super::survey::Survey;
use super::wording::Summary;
use crate::flags::FlagEffect;
use crate::frontend::pch_files::PchFiles;
use crate::inputs::scan::Scan;
use crate::inputs::{
    Manifest, Record, Recorder, Uncacheable, definitions, listed_files, record_headers,
};
use crate::plan::{Arg, StepKind, header_list_args};
use crate::store::Digest;
use crate::system::Moment;

/// The build of one layer.
struct Build<'a> {
    precompiler: &'a Precompiler<'a>,
    below: &'a Layers,
    run: &'a Run,
    /// How many statements of the run the stack will hold.
    end: usize,
    macros: MacroUse,
    survey: Survey,
    started: Moment,
    /// The byte of the layer's text at which its code may begin to differ, once the check has failed.
    suspect: Cell<Option<usize>>,
}

/// Why a build gave no layer. `None` if another build may well succeed.
type Failure = Option<Unfit>;

impl Precompiler<'_> {
    /// Builds and stores the layer on top of `below` that holds the run up to `end`, or the finding that
    /// there can be none. The macro flags in `known` are not tried. `None` if it came to no end.
    pub(super) fn build(
        &self,
        below: &Layers,
        run: &Run,
        end: usize,
        known: IdentifierSet,
    ) -> Option<Stored> {
        let started = Moment::now();
        let macros = self.try_macros(below, &run.statements[..end], known)?;
        let survey = self.survey(below, &run.statements[..end], &macros.used)?;
        let build = Build {
            precompiler: self,
            below,
            run,
            end,
            macros,
            survey,
            started,
            suspect: Cell::new(None),
        };
        let key = self.layer_key(below, build.statements());
        match build.layer() {
            Ok(mut layer) => {
                layer.slot = Some(self.inputs.store().add(key, &layer.record())?);
                Some(Ok(Arc::new(layer)))
            }
            Err(failure) => {
                let refusal = build.refusal(failure?);
                if let Some(manifest) = build.read_headers() {
                    let value = StoredLayer {
                        macros: build.macros,
                        content: Err(refusal.clone()),
                    };
                    self.inputs.store().add(key, &Record { manifest, value });
                }
                Some(Err(refusal))
            }
        }
    }
}

impl Build<'_> {
    fn statements(&self) -> &[Statement] {
        &self.run.statements[self.below.covered()..self.end]
    }

    /// The headers that the survey has seen this layer read first.
    fn surveyed_headers(&self) -> impl Iterator<Item = &PathBuf> {
        let first = self.below.top().map_or(0, |_| self.below.covered() + 1);
        self.survey.stages[first..]
            .iter()
            .flat_map(|stage| &stage.headers)
    }

    fn layer(&self) -> Result<Layer, Failure> {
        let Self {
            precompiler, below, ..
        } = *self;
        let reopening = self.survey.stages[self.end].reopening.clone()?;
        let text = precompiler
            .layer_text(below, self.statements())
            .map_err(|_| None)?;
        let renamed: Vec<_> = self
            .surveyed_headers()
            .filter_map(|path| Renamed::of(path))
            .collect();
        let name_flags = precompiler.recipe.name_flags();
        // The prelude's own names are still as they were spelt.
        let names = below.top().map_or(Vec::new(), |_| {
            name_flags.restoring(below.renamed().chain(&renamed))
        });
        let (output, path) = precompiler.new_file();
        let (headers, messages) = self.compile(&text, &names, &Arg::file(output))?;
        let file = File::options()
            .read(true)
            .write(true)
            .open(&path)
            .map_err(|_| None)?;
        let inspection = put_definitions_in_order(&file);
        // Only now is it known which clang has built the prelude.
        if let Some(name) = renamed
            .iter()
            .find(|name| !name_flags.can_restore(name, inspection.clang))
        {
            return Err(Some(Unfit::Name(name.spelt.clone())));
        }
        let has_definitions = below.top().is_some_and(|top| top.has_definitions)
            || precompiler.need_check(inspection.definitions, &headers);
        let layer = Arc::new(Layer {
            manifest: self.manifest(&headers)?,
            content: Content {
                file: Digest::of_reader(file).map_err(|_| None)?,
                clang: inspection.clang,
                headers: headers.into_iter().map(OsString::from).collect(),
                renamed,
                reread: self.survey.reread.iter().cloned().collect(),
                reopening,
                messages,
                terminal: precompiler.inputs.terminal,
                has_definitions,
            },
            macros: self.macros.clone(),
            slot: None,
            statements: below.covered()..self.end,
            text,
            is_new: true,
        });
        let wraps = precompiler.wraps_messages();
        Replay::new(&below.with(layer.clone()), self.run, wraps)
            .before(b"")
            .ok_or(Unfit::Messages)?;
        if has_definitions
            && !precompiler
                .gives_the_same_code(below, &layer, &path, &names)
                .ok_or(None)?
        {
            self.suspect.set(inspection.last_at);
            return Err(Some(Unfit::OtherCode));
        }
        PchFiles(self.precompiler.inputs)
            .keep(&path, layer.content.file)
            .map_err(|_| None)?;
        Arc::into_inner(layer).ok_or(None)
    }

    /// Whether the layer's templates may be instantiated as it is built.
    ///
    /// That halves a compile. But it reorders the functions of a source that calls one of them, and
    /// hides from them the overloads and specialisations that the source declares. The prelude only uses
    /// the inner workings of libstdc++'s special functions, which no source calls or extends.
    fn may_instantiate(&self) -> bool {
        let flags = &self.precompiler.call.flags;
        let uses_libcxx = flags
            .values_with(FlagEffect::CxxLibrary)
            .any(|name| name == "libc++");
        self.end == 0 && flags.forced_includes().is_empty() && !uses_libcxx
    }

    /// Has clang precompile `text`. Returns the headers that it adds, and its messages.
    fn compile(
        &self,
        text: &Path,
        names: &[OsString],
        output: &Arg,
    ) -> Result<(Vec<PathBuf>, Vec<u8>), Failure> {
        let Self {
            precompiler, below, ..
        } = *self;
        let (list, _) = precompiler.new_file();
        let emit = |more: &[&str]| {
            // With timestamps, a cache that is restored elsewhere would find its headers changed.
            let flags = ["-emit-pch", "-fno-pch-timestamp"].iter().chain(more);
            let rest = (flags
                .flat_map(|flag| ["-Xclang", flag])
                .chain(["-o"])
                .map(Arg::text))
            .chain([output.clone()])
            .chain(
                precompiler
                    .loading(below)
                    .iter()
                    .chain(names)
                    .map(Arg::text),
            )
            .chain(header_list_args(&list))
            .chain([Arg::text(text)])
            .collect::<Vec<_>>();
            precompiler.run_clang(StepKind::PchBuild, &self.macros.used, rest)
        };
        // clang before 11 does not know the flag.
        let instantiated = self
            .may_instantiate()
            .then(|| emit(&["-fpch-instantiate-templates"]));
        let outcome = instantiated
            .filter(|outcome| outcome.is_success())
            .unwrap_or_else(|| emit(&[]));
        let messages = &outcome.messages.stderr;
        if !outcome.is_success() {
            return Err(Summary::split(messages).map(|_| Unfit::Errors));
        }
        // A plain compile would say that only at the source's end, and instantiate templates only then.
        if messages.contains_str("unterminated") || self.end == 0 && !messages.is_empty() {
            return Err(Some(Unfit::Messages));
        }
        let listed = listed_files(&list, precompiler.inputs.scratch);
        let mut headers = listed
            .and_then(|listed| below.beyond(listed, text))
            .ok_or(None)?;
        let depth = self
            .statements()
            .last()
            .map_or(0, |last| last.holder.descent().len());
        let is_stand_in =
            |path: &Path| (1..=depth).any(|depth| path.ends_with(own_name(&stand_in(depth))));
        headers.retain(|path| !path.starts_with(&precompiler.dir) || is_stand_in(path));
        Ok((headers, outcome.messages.stderr))
    }

    fn manifest(&self, headers: &[PathBuf]) -> Result<Manifest, Failure> {
        let Self {
            precompiler,
            below,
            started,
            ..
        } = *self;
        let is_real = |path: &&Path| !path.starts_with(&precompiler.dir);
        let read = Vec::from_iter(
            headers
                .iter()
                .map(PathBuf::as_path)
                .filter(is_real)
                .map(Path::to_owned),
        );
        let defined = definitions(self.macros.used.iter().filter_map(Macro::definition));
        let generated = [text_of(self.statements()).replace(FROM_HERE, ""), defined];
        let recorded = record_headers(
            precompiler.inputs,
            precompiler.call,
            &precompiler.identity,
            &read,
            precompiler.real_headers(below).collect(),
            generated.map(|text| Scan::of(&text)).to_vec(),
            started,
        );
        let group = recorded.map_err(|why| match why {
            Uncacheable::Clock(path)
            | Uncacheable::Embeds(path)
            | Uncacheable::Unresolved(path) => Some(Unfit::Untracked(path.into())),
            _ => None,
        })?;
        let confirm =
            |group| Recorder::confirm(group, precompiler.files(), started).map_err(|_| None);
        for lower in below.dependencies() {
            confirm(lower)?;
        }
        Ok(Manifest(vec![group, confirm(&precompiler.identity.files)?]))
    }

    /// The refusal for this reason. The statements before the one at fault are tried next, or half of
    /// them if that is not known.
    fn refusal(&self, why: Unfit) -> Refusal {
        let covered = self.below.covered();
        let is_fit = |end: usize| self.survey.stages[end].reopening.is_ok();
        let shorter = Vec::from_iter(
            self.run
                .cuts(covered)
                .filter(|&end| end < self.end && is_fit(end)),
        );
        let length = |end: usize| {
            self.below.reopening().len() + text_of(&self.run.statements[covered..end]).len()
        };
        let next = match self.suspect.get() {
            Some(at) => shorter.iter().rfind(|&&end| length(end) <= at),
            None if is_fit(self.end) => shorter.get(shorter.len() / 2),
            None => shorter.last(),
        };
        Refusal {
            why,
            fewer: next.map_or(0, |end| end - covered),
        }
    }

    /// The facts on which a refusal rests. While the headers stay as they are, a build would end the same way.
    fn read_headers(&self) -> Option<Manifest> {
        let (files, tool) = (self.precompiler.files(), &self.precompiler.identity.files);
        let mut recorder = Recorder::of_sources(files, self.started);
        for path in self.surveyed_headers() {
            recorder.require(path).ok()?;
        }
        // An error in the survey may be about a header that is missing, which no fact here would show to have come.
        let is_lasting = self.survey.stages[self.end].reopening != Err(Unfit::Errors);
        is_lasting.then_some(Manifest(vec![recorder.finish(), tool.clone()]))
    }
}
