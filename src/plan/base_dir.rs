//! The pass that makes paths below a base directory reach the output as relative ones.
//!
//! gcc and clang have prefix maps for that. cudafe++ and cicc have none, so they get text whose line
//! markers are relative already, and the real names go back into what they write and print.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::arg::{Arg, Piece, parse_flags};
use super::base::{Base, STEADY_CWD};
use super::builtin::Builtin;
use super::file::{File, FileType};
use super::kind::StepKind;
use super::path::{RootedPath, Roots};
use super::policy::{Caching, PathUse, PtxRole};
use super::step::{Action, Step, Vars};
use super::steps::Plan;
use crate::flags::{Flag, FlagEffect, FlagList, Tool};

impl Plan {
    /// Applies to each source's steps the base directory that `base_of` gives for its absolute path.
    pub fn use_base_dirs(
        &mut self,
        cwd: &Path,
        roots: &Roots,
        base_of: impl Fn(&Path) -> Option<PathBuf>,
    ) {
        let mut bases: HashMap<PathBuf, Option<Base>> = HashMap::new();
        for step in &self.steps {
            let source = step.source.clone().unwrap_or_default();
            let base = bases.entry(source).or_insert_with_key(|source| {
                // A step with no source, such as a device link's, goes by the working directory.
                let name = Some(source.as_path()).filter(|it| *it != "");
                let dir = base_of(&cwd.join(name.unwrap_or("-".as_ref())))?;
                Some(Base::new(dir))
            });
            if let Some(base) = base.as_mut().filter(|_| reads_markers(step)) {
                base.renames_sources = true;
            }
        }
        for step in self.steps.iter().filter(|step| needs_real_names(step)) {
            let base = bases.get_mut(step.source.as_deref().unwrap_or("".as_ref()));
            (base.into_iter().flatten()).for_each(|base| base.renames_sources = false);
        }
        for mut step in std::mem::take(&mut self.steps) {
            step.base = bases[step.source.as_deref().unwrap_or("".as_ref())].clone();
            self.push_based(step, cwd, roots);
        }
    }

    fn push_based(&mut self, mut step: Step, cwd: &Path, roots: &Roots) {
        if let (Some(base), Action::Builtin(Builtin::Fatbin { spec, .. })) =
            (&step.base, &mut step.action)
            && let Some(name) = base.below(&spec.source_name)
        {
            spec.source_name = name.to_vec();
        }
        let (Some(base), Action::Spawn(_)) = (step.base.clone(), &step.action) else {
            return self.steps.push(step);
        };
        // Relative names are the command's own, and count from the working directory.
        let is_relative = step.source.as_deref().is_some_and(Path::is_relative);
        let directory = (cwd.strip_prefix(&base.dir).ok())
            .filter(|_| is_relative)
            .unwrap_or("".as_ref());
        if step.policy.caching == Caching::Headers {
            map_prefixes(&mut step, &base, directory, roots);
        }
        if reads_markers(&step) && base.renames_sources {
            self.steps.extend(relative_texts(&mut step));
        }
        if step.kind == StepKind::Fatbinary || reads_markers(&step) && base.renames_sources {
            mention_relative_source(&mut step, &base);
        }
        if step.policy.caching != Caching::Never && !needs_real_cwd(&step) {
            Vars::make_mut(&mut step.env).push(("PWD".into(), STEADY_CWD.into()));
        }
        let after = relative_ptx(&mut step, directory);
        self.steps.push(step);
        self.steps.extend(after);
    }
}

/// Whether the step is cudafe++ or cicc, which learn the sources' names from line markers.
fn reads_markers(step: &Step) -> bool {
    matches!(step.kind, StepKind::Cudafe | StepKind::Cicc)
}

/// Whether the unit of this step must keep its real names. cicc may open the sources, and nvcc's own
/// module id is made from the path.
fn needs_real_names(step: &Step) -> bool {
    let keeps_nvccs_id = step.kind == StepKind::Cudafe && step.policy.paths == PathUse::Records;
    let is_unknown = matches!(step.action, Action::Shell(_));
    reads_markers(step) && (keeps_nvccs_id || is_unknown || has(step, FlagEffect::QuotesSources))
}

/// Whether the tool may record its directory in order to find files there later, as `--coverage` does.
fn needs_real_cwd(step: &Step) -> bool {
    let is_beside_output =
        |flag: &Flag| flag.needs_real_output() && !flag.has(FlagEffect::ListsHeaders);
    flags_of(step).is_none_or(|flags| flags.iter().any(is_beside_output))
}

fn has(step: &Step, effect: FlagEffect) -> bool {
    flags_of(step).is_some_and(|flags| flags.has(effect))
}

fn flags_of(step: &Step) -> Option<FlagList> {
    match (&step.action, step.policy.tool) {
        (Action::Spawn(command), Some(tool)) => Some(parse_flags(tool, &command.args)),
        _ => None,
    }
}

