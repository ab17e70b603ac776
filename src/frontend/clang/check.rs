//! Checks a request as nvcc would, and refuses what clang cannot do.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use super::facts::ClangFacts;
use super::flags::WERROR_KINDS;
use crate::args::{
    Input, InputKind, Item, Mode, OnClang, Opt, Request, Respelling, SPECS, Takes, how_to_pass,
};
use crate::cuda::ClangRelease;
use crate::error::{Error, Result};
use crate::frontend::native;
use crate::text::nearest;

/// The options whose value is a number.
const NUMERIC_OPTIONS: &[Opt] = &[
    Opt::Optimize,
    Opt::MaxRegCount,
    Opt::TemplateDepth,
    Opt::TemplateBacktraceLimit,
    Opt::MaxErrors,
    Opt::Threads,
];

/// Fails with the first fault of the request, in nvcc's words where nvcc has some.
pub fn check(request: &Request, facts: &ClangFacts) -> Result<()> {
    for item in request.items() {
        match item {
            Item::Option { opt, value, .. } => check_value(*opt, value)?,
            Item::Unknown(word) if !forwards_unknown(request) => {
                return Err(unknown_option(request, word));
            }
            Item::Unknown(_) | Item::Input(_) => {}
        }
    }
    for spec in SPECS.iter().filter(|spec| request.has(spec.opt)) {
        if let OnClang::Refused(reason) = spec.on_clang
            && !has_no_effect(request, spec.opt)
        {
            let cause = format!("the clang front end cannot do {}: {reason}", spec.opt);
            return Err(
                Error::new(cause).fix(format!("drop it, or {}", facts.toolkit.how_to_use_nvcc))
            );
        }
    }
    check_inputs(request)?;
    check_device_link(request, facts)
}

/// Whether unknown options are sent on to a host tool.
fn forwards_unknown(request: &Request) -> bool {
    [
        Opt::ForwardToCompiler,
        Opt::ForwardToLinker,
        Opt::ForwardUnknown,
    ]
    .into_iter()
    .any(|opt| request.has(opt))
}

fn unknown_option(request: &Request, word: &OsStr) -> Error {
    let respelling = Respelling::of_unknown(request, word);
    let word = word.to_string_lossy();
    let error = Error::new(format!("Unknown option '{word}'"));
    if respelling.is_for_linker() {
        return error.fix(indented(&respelling.fix()));
    }
    let names = SPECS.iter().map(|spec| spec.opt.to_string());
    let guess = nearest(word.split('=').next().unwrap_or_default(), names);
    error.fix(format!(
        "write {} if it is the host compiler's; the nearest of nvcc's is {}",
        respelling.pasteable(),
        guess.unwrap_or_default()
    ))
}

/// A cure of several lines, each under the start of the first.
fn indented(fix: &str) -> String {
    fix.replace('\n', "\n       ")
}

fn check_value(opt: Opt, value: &OsStr) -> Result<()> {
    let text = value.to_string_lossy();
    let allowed = match (opt, opt.spec().takes.choices()) {
        (_, Some(choices)) if !choices.contains(&&*text) => choices.join(", "),
        (Opt::Machine, _) if text != "64" => "64".to_owned(),
        _ if NUMERIC_OPTIONS.contains(&opt) && text.parse::<u32>().is_err() => {
            "a number".to_owned()
        }
        (Opt::Werror, _) if !text.split(',').all(is_warning_kind) => {
            let kinds: Vec<_> = WERROR_KINDS.iter().map(|(kind, _)| *kind).collect();
            kinds.join(", ")
        }
        _ => return Ok(()),
    };
    let long = opt.spec().long;
    Err(
        Error::new(format!("Value '{text}' is not defined for option '{long}'"))
            .fix(format!("{opt} takes {allowed}")),
    )
}

fn is_warning_kind(word: &str) -> bool {
    word.is_empty() || WERROR_KINDS.iter().any(|(kind, _)| *kind == word)
}

/// Whether an option that clang lacks has a value that leaves the code alone. Build scripts pass such.
fn has_no_effect(request: &Request, opt: Opt) -> bool {
    let is_about_messages = |word: &OsString| {
        let word = word.as_bytes();
        !word.starts_with(b"-") || word.starts_with(b"--diag_") || word == b"--display_error_number"
    };
    match opt {
        Opt::Xcudafe => request.shell_words(opt).iter().all(is_about_messages),
        _ => opt.spec().takes == Takes::Boolean && request.boolean(opt) == Some(false),
    }
}

fn check_inputs(request: &Request) -> Result<()> {
    let mode = request.mode();
    request
        .inputs()
        .try_for_each(|input| check_input(request, input))?;
    let sources = request.inputs().filter(|it| it.kind != InputKind::Linkable);
    if request.inputs().next().is_none() {
        Err(Error::new("No input files specified").fix("see `cudrive --help`"))
    } else if !mode.links() && request.has(Opt::Output) && sources.count() > 1 {
        Err(Error::new(
            "A single input file is required for a non-link phase when an outputfile is specified",
        )
        .fix("name a directory with -odir, or make one call per file"))
    } else {
        Ok(())
    }
}

fn check_input(request: &Request, Input { path, kind }: Input) -> Result<()> {
    let how_to_pass = (kind == InputKind::Unknown)
        .then(|| how_to_pass(request, path))
        .flatten()
        .map(|fix| indented(&fix));
    let suffix = path.extension().unwrap_or_default();
    let fix = match (kind, request.mode()) {
        (InputKind::Unknown, _) => (how_to_pass.as_deref())
            .unwrap_or("give it a suffix such as .cu, or name its language with -x"),
        (InputKind::Cuda, _) if suffix == "cup" => {
            "compile the .cu file: clang preprocesses each side differently"
        }
        (InputKind::Ptx, Mode::Cubin | Mode::Fatbin) => return Ok(()),
        (InputKind::DeviceImage, Mode::Fatbin | Mode::DeviceLink) if suffix == "cubin" => {
            return Ok(());
        }
        (InputKind::Ptx | InputKind::DeviceImage, _) => {
            "the clang front end takes PTX with -cubin or -fatbin, and cubins with -fatbin or -dlink"
        }
        _ => return Ok(()),
    };
    Err(Error::new(format!("Don't know what to do with '{}'", path.display())).fix(fix))
}

fn check_device_link(request: &Request, facts: &ClangFacts) -> Result<()> {
    let makes_objects = matches!(
        request.mode(),
        Mode::Compile | Mode::Lib | Mode::Link | Mode::Run
    );
    let (toolkit, clang) = (&facts.toolkit, &facts.clang);
    let needs_nvlink = request.mode() == Mode::DeviceLink || (request.is_rdc() && makes_objects);
    if needs_nvlink && !facts.toolkit.can_link_device_code() {
        return Err(Error::new(format!(
            "relocatable device code (-rdc, -dc, -dlink) needs nvlink, and {toolkit} has none"
        ))
        .fix("compile whole programs (-rdc=false), or use a toolkit that has nvlink (`cudrive install 13`)"));
    }
    if request.is_rdc() && clang.release < ClangRelease::FIRST_WITH_RDC {
        return Err(Error::new(format!(
            "with -rdc, {clang} cannot tell a static kernel from its namesake in another file"
        ))
        .fix(format!(
            "name clang {} or later with --clang",
            ClangRelease::FIRST_WITH_RDC
        )));
    }
    Ok(())
}

/// The warnings that nvcc would print before it starts.
pub fn warnings(request: &Request) -> String {
    if request.targets().is_native() {
        format!("nvcc warning : {}\n{}", native::NO_GPU, native::HINT)
    } else {
        String::new()
    }
}
