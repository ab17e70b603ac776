//! The survey: one run of the preprocessor, which shows after which statements a layer may end.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::device_variables::DeviceVariables;
use super::lambdas::GlobalLambdas;
use super::layer::Layers;
use super::macros::Macro;
use super::pragmas::{Pragmas, PushedMacros, annotates_macros};
use super::precompiler::Precompiler;
use super::reasons::Unfit;
use super::run::Statement;
use super::spelling::{Renamed, as_spelt};
use super::tokens::Tokenizer;
use super::trial::Trial;
use crate::inputs::scan::{Scan, words};
use crate::inputs::{definitions, to_path};
use crate::plan::Marker;

/// The word that follows the prelude and each statement. It is poisoned, so it shows among the errors too.
const MARK: &str = "cudrive_end_of_statement";
/// The macros whose values depend on how a header was reached.
const NAMING_INCLUDER: [&str; 2] = ["__BASE_FILE__", "__INCLUDE_LEVEL__"];

/// Parts of the paths of clang's own CUDA headers, and of CCCL (libcu++, Thrust and CUB), of which a project may have a copy.
const LIBRARY_PATHS: [&str; 5] = ["/__clang_", "/cuda/std/", "/cuda/__", "/thrust/", "/cub/"];

/// What the prelude or one statement has done.
pub struct Stage {
    /// The headers that it is the first to read, as the user's compile spells them.
    pub headers: Vec<PathBuf>,
    /// The text that must follow a layer which ends here, or why none may.
    pub reopening: Result<String, Unfit>,
}

/// What a survey has shown.
#[derive(Default)]
pub struct Survey {
    /// The prelude's stage, and then one for each statement.
    pub stages: Vec<Stage>,
    /// The headers that are read more than once.
    pub reread: HashSet<OsString>,
}

/// The file that a line marker such as `# 1 "a.h" 1` enters.
fn entered_file(line: &[u8]) -> Option<PathBuf> {
    let marker = Marker::of(line).filter(|it| it.number == 1 && it.flags().starts_with(b"1"))?;
    let name = marker.name().filter(|name| !name.starts_with(b"<"))?;
    Some(as_spelt(&name))
}

/// Whether `text` may have a `#define` of one of the `macros`.
fn defines_any(text: &[u8], macros: &HashSet<&[u8]>) -> bool {
    let defines = |at: usize| match Vec::from_iter(words(&text[at..]).take(2))[..] {
        [b"define", name] => macros.contains(name),
        _ => false,
    };
    !macros.is_empty() && text.find_iter("define").any(defines)
}

impl Survey {
    /// Rules out a layer that ends at the stage `first` or later.
    fn refuse_from(&mut self, first: usize, why: &Unfit) {
        for stage in self.stages.iter_mut().skip(first) {
            stage.reopening = Err(why.clone());
        }
    }

    /// Takes in the errors, of which all but those about poisoned words are real ones.
    fn read_errors(&mut self, errors: &[u8]) {
        let (mut at, mut pushed) = (0, PushedMacros::default());
        for error in errors.split_str(" error: ").skip(1) {
            if !error.starts_with(b"attempt to use a poisoned identifier") {
                break;
            } else if error.contains_str(MARK) {
                if let Some(stage) = self.stages.get_mut(at).filter(|_| !pushed.are_all_popped()) {
                    stage.reopening = Err(Unfit::OpenPragma);
                }
                at += 1;
            } else if NAMING_INCLUDER.iter().any(|name| error.contains_str(name)) {
                return self.refuse_from(at, &Unfit::NamesIncluder);
            } else {
                pushed.read(error);
            }
        }
        self.refuse_from(at, &Unfit::Errors);
    }
}

