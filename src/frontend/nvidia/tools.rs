//! What each tool's flags read, write or only mention. A word's position never decides.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use crate::cuda::Target;
use crate::plan::{Arg, StepKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Reads,
    Writes,
    /// The step's output has an `#include` of this bare name.
    Includes,
    Mentions,
    /// The source's absolute path.
    Locates,
    /// Written under `--gen_module_id_file`, and read otherwise.
    ModuleId,
}

pub const GENERATE_MODULE_ID: &str = "--gen_module_id_file";

/// A flag that ends in `=` is glued to its file; any other takes the next word.
fn flags(kind: StepKind) -> &'static [(&'static str, Role)] {
    use Role::{Includes, Locates, Mentions, ModuleId, Reads, Writes};
    match kind {
        StepKind::Cudafe => &[
            ("--orig_src_file_name", Mentions),
            ("--orig_src_path_name", Locates),
            ("--module_id_file_name", ModuleId),
            ("--gen_c_file_name", Writes),
            ("--stub_file_name", Includes),
        ],
        StepKind::Cicc => &[
            ("--orig_src_file_name", Mentions),
            ("--orig_src_path_name", Locates),
            ("--module_id_file_name", ModuleId),
            ("--include_file_name", Includes),
            ("--include_alt_file_name", Includes),
            ("--gen_c_file_name", Writes),
            ("--stub_file_name", Writes),
            ("--gen_device_file_name", Writes),
            ("-olto", Writes),
            ("-o", Writes),
        ],
        StepKind::Fatbinary => &[
            ("--ident=", Mentions),
            ("--image3=", Reads),
            ("--image=", Reads),
            ("--create=", Writes),
            ("--embedded-fatbin=", Writes),
        ],
        StepKind::Nvlink => &[("--register-link-binaries=", Writes), ("-o", Writes)],
        StepKind::Archive => &[("cr", Writes)],
        _ => &[("-o", Writes)],
    }
}

/// How many files a tool takes that belong to no flag. `None` if it takes any number.
pub fn operands(kind: StepKind) -> Option<usize> {
    match kind {
        StepKind::Cudafe | StepKind::Cicc | StepKind::Ptxas => Some(1),
        StepKind::Fatbinary => Some(0),
        _ => None,
    }
}

/// Whether the tool writes nothing: for a virtual target, ptxas only checks its input.
pub fn only_checks(kind: StepKind, words: &[Arg]) -> bool {
    let is_virtual = |word: &Arg| word.leading_text().starts_with(b"-arch=compute_");
    kind == StepKind::Ptxas && words.iter().any(is_virtual)
}

/// The role that the table gives to `words[at]`.
pub fn role(kind: StepKind, words: &[Arg], at: usize) -> Option<Role> {
    let previous = at
        .checked_sub(1)
        .and_then(|previous| words[previous].as_text());
    let fits = |flag: &str| match flag.ends_with('=') {
        true => words[at].leading_text().starts_with(flag.as_bytes()),
        false => previous == Some(OsStr::new(flag)),
    };
    flags(kind)
        .iter()
        .find(|(flag, _)| fits(flag))
        .map(|&(_, role)| role)
}

/// `host` is the base name of the host compiler.
pub fn kind(words: &[Arg], host: &OsStr) -> StepKind {
    let mut texts = words.iter().filter_map(Arg::as_text);
    let program = words
        .first()
        .and_then(Arg::as_text)
        .and_then(|program| Path::new(program).file_name())
        .unwrap_or_default();
    match program.as_bytes() {
        b"cudafe++" => StepKind::Cudafe,
        b"cicc" => StepKind::Cicc,
        b"ptxas" => StepKind::Ptxas,
        b"fatbinary" => StepKind::Fatbinary,
        b"nvlink" => StepKind::Nvlink,
        _ if texts.clone().nth(1).is_some_and(|word| word == "cr") => StepKind::Archive,
        // nvcc's own -E or -c comes before any flag of the user's.
        _ => match texts
            .find(|word| {
                ["-E", "-c", "-Wl,--start-group"]
                    .iter()
                    .any(|flag| word == flag)
            })
            .map(OsStr::as_bytes)
        {
            Some(b"-Wl,--start-group") => StepKind::Link,
            _ if ![host, "gcc".as_ref(), "g++".as_ref()].contains(&program) => StepKind::Unknown,
            Some(b"-E") => StepKind::Preprocess,
            Some(_) => StepKind::HostCompile,
            None => StepKind::Unknown,
        },
    }
}

/// Whether cicc writes binary code for the link-time optimiser or for OptiX.
pub fn writes_ir(kind: StepKind, words: &[Arg]) -> bool {
    let is_for_ir = |word: &Arg| {
        let flag = word.leading_text();
        flag.starts_with(b"-") && (flag.contains_str("lto") || flag.ends_with(b"-ir"))
    };
    kind == StepKind::Cicc && words.iter().any(is_for_ir)
}

pub fn target(kind: StepKind, words: &[Arg]) -> Option<Target> {
    let mut texts = words.iter().filter_map(|word| word.as_text()?.to_str());
    match kind {
        StepKind::Cicc => texts
            .skip_while(|word| *word != "-arch")
            .nth(1)?
            .parse()
            .ok(),
        StepKind::Ptxas | StepKind::Nvlink => texts
            .find_map(|word| word.trim_start_matches('-').strip_prefix("arch="))?
            .parse()
            .ok(),
        StepKind::Preprocess => Target::from_bare(
            texts
                .find_map(|word| word.strip_prefix("-D__CUDA_ARCH__="))?
                .strip_suffix('0')?,
        ),
        _ => None,
    }
}
