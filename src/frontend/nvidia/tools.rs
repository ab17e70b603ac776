//! Recognises the tool on a line of the dry run, and reads its flags.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::cuda::Target;
use crate::flags::FlagEffect::{
    GpuTarget, Macro, OpensLibraryGroup, StopsAfterPreprocessing, StopsBeforeLinking, WritesIr,
};
use crate::flags::{FlagList, Tool};
use crate::plan::{Arg, StepKind, parse_flags};

/// NVIDIA's programs: the name of each, its kind of step, and how many files it takes that belong
/// to no flag. `None` is any number.
const NVIDIA_PROGRAMS: &[(&str, StepKind, Option<usize>)] = &[
    ("cudafe++", StepKind::Cudafe, Some(1)),
    ("cicc", StepKind::Cicc, Some(1)),
    ("ptxas", StepKind::Ptxas, Some(1)),
    ("fatbinary", StepKind::Fatbinary, Some(0)),
    ("nvlink", StepKind::Nvlink, None),
];

/// What a command is: the kind of step that it makes, and its flags.
pub struct DryRunCommand {
    pub kind: StepKind,
    /// Their spans count from the first word after the program.
    pub flags: FlagList,
}

impl DryRunCommand {
    /// Reads `args` as the arguments of a step of this kind. Those of an unknown tool are read as a
    /// compiler's, which finds its `-o`.
    pub fn new(kind: StepKind, args: &[Arg]) -> Self {
        let flags = parse_flags(kind.policy().tool.unwrap_or(Tool::Compiler), args);
        Self { kind, flags }
    }

    /// The user's program, which `-run` starts. Its arguments are its own affair, whatever they look like.
    pub fn users_program() -> Self {
        Self {
            kind: StepKind::Run,
            flags: FlagList::default(),
        }
    }

    /// Recognises a command. `host` is the base name of the host compiler.
    pub fn recognise(program: &Arg, args: &[Arg], host: &OsStr) -> Self {
        let name = (program.as_text())
            .and_then(|program| Path::new(program).file_name())
            .unwrap_or_default();
        if let Some(&(_, kind, _)) = NVIDIA_PROGRAMS.iter().find(|row| name == row.0) {
            return Self::new(kind, args);
        }
        // nvcc has the shell ask gcc for the archiver's name, so only its operation gives it away.
        if args.first().and_then(Arg::as_text) == Some("cr".as_ref()) {
            return Self::new(StepKind::Archive, args);
        }
        let flags = parse_flags(Tool::Compiler, args);
        let phases = [
            (StopsAfterPreprocessing, StepKind::Preprocess),
            (StopsBeforeLinking, StepKind::HostCompile),
            (OpensLibraryGroup, StepKind::Link),
        ];
        // nvcc's own -E or -c comes before any flag of the user's.
        let phase = (flags.iter()).find_map(|flag| phases.iter().find(|row| flag.has(row.0)));
        let is_host = [host, "gcc".as_ref(), "g++".as_ref()].contains(&name);
        let kind = match phase {
            Some(&(_, kind)) if is_host || kind == StepKind::Link => kind,
            _ => StepKind::Unknown,
        };
        Self { kind, flags }
    }

    /// How many files the tool takes that belong to no flag. `None` if it takes any number.
    pub fn operand_limit(&self) -> Option<usize> {
        NVIDIA_PROGRAMS.iter().find(|row| row.1 == self.kind)?.2
    }

    /// Whether the tool writes nothing: for a virtual target, ptxas only checks its input.
    pub fn only_checks(&self) -> bool {
        let mut targets = self.flags.with(GpuTarget).filter_map(|flag| flag.value());
        self.kind == StepKind::Ptxas && targets.any(|it| it.as_bytes().starts_with(b"compute_"))
    }

    /// Whether it is a cicc that writes binary code, for the link-time optimiser or for OptiX.
    pub fn writes_ir(&self) -> bool {
        self.kind == StepKind::Cicc && self.flags.has(WritesIr)
    }

    /// The GPU target that the command works for.
    pub fn target(&self) -> Option<Target> {
        let values = |effect| (self.flags.with(effect)).filter_map(|flag| flag.value()?.to_str());
        if self.kind != StepKind::Preprocess {
            return values(GpuTarget).next()?.parse().ok();
        }
        let arch = values(Macro).find_map(|text| text.strip_prefix("__CUDA_ARCH__="))?;
        Target::from_bare(arch.strip_suffix('0')?)
    }
}