impl Precompiler<'_> {
    /// Surveys `statements`, of which `below` holds the first. `None` if the run came to no end.
    pub(super) fn survey(
        &self,
        below: &Layers,
        statements: &[Statement],
        macros: &[Macro],
    ) -> Option<Survey> {
        let mark = format!("{MARK}\n").into_bytes();
        let marked = statements
            .iter()
            .flat_map(|statement| [&statement.text, &mark]);
        let text = bstr::concat([&mark].into_iter().chain(marked));
        let poison = format!(
            "#pragma GCC poison push_macro pop_macro {MARK} {}\n",
            NAMING_INCLUDER.join(" ")
        );
        let trial = Trial {
            statements,
            text: &text,
            macros,
            poison: poison.as_bytes(),
        };

        let (mut survey, mut pragmas) = (Survey::default(), Pragmas::default());
        let (mut lambdas, mut variables) = (GlobalLambdas::default(), DeviceVariables::default());
        let (mut tokenizer, mut in_library) = (Tokenizer::default(), false);
        let (mut seen, mut headers) = (HashSet::new(), Vec::new());
        let is_own =
            |path: &PathBuf| path.starts_with(&self.dir) || path.starts_with(self.inputs.scratch);
        let outcome = self.preprocess(&trial, |line| {
            if let Some(marker) = Marker::of(line) {
                in_library = self.is_of_library(&marker);
            }
            if line.trim_ascii_start() == MARK.as_bytes() {
                survey.stages.push(Stage {
                    headers: std::mem::take(&mut headers),
                    reopening: if lambdas.has_one {
                        Err(Unfit::GlobalLambda)
                    } else if variables.is_used_by_host {
                        Err(Unfit::DeviceVariable)
                    } else {
                        pragmas.reopening()
                    },
                });
            } else if let Some(path) = entered_file(line).filter(|path| !is_own(path)) {
                match seen.insert(OsString::from(&path)) {
                    true => headers.push(path),
                    false => drop(survey.reread.insert(path.into())),
                }
            } else {
                pragmas.read(line);
                tokenizer.read(line, |token| {
                    lambdas.read(token);
                    variables.read(token, in_library);
                });
            }
        })?;
        // A mark is missing if a fatal error came before it, but also if the output could not be written.
        let is_cut_short = survey.stages.len() != statements.len() + 1;
        if outcome.exit_code() != Some(1)
            || is_cut_short && !outcome.messages.stderr.contains_str(": fatal error: ")
        {
            return None;
        }
        survey.stages.resize_with(statements.len() + 1, || Stage {
            headers: std::mem::take(&mut headers),
            reopening: Err(Unfit::Errors),
        });
        survey.read_errors(&outcome.messages.stderr);
        if let Some((at, why)) = self.first_unfit_text(&survey, below, statements, macros) {
            survey.refuse_from(at, &why);
        }
        Some(survey)
    }

    /// Whether the marker's file is a system header of the toolkit, of clang, of CCCL or of the C++ library.
    fn is_of_library(&self, marker: &Marker) -> bool {
        let (name, roots) = (marker.name().unwrap_or_default(), self.inputs.roots);
        let is_below = |root: &PathBuf| to_path(&name).starts_with(root);
        marker.is_of_cxx_library()
            || marker.flags().contains(&b'3')
                && (LIBRARY_PATHS.iter().any(|part| name.contains_str(part))
                    || [&roots.toolkit, &roots.view].into_iter().any(is_below))
    }

    /// The first stage with something in its headers' names or text that rules out a layer.
    fn first_unfit_text(
        &self,
        survey: &Survey,
        below: &Layers,
        statements: &[Statement],
        macros: &[Macro],
    ) -> Option<(usize, Unfit)> {
        let defined = definitions(macros.iter().filter_map(Macro::definition));
        if NAMING_INCLUDER
            .iter()
            .any(|name| defined.contains_str(name))
        {
            return Some((0, Unfit::NamesIncluder));
        }
        let mut probes_beside = false;
        let mut check = |name: &std::ffi::OsStr, text: &[u8]| {
            let scan = Scan::of(text);
            probes_beside |= scan.probes_beside_user;
            match scan.hazard.is_some() || annotates_macros(text) {
                true => Err(Unfit::Untracked(name.to_owned())),
                false => Ok(probes_beside),
            }
        };
        let (names, clang) = (
            self.recipe.name_flags(),
            below.top().map_or(u64::MAX, |top| top.clang),
        );
        let guards =
            HashSet::<&[u8]>::from_iter(statements.iter().flat_map(|it| it.holder.guards()));
        let mut check_stage = |at: usize, stage: &Stage| {
            for path in &stage.headers {
                let name = path.as_os_str();
                let is_file = self
                    .files()
                    .status(path)
                    .is_some_and(|status| status.kind.is_file());
                let text = is_file
                    .then(|| std::fs::read(self.files().absolute(path)).ok())
                    .flatten();
                // The pass defines each guard anew, and would undo what the header has made of it.
                let text = text.filter(|text| !defines_any(text, &guards));
                check(
                    name,
                    &text.ok_or_else(|| Unfit::Untracked(name.to_owned()))?,
                )?;
                if name.as_bytes().contains(&b'\n')
                    || Renamed::of(path).is_some_and(|name| !names.can_restore(&name, clang))
                {
                    return Err(Unfit::Name(name.to_owned()));
                }
            }
            let Some(statement) = at.checked_sub(1).map(|at| &statements[at]) else {
                return check("a -D flag".as_ref(), &defined).map(drop);
            };
            match check(statement.holder.path.as_os_str(), &statement.text)?
                && statement.has_condition
            {
                true => Err(Unfit::ProbesBeside),
                false => Ok(()),
            }
        };
        let mut stages = survey.stages.iter().enumerate();
        stages.find_map(|(at, stage)| Some((at, check_stage(at, stage).err()?)))
    }
}
