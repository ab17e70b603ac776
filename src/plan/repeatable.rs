//! Keeps what differs between runs out of what the host compiler writes.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::arg::{Arg, Piece, parse_flags};
use super::file::FileType;
use super::kind::StepKind;
use super::step::{Action, Step};
use crate::flags::FlagEffect::{Lto, RandomSeed, RecordsSourcePath};
use crate::flags::Tool;

/// Gives a host compiler's step a fixed random seed and fixed scratch names, where it records them.
/// `output` is the call's `-o`. The compiler must be gcc or clang.
pub fn make_repeatable(step: &mut Step, cwd: &Path, output: Option<&Path>) {
    let Action::Spawn(command) = &mut step.action else {
        return;
    };
    let (args, compiles) = (&mut command.args, step.kind == StepKind::HostCompile);
    if !compiles && step.kind != StepKind::Preprocess {
        return;
    }
    let flags = parse_flags(Tool::Compiler, args);
    // gcc names the sections of such an object after a random number, which must differ among
    // the objects of one link.
    if compiles && flags.has(Lto) && !flags.has(RandomSeed) {
        let mut seed = blake3::Hasher::new();
        for path in [Some(cwd), step.source.as_deref(), output] {
            let path = path.unwrap_or(Path::new("")).as_os_str();
            seed.update(path.as_bytes()).update(&[0]);
        }
        args.push(Arg::text(format!("-frandom-seed={}", seed.finalize())));
    }
    // The line markers of `-cuda` record the source's name too.
    let records_names = match compiles {
        true => flags.has(RecordsSourcePath),
        false => (step.inputs.iter()).any(|file| file.file_type == FileType::HostText),
    };
    if !records_names {
        return;
    }
    for piece in args.iter_mut().flat_map(|arg| &mut arg.0) {
        match piece {
            Piece::File(file) if file.is_scratch() && step.inputs.contains(file) => {
                *piece = Piece::SteadyPath(file.path(Path::new("")));
            }
            Piece::ScratchDir => *piece = Piece::SteadyPath("".into()),
            _ => {}
        }
    }
}
