//! A step's command in the form that a worker can run, or the reason why it has none.
//!
//! Some workers make the input root their `/`, and others run in a directory of their own. So every
//! path is relative, and the tool is started through the loader that comes with it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::config::Environment;
use crate::flags::{Flag, FlagEffect, FlagList, Tool, ValueKind, tool_reads_variable};
use crate::inputs::ResolvedTool;
use crate::plan::{Action, Arg, File, FileType, PathUse, Piece, PtxRole, Step, parse_flags};
use crate::system::is_wrapper;
use crate::text::starts_with_any;

/// A part of the names below that no source has, so that a result shows whether they have reached it.
pub const MARK: &str = "6f1c9e2d";
/// The directory in which the tool runs on a worker. It holds all of the action's files.
pub const WORKER_DIR: &str = "work-6f1c9e2d";
/// The directory there that stands for the scratch directory.
pub const WORKER_SCRATCH: &str = "scratch-6f1c9e2d";
/// The directory there for a PTX file of the user's.
const WORKER_GIVEN: &str = "given-6f1c9e2d";

/// The variables that reach no worker and need not. The tools load no locale, and the other two name
/// files that are uploaded.
const REPLACED_VARIABLES: [&str; 4] = ["LANG", "LC_", "LD_LIBRARY_PATH", "NVVMIR_LIBRARY_DIR"];

/// Why a step must run on this machine, in the words of `--explain`.
pub type Obstacle = String;

/// A step whose command means the same on any machine.
pub struct PortableCall<'a> {
    pub step: &'a Step,
    pub tool: ResolvedTool<'a>,
    pub flags: FlagList,
    /// The tool's arguments, with the paths that its files have on a worker.
    pub arguments: Vec<String>,
    pub libdevice: Option<&'a Path>,
    /// The user's own PTX file, if that is what the step assembles.
    pub given_ptx: Option<&'a Path>,
}

impl<'a> PortableCall<'a> {
    pub fn of(step: &'a Step, env: &'a Environment) -> Result<Self, Obstacle> {
        let (Action::Spawn(command), Some(family)) = (&step.action, step.policy.tool) else {
            return Err("a flag needs the shell".into());
        };
        let tool = ResolvedTool::find(command.program.spelling(), family, step, env)
            .ok()
            .filter(|tool| !is_wrapper(&env.cwd.join(&tool.path)))
            .ok_or("the tool is no plain program")?;
        let flags = parse_flags(family, &command.args);
        for flag in flags.iter() {
            check_flag(flag, &command.args[flag.span()], step)?;
        }
        check_variables(step, family, env)?;
        let mut call = Self {
            step,
            tool,
            flags,
            arguments: Vec::new(),
            libdevice: outside_input(step, FileType::Bitcode, env),
            given_ptx: outside_input(step, FileType::Ptx, env),
        };
        let is_placed = |file: &&File| {
            call.worker_path(file).is_some()
                || call
                    .libdevice
                    .is_some_and(|it| file.outside_scratch() == Some(it))
        };
        if let Some(file) = (step.inputs.iter().chain(&step.outputs)).find(|it| !is_placed(it)) {
            let name = file.path.spelling().display();
            return Err(format!("the tool must see {name} under that name"));
        }
        let arguments = command.args.iter().map(|arg| call.argument(arg));
        call.arguments = (arguments.collect::<Option<_>>()).ok_or("an argument is not UTF-8")?;
        Ok(call)
    }

    /// Where one of the step's files lies on a worker, from [`WORKER_DIR`]. The protocol has only UTF-8 names.
    pub fn worker_path(&self, file: &File) -> Option<String> {
        let (dir, name) = match file.outside_scratch() {
            None => (WORKER_SCRATCH, file.scratch_name()?),
            Some(path) if Some(path) == self.given_ptx => (WORKER_GIVEN, path.file_name()?),
            Some(_) => return None,
        };
        let name = name.to_str().filter(|name| !name.contains('/'))?;
        Some(format!("{dir}/{name}"))
    }

    fn argument(&self, arg: &Arg) -> Option<String> {
        let on_worker = |piece: &Piece| match piece {
            Piece::File(file) if let Some(path) = self.worker_path(file) => {
                Piece::Text(path.into())
            }
            _ => piece.clone(),
        };
        let arg = Arg(arg.0.iter().map(on_worker).collect());
        arg.show(WORKER_SCRATCH.as_ref()).into_string().ok()
    }

    /// Whether line or debug information is asked for.
    pub fn names_sources(&self) -> bool {
        self.flags.has(FlagEffect::RecordsDirectory)
    }
}

/// The step's first input of this type that is a plain file outside the scratch directory.
fn outside_input<'a>(step: &'a Step, file_type: FileType, env: &Environment) -> Option<&'a Path> {
    let typed = step.inputs.iter().filter(|it| it.file_type == file_type);
    (typed.filter_map(File::outside_scratch)).find(|path| env.cwd.join(path).is_file())
}

/// Whether the tools write a path as it is, with no escapes.
pub fn is_plain(path: &Path) -> bool {
    let is_plain = |byte: &u8| (b' '..=b'~').contains(byte) && !b"\"\\".contains(byte);
    path.as_os_str().as_bytes().iter().all(is_plain)
}

/// Fails if a flag, whose words are `args`, makes the result depend on more than the step's inputs.
fn check_flag(flag: &Flag, args: &[Arg], step: &Step) -> Result<(), Obstacle> {
    use FlagEffect::*;
    let is_declared = |file: &File| step.inputs.contains(file) || step.outputs.contains(file);
    let is_undeclared = |piece: &Piece| match piece {
        Piece::File(file) => file.is_scratch() && !is_declared(file),
        Piece::Text(_) | Piece::Location(_) => false,
        Piece::Path(_) | Piece::ScratchDir | Piece::SteadyPath(_) => true,
    };
    let names_file = flag.is_operand()
        || matches!(
            flag.value_kind(),
            ValueKind::Input | ValueKind::Output | ValueKind::ModuleId | ValueKind::OptionFiles
        );
    let touches_files = [Untracked, ReadsFile, QuotesSources];
    let is_understood = step.policy.paths != PathUse::Records;
    let why = if touches_files.into_iter().any(|effect| flag.has(effect))
        || flag.needs_real_output()
        || args.iter().flat_map(|arg| &arg.0).any(is_undeclared)
        || names_file && !args.iter().flat_map(Arg::files).any(is_declared)
    {
        "may touch other files"
    } else if flag.has(UsesThreads) {
        "depends on this machine's cores"
    } else if flag.has(GeneratesModuleId) && !is_understood {
        "makes an id from this machine's time"
    } else if flag.has(WritesIr)
        || flag.has(RecordsDirectory)
            && step.policy.ptx == PtxRole::Writes
            && (flag.has(Debug) || !is_understood)
    {
        "records the working directory"
    } else {
        return Ok(());
    };
    Err(format!("{} {why}", flag.words()[0].display()))
}

/// Fails if a variable is set that the tool reads. Its value may name a file, so none is sent.
fn check_variables(step: &Step, tool: Tool, env: &Environment) -> Result<(), Obstacle> {
    let is_read = |name: &OsStr| {
        tool_reads_variable(tool, name) && !starts_with_any(name, &REPLACED_VARIABLES)
    };
    let own = step.env.iter().map(|(name, value)| (name, value));
    let mut all = env.vars.iter().chain(own);
    match all.find(|(name, value)| !value.is_empty() && is_read(name)) {
        Some((name, _)) => Err(format!("the tool reads {}", name.display())),
        None => Ok(()),
    }
}
