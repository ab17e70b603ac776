//! Keeps what differs between runs out of what the host compiler writes.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::side_files::holds_any;
use super::{Action, Arg, FileType, Piece, Step, StepKind};

fn has_flag(args: &[Arg], beginnings: &[&str]) -> bool {
    (args.iter()).any(|arg| holds_any(OsStr::from_bytes(arg.leading_text()), beginnings))
}

/// `output` is the call's `-o`. The compiler must be gcc or clang.
pub fn make_repeatable(step: &mut Step, cwd: &Path, output: Option<&Path>) {
    let Action::Spawn(command) = &mut step.action else {
        return;
    };
    let (args, compiles) = (&mut command.args, step.kind == StepKind::HostCompile);
    // gcc names the sections of such an object after a random number, which must differ among
    // the objects of one link.
    if compiles && has_flag(args, &["-flto"]) && !has_flag(args, &["-frandom-seed"]) {
        let mut seed = blake3::Hasher::new();
        for path in [Some(cwd), step.source.as_deref(), output] {
            let path = path.unwrap_or(Path::new("")).as_os_str();
            seed.update(path.as_bytes()).update(&[0]);
        }
        args.push(Arg::text(format!("-frandom-seed={}", seed.finalize())));
    }
    // These record the source's name where no prefix map reaches it, as do the line markers of `-cuda`.
    let records_names = match step.kind {
        StepKind::Preprocess => step
            .inputs
            .iter()
            .any(|file| file.file_type == FileType::HostText),
        _ => compiles && has_flag(args, &["-flto", "-fsanitize", "-fembed-bitcode"]),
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
