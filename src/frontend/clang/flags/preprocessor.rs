//! Macros, search paths and forced headers.

use std::ffi::OsString;
use std::path::Path;

use super::device_code::MathOptions;
use super::side::Side;
use crate::args::{InputKind, Opt, Request};
use crate::cuda::{Release, Target, Variant};
use crate::frontend::clang::context::PlanContext;
use crate::frontend::clang::words::{flags_if, glued, unquoted};

/// nvcc's macros for a source of any language.
pub fn version_macros(
    PlanContext {
        request,
        facts,
        images,
    }: PlanContext,
) -> Vec<OsString> {
    let version = facts.toolkit.version;
    let (major, minor) = (version.release.major, version.release.minor);
    let stream = request.value(Opt::DefaultStream);
    [
        format!("-D__CUDACC_VER_MAJOR__={major}"),
        format!("-D__CUDACC_VER_MINOR__={minor}"),
        format!("-D__CUDACC_VER_BUILD__={}", version.patch.unwrap_or(0)),
        format!("-D__CUDA_API_VER_MAJOR__={major}"),
        format!("-D__CUDA_API_VER_MINOR__={minor}"),
        // clang 22 defines it, with the one target of the pass.
        "-U__CUDA_ARCH_LIST__".to_owned(),
        format!("-D__CUDA_ARCH_LIST__={}", images.arch_list()),
    ]
    .into_iter()
    .map(OsString::from)
    .chain(flags_if([
        (request.is_rdc(), "-D__CUDACC_RDC__"),
        (
            stream.is_some_and(|stream| stream == "per-thread"),
            "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1",
        ),
    ]))
    .collect()
}

/// nvcc's macros for a CUDA source, and those that the quirks' headers read.
pub fn cuda_macros(context: PlanContext, side: Side, arch: Target) -> Vec<OsString> {
    let PlanContext { request, facts, .. } = context;
    let (math, release) = (MathOptions::of(request), facts.toolkit.release());
    let on_device = side == Side::Device;
    let mut flags = version_macros(context);
    let cuda_h = release.major * 1000 + release.minor * 10;
    flags.push(format!("-DCUDA_VERSION={cuda_h}").into());
    let lambdas = request.has(Opt::ExtendedLambda) || request.has(Opt::ExptExtendedLambda);
    let relaxed = request.has(Opt::RelaxedConstexpr);
    flags.extend(flags_if([
        (lambdas, "-D__CUDACC_EXTENDED_LAMBDA__"),
        (relaxed, "-D__CUDACC_RELAXED_CONSTEXPR__"),
        (request.has(Opt::DeviceDebug), "-D__CUDACC_DEBUG__"),
        (on_device && math.fast, "-D__CUDRIVE_FAST_MATH__"),
        (on_device && math.flush_to_zero, "-D__CUDRIVE_FTZ__"),
        (
            on_device && !math.precise_root,
            "-D__CUDRIVE_APPROXIMATE_SQRT__",
        ),
    ]));
    let variants: &[&str] = match arch.variant {
        _ if !on_device || release < Release::new(12, 9) => &[],
        Variant::Plain => &[],
        Variant::Family => &["FAMILY_SPECIFIC"],
        Variant::Specific => &["SPECIFIC", "FAMILY_SPECIFIC"],
    };
    let define = |name| format!("-D__CUDA_ARCH_{name}__={}0", arch.number).into();
    flags.extend(variants.iter().map(define));
    flags
}

/// The flags for search paths, forced headers and the user's macros, in nvcc's order.
pub fn paths_and_macros(context: PlanContext, kind: InputKind) -> Vec<OsString> {
    let (request, view) = (context.request, &context.facts.view);
    let with_quirks = kind == InputKind::Cuda;
    let mut flags = Vec::new();
    let mut add = |flag: &str, values: Vec<OsString>| {
        flags.extend(values.into_iter().flat_map(|value| [flag.into(), value]));
    };
    let quirks =
        |dir: Option<&Path>| Vec::from_iter(dir.filter(|_| with_quirks).map(OsString::from));
    add("-I", unquoted(request, Opt::Include));
    add("-isystem", quirks(view.include_first.as_deref()));
    add("-isystem", vec![view.include.clone().into()]);
    add("-isystem", unquoted(request, Opt::SystemInclude));
    add("-isystem", view.cccl.iter().map(Into::into).collect());
    add("-idirafter", quirks(view.include_last.as_deref()));
    add("-include", unquoted(request, Opt::PreInclude));
    flags.extend(user_macros(request));
    flags
}

/// The user's `-D` and `-U`, whose order matters.
fn user_macros(request: &Request) -> impl Iterator<Item = OsString> {
    request.items().iter().flat_map(|item| {
        let named = move |(opt, flag)| {
            item.list(opt)
                .into_iter()
                .map(move |name| glued(flag, name))
        };
        [(Opt::Define, "-D"), (Opt::Undefine, "-U")]
            .into_iter()
            .flat_map(named)
    })
}
