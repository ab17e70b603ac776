//! The clang front end. cudrive plans every step itself, with no help from nvcc: per target, clang
//! to PTX and then ptxas; the fatbin; beside them the host side, into which the fatbin then goes.

mod check;
mod debug;
mod device;
mod echo;
mod facts;
mod fatbin;
mod flags;
mod front_end;
mod link;
mod pch;
mod source;
mod targets;
mod tool;
mod words;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

pub use echo::{dry_run, preamble};
pub use facts::ClangFacts;
pub use flags::editor_flags;
pub use front_end::ClangFrontEnd;

use self::targets::Images;
use crate::args::{Mode, Opt, Request};
use crate::cuda::Target;
use crate::error::{Error, Result};
use crate::plan::{File, Plan, ScratchNames, Step, StepKind, publish, stem_of};

/// Why there is no plan. The cure for a target takes a look at the machine, which is not for a planner.
pub enum Refusal {
    ToolkitLacks { target: Target, wanted: Vec<Target> },
    ClangLacks(Target),
    Other(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

pub fn plan(request: &Request, facts: &ClangFacts) -> Result<Plan, Refusal> {
    check::check(request, facts)?;
    let images = Images::asked(
        request,
        &facts.toolkit.targets,
        facts.toolkit.default_target,
    )?;
    let wanted = images.targets();
    if let Some(&target) = wanted.iter().find(|it| !facts.toolkit.targets.contains(it)) {
        return Err(Refusal::ToolkitLacks { target, wanted });
    }
    if let Some(error) = &facts.quirk_error {
        return Err(error.clone().into());
    }
    let mut planner = Planner {
        request,
        facts,
        images,
        names: ScratchNames::default(),
        steps: Vec::new(),
    };
    if request.has(Opt::Dryrun) && request.keep_dir().is_some() {
        planner.steps.push(echo::call_back(request, facts));
    } else {
        planner.all()?;
    }
    // A link, or PTX as the input, needs no clang that knows the target.
    let passes = planner
        .steps
        .iter()
        .filter(|step| matches!(step.kind, StepKind::ClangDevice | StepKind::Preprocess));
    if let Some(arch) = passes
        .filter_map(|step| step.target)
        .find(|&arch| !facts.clang.release.has(arch))
    {
        return Err(Refusal::ClangLacks(arch));
    }
    Ok(Plan {
        warnings: check::warnings(request).into(),
        preamble: preamble(facts),
        steps: planner.steps,
        keep_dir: request.keep_dir().map(Path::to_owned),
        uses_cache: false,
    })
}

struct Planner<'a> {
    request: &'a Request,
    facts: &'a ClangFacts,
    images: Images,
    names: ScratchNames,
    steps: Vec<Step>,
}

/// One input and the names of its files.
struct Unit<'a> {
    /// As the user spelt it.
    path: &'a Path,
    /// What tools read: the same, or the copy of standard input.
    file: File,
    is_preprocessed: bool,
    stem: OsString,
    /// The Make rules of its passes so far.
    rules: Vec<File>,
}

impl Unit<'_> {
    fn scratch(&self, suffix: &str) -> File {
        File::scratch(suffixed(&self.stem, suffix))
    }
}

impl Planner<'_> {
    fn all(&mut self) -> Result<()> {
        let mut objects = Vec::new();
        for input in self.request.inputs() {
            objects.extend(self.input(input)?);
        }
        match self.request.mode() {
            Mode::DeviceLink => self.only_device_link(&objects)?,
            Mode::Lib => self.archive(objects),
            Mode::Link | Mode::Run => self.link(objects)?,
            _ => {}
        }
        Ok(())
    }

    /// Where a result goes: `-o`, or `default` in the output directory.
    fn destination(&self, default: impl AsRef<Path>) -> PathBuf {
        let dir = self.request.path(Opt::OutputDir).unwrap_or(Path::new(""));
        self.request
            .path(Opt::Output)
            .map_or_else(|| dir.join(default), Path::to_owned)
    }

    fn destination_for(&self, source: &Path, suffix: &str) -> PathBuf {
        self.destination(suffixed(stem_of(source), suffix))
    }

    fn publish(&mut self, staged: File, destination: PathBuf) {
        let writer = self
            .steps
            .iter()
            .rfind(|step| step.outputs.contains(&staged));
        let step = writer.map(|writer| publish(writer, staged, destination));
        self.steps.extend(step);
    }
}

fn suffixed(stem: &OsStr, suffix: &str) -> OsString {
    let mut name = stem.to_owned();
    name.push(suffix);
    name
}
