//! One step: the same value is printed by `--plan`, hashed by the cache and spawned by the runner.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::arg::Arg;
use super::base::Base;
use super::builtin::Builtin;
use super::file::File;
use super::kind::StepKind;
use super::path::RootedPath;
use super::policy::{Order, Policy};
use crate::cuda::Target;
use crate::text::{OsText, joined};

/// Variables set on top of the environment. The last entry of a name holds.
pub type Vars = Arc<Vec<(OsString, OsString)>>;

/// A program and its arguments.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Command {
    /// A path, or a name to look up on the step's `PATH`.
    pub program: RootedPath,
    pub args: Vec<Arg>,
}

impl Command {
    pub fn new(program: impl Into<PathBuf>, args: Vec<Arg>) -> Self {
        let program = RootedPath::system(program);
        Self { program, args }
    }
}

/// How a step's work is done.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[expect(clippy::large_enum_variant, reason = "a plan has few steps")]
pub enum Action {
    Spawn(Command),
    /// A line for `sh -c`. Its text is script; its other pieces stand outside quotes, and reach the
    /// shell as data.
    Shell(Arg),
    Builtin(Builtin),
    /// Work whose steps are known only as it goes along. They join the compile as it runs.
    Expand(Expansion),
}

impl Action {
    /// Each file that the action names, in order.
    pub(super) fn files_mut(&mut self) -> Vec<&mut File> {
        match self {
            Self::Spawn(command) => command.args.iter_mut().flat_map(Arg::files_mut).collect(),
            Self::Shell(line) => line.files_mut().collect(),
            Self::Builtin(builtin) => builtin.files_mut().into_iter().flatten().collect(),
            Self::Expand(_) => Vec::new(),
        }
    }
}

/// What an expanding step is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Expansion {
    IdentifyTool,
    PrecompileHeaders,
}

/// The steps that it expands into, in words.
impl fmt::Display for Expansion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::IdentifyTool => "probes of the tool, unless it is known",
            Self::PrecompileHeaders => {
                "trials and builds of precompiled headers, unless they are there"
            }
        })
    }
}

/// What a step needs only when the cache lacks its result, and may store it. None of it changes the
/// result, so none of it is in the key.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct OnMiss {
    /// The steps that run on this one's behalf. A plan lists them just before it.
    #[serde(skip)]
    pub helpers: Vec<Step>,
    /// The arguments that follow the command's own.
    pub args: Vec<Arg>,
    /// The Make rule in which a compiler lists the headers that it has read.
    pub header_list: Option<File>,
    /// Whether it is `args` that ask for that list, and not the command itself.
    pub asks_for_header_list: bool,
}

/// A step's number in `--plan`, in the trace and in the log.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct StepId(pub usize);

impl fmt::Display for StepId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One piece of a compile's work, with all that is needed to run it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Step {
    pub kind: StepKind,
    pub policy: Policy,
    pub action: Action,
    #[serde(serialize_with = "serialize_vars")]
    pub env: Vars,
    /// Every file read that the planner knows of, named by an argument or not (libdevice, a stub
    /// that is included). Headers are not among them.
    pub inputs: Vec<File>,
    /// The files written. Tools write scratch files, which a `Publish` step moves into place. A
    /// user's file is an output only where the tool must see its real name.
    pub outputs: Vec<File>,
    /// The source that this step works for, as the user spelt it.
    #[serde(serialize_with = "serialize_source")]
    pub source: Option<PathBuf>,
    pub target: Option<Target>,
    /// The directory from which the paths in its output count, under `--base-dir`.
    pub base: Option<Base>,
    pub on_miss: OnMiss,
    /// The lines that `-v` prints for this step, without their `#$ `.
    #[serde(skip)]
    pub echo: Vec<Arg>,
}