/// Gives gcc or clang the maps. They come first, so that the user's own win.
fn map_prefixes(step: &mut Step, base: &Base, directory: &Path, roots: &Roots) {
    let Action::Spawn(command) = &mut step.action else {
        return;
    };
    // `-ffile-prefix-map` would also rename the sources for gcov, which then could not find them.
    let map = |flag: &str, dir: &Path, name: &str| {
        let dir = Piece::Path(RootedPath::workspace(dir));
        let to = Piece::Text(format!("/={name}").into());
        Arg(vec![Piece::Text(flag.into()), dir, to])
    };
    let files = ["-fmacro-prefix-map=", "-fdebug-prefix-map="].map(|it| map(it, &base.dir, ""));
    // The toolkit's headers use `assert`, and lie elsewhere for every user. clang reads them through the view.
    let headers = match step.policy.tool {
        Some(Tool::CudaClang) => Some(&roots.view),
        _ => Some(&roots.toolkit).filter(|dir| is_apart(dir, &base.dir)),
    };
    let headers = (headers.filter(|dir| !dir.as_os_str().as_bytes().contains(&b'=')))
        .map(|dir| map("-fmacro-prefix-map=", dir, "cuda/"));
    let mut cwd = OsString::from(format!("-fdebug-prefix-map={STEADY_CWD}="));
    cwd.push(if directory == "" {
        ".".as_ref()
    } else {
        directory
    });
    command.args.splice(
        ..0,
        files.into_iter().chain(headers).chain([Arg::text(cwd)]),
    );
}

/// Whether a toolkit's directory is its own: not the system's, and neither within the base directory nor around it.
fn is_apart(toolkit: &Path, base: &Path) -> bool {
    !(toolkit.starts_with(base) || base.starts_with(toolkit) || toolkit == "/usr")
}

/// Makes the step read copies of its texts with relative names, and gives the steps that write them.
fn relative_texts(step: &mut Step) -> Vec<Step> {
    let is_text = |file: &&File| file.file_type == FileType::Preprocessed;
    let texts = Vec::from_iter(step.inputs.iter().filter(is_text).cloned());
    let copy = |text: File| {
        let output = copy_of(&text, &format!("relative.{}.", step.kind));
        step.rename(&text, &output);
        beside(step, Builtin::RelativeText { text, output })
    };
    texts.into_iter().map(copy).collect()
}

/// Makes the step write its PTX under another name, and gives the step that renames the sources in it.
fn relative_ptx(step: &mut Step, directory: &Path) -> Option<Step> {
    let has_sources = step.policy.ptx == PtxRole::Writes
        && has(step, FlagEffect::RecordsDirectory)
        && !has(step, FlagEffect::WritesIr);
    let is_ptx = |file: &&File| matches!(file.file_type, FileType::Ptx | FileType::Other);
    let output = step
        .outputs
        .iter()
        .find(is_ptx)
        .filter(|_| has_sources)?
        .clone();
    output.scratch_name()?;
    let mut ptx = copy_of(&output, "absolute.");
    ptx.file_type = FileType::Ptx;
    step.rename(&output, &ptx);
    let builtin = Builtin::RelativePtx {
        directory: directory.to_owned(),
        ptx,
        output,
    };
    Some(beside(step, builtin))
}

fn copy_of(file: &File, prefix: &str) -> File {
    let name = file.path.spelling().file_name().unwrap_or_default();
    File::internal(&OsString::from_iter([prefix.as_ref(), name]))
}

/// A built-in step that works for the same source and target as `step`.
fn beside(step: &Step, builtin: Builtin) -> Step {
    Step {
        target: step.target,
        base: step.base.clone(),
        ..Step::builtin(builtin, step.source.as_deref())
    }
}

/// Gives the tool the source's relative name, where it only records one.
fn mention_relative_source(step: &mut Step, base: &Base) {
    let in_markers = reads_markers(step);
    let relative = |path: &Path| match in_markers {
        true => base.relative_name(path.as_os_str().as_bytes()),
        false => base.below(path.as_os_str().as_bytes()).map(<[u8]>::to_vec),
    };
    let Action::Spawn(command) = &mut step.action else {
        return;
    };
    for piece in command.args.iter_mut().flat_map(|arg| &mut arg.0) {
        let is_mention = |file: &File| !step.inputs.contains(file) && !step.outputs.contains(file);
        let renamed = |path: &Path| Some(PathBuf::from(OsString::from_vec(relative(path)?)));
        match piece {
            Piece::File(file) if is_mention(file) => {
                let name = file.outside_scratch().and_then(renamed);
                name.into_iter().for_each(|it| *file = File::workspace(it));
            }
            Piece::Location(path) => {
                let name = base
                    .below(path.as_os_str().as_bytes())
                    .map(OsStr::from_bytes);
                *path = name.map_or_else(|| path.clone(), PathBuf::from);
            }
            _ => {}
        }
    }
}
