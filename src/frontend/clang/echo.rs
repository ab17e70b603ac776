//! What `-v` and `--dryrun` print. Build tools read that text as nvcc's, and sccache executes it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::command::CommandBuilder;
use super::facts::ClangFacts;
use super::libraries::toolkit_library_dirs;
use super::words::glued;
use crate::args::{CommandLine, Item, Opt, Request};
use crate::plan::{Plan, Step, StepKind};
use crate::text::shell::quoted;

/// The `#$ NAME=value` lines that come first. They are the variables of nvcc's profile that build
/// tools read, and they name the view.
pub fn preamble(facts: &ClangFacts) -> Vec<u8> {
    let view = &facts.view;
    let line = |words: &[OsString]| Vec::from_iter(words.iter().map(quoted)).join(OsStr::new(" "));
    let cccl = view
        .cccl
        .iter()
        .flat_map(|dir| ["-isystem".into(), dir.into()]);
    let path = [view.bin.as_os_str(), &facts.search_path].join(OsStr::new(":"));
    let mut variables = vec![
        ("_HERE_", view.bin.clone().into()),
        ("TOP", view.root.clone().into()),
        (
            "NVVMIR_LIBRARY_DIR",
            view.root.join("nvvm/libdevice").into(),
        ),
        ("PATH", path),
        ("INCLUDES", line(&[glued("-I", &view.include)])),
        ("SYSTEM_INCLUDES", line(&Vec::from_iter(cccl))),
        ("LIBRARIES", line(&toolkit_library_dirs(facts))),
    ];
    // Their words are in the lines that follow, and whoever runs those must not add them again.
    variables.extend(CommandLine::FLAG_VARIABLES.map(|name| (name, OsString::new())));
    let show = |(name, value): (&str, OsString)| {
        [b"#$ ", name.as_bytes(), b"=", value.as_bytes(), b"\n"].concat()
    };
    variables.into_iter().flat_map(show).collect()
}

/// The text of `--dryrun`.
pub fn dry_run(plan: &Plan, scratch: &Path) -> Vec<u8> {
    let lines = plan.steps.iter().flat_map(|step| &step.echo);
    let lines = lines.map(|line| [b"#$ ", line.show(scratch).as_bytes(), b"\n"].concat());
    [
        plan.warnings.clone(),
        plan.preamble.clone(),
        bstr::concat(lines),
    ]
    .concat()
}

/// A step that runs the same request again, through the view's nvcc. It is the whole plan under
/// `--dryrun --keep`, by which sccache asks for lines to run: a step done in process has no such line.
pub fn rerun_step(request: &Request, facts: &ClangFacts) -> Step {
    let is_for_the_dry_run = |item: &&Item| {
        let own = [Opt::Dryrun, Opt::Keep, Opt::SaveTemps, Opt::KeepDir];
        matches!(item, Item::Option { opt, .. } if own.contains(opt))
    };
    let items = request.items().iter().filter(|it| !is_for_the_dry_run(it));
    let mut again = CommandBuilder::new(StepKind::Unknown, &facts.view.bin.join("nvcc"));
    again.words(items.flat_map(Item::words));
    // sccache drops a line without the second value, and runs one with the first as it stands.
    // Without --keep, the directories mean nothing.
    again.words(["--keep-dir", "-E", "--keep-dir", "-D__NVCC__"]);
    again.into_step(None)
}