impl Step {
    pub fn new(kind: StepKind, action: Action) -> Self {
        Self {
            kind,
            policy: kind.policy(),
            action,
            env: Vars::default(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            source: None,
            target: None,
            base: None,
            on_miss: OnMiss::default(),
            echo: Vec::new(),
        }
    }

    /// A step that cudrive does itself. Its files are those that `builtin` names.
    pub fn builtin(mut builtin: Builtin, source: Option<&Path>) -> Self {
        let [inputs, outputs] =
            (builtin.files_mut()).map(|files| files.into_iter().map(|file| file.clone()).collect());
        Self {
            inputs,
            outputs,
            policy: builtin.policy(),
            source: source.map(Path::to_owned),
            ..Self::new(builtin.kind(), Action::Builtin(builtin))
        }
    }

    /// A run of a tool that only shows something about it.
    pub fn probe(command: Command, env: Vars) -> Self {
        Self {
            env,
            ..Self::new(StepKind::Probe, Action::Spawn(command))
        }
    }

    /// Makes it a step of another kind, with that kind's policy.
    pub fn set_kind(&mut self, kind: StepKind) {
        (self.kind, self.policy) = (kind, kind.policy());
    }

    /// Each mention of a file: among its inputs and outputs, and in its action.
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut File> {
        let named = self.action.files_mut();
        self.inputs.iter_mut().chain(&mut self.outputs).chain(named)
    }

    /// Makes the step read or write `to` in place of `from`.
    pub fn rename(&mut self, from: &File, to: &File) {
        let mentions = self.files_mut().filter(|file| *file == from);
        mentions.for_each(|file| *file = to.clone());
    }

    /// Whether the user can see this step's effect. Such a step waits for all before it, so that a
    /// failed compile leaves the files that nvcc would have left.
    pub fn is_ordered(&self) -> bool {
        self.policy.order != Order::Free || !self.outputs.iter().all(File::is_scratch)
    }

    /// Whether all that the step makes is scratch files that are the same in every run.
    pub fn has_storable_outputs(&self) -> bool {
        // Source text is printed if it has no file, and would spell out a scratch input's random path.
        let is_unsteady_text = self.policy.writes_source_text
            && (self.outputs.is_empty() || self.inputs.iter().any(File::is_scratch));
        !is_unsteady_text && self.outputs.iter().all(File::is_scratch)
    }

    /// The step's helpers with their ids, where its own is `id`.
    pub fn helpers(&self, id: StepId) -> impl Iterator<Item = (StepId, &Self)> {
        let helpers = &self.on_miss.helpers;
        (id.0 - helpers.len()..).map(StepId).zip(helpers)
    }

    /// The program and its own arguments, for a reader. Empty if the step starts no program itself.
    pub fn words(&self, scratch: &Path) -> Vec<OsString> {
        match &self.action {
            Action::Spawn(command) => {
                let args = command.args.iter().map(|arg| arg.show(scratch));
                std::iter::once(command.program.resolve(scratch).into())
                    .chain(args)
                    .collect()
            }
            Action::Shell(line) => vec!["sh".into(), "-c".into(), line.show(scratch)],
            Action::Builtin(_) | Action::Expand(_) => Vec::new(),
        }
    }

    /// The step's name for a reader, such as `ptxas k.cu sm_80` or `module-id k.cu (placeholder)`.
    pub fn title(&self) -> String {
        let source = self.source.iter().map(|path| path.display().to_string());
        let target = self.target.iter().map(Target::to_string);
        let part = match &self.action {
            Action::Builtin(builtin) => builtin.part().map(|part| format!("({part})")),
            _ => None,
        };
        let kind = std::iter::once(self.kind.to_string());
        joined(kind.chain(source).chain(target).chain(part), " ")
    }
}

fn serialize_vars<S: serde::Serializer>(vars: &Vars, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(
        vars.iter()
            .map(|(name, value)| [OsText(name), OsText(value)]),
    )
}

fn serialize_source<S: serde::Serializer>(
    source: &Option<PathBuf>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    source.as_ref().map(OsText).serialize(serializer)
}
