//! The flags with which clang reads a CUDA source.

use std::ffi::{OsStr, OsString};

use super::host::dialect;
use super::preprocessor::{cuda_macros, paths_and_macros};
use super::side::Side;
use super::warnings::{asks_for_warning, warnings};
use crate::args::{InputKind, Opt, Request};
use crate::cuda::{CLASSIC_DRIVER, ClangRelease, NVCC_ABI, QuirkEffect, Target};
use crate::flags::{Flag, FlagEffect};
use crate::frontend::clang::context::PlanContext;
use crate::frontend::clang::facts::{ClangFacts, HostCompilerFacts};
use crate::frontend::clang::words::glued;

/// All the flags that decide how clang reads a CUDA source on one side.
pub fn cuda_source(context: PlanContext, side: Side, arch: Target) -> Vec<OsString> {
    let PlanContext { request, facts, .. } = context;
    let mut flags = cuda_mode(context, side, arch);
    flags.extend(quirk_flags(facts, side));
    flags.push(glued("-std=", standard(context)));
    flags.extend(cxx_library(context));
    flags.extend(cross_target(&facts.host));
    flags.extend(warnings(request));
    flags.extend(cuda_macros(context, side, arch));
    let has_cxx20 = has_cxx20(context);
    flags.extend(request.host_flags().words_where(|flag| {
        let is_idle =
            flag.has(FlagEffect::GccTuning) || (has_cxx20 && flag.has(FlagEffect::PartOfCxx20));
        !is_idle && (side == Side::Host || !flag.has(FlagEffect::HostOnly))
    }));
    flags.extend(private_field_warning(request, side));
    flags.extend(dialect(request));
    flags.extend(paths_and_macros(context, InputKind::Cuda));
    flags
}

/// The flag that takes `-Wunused-private-field` out of `-Wall`, unless the user names that warning.
/// clang forgets it for precompiled headers, and neither gcc nor nvcc has it.
fn private_field_warning(request: &Request, side: Side) -> Option<OsString> {
    const GROUPS: [&str; 3] = ["all", "most", "unused"];
    let asks_for = |name| asks_for_warning(request, name);
    (side == Side::Host && GROUPS.into_iter().any(asks_for) && !asks_for("unused-private-field"))
        .then(|| "-Wno-unused-private-field".into())
}

/// The flags that name the language, the side, the target and the toolkit. clang would otherwise
/// detect the toolkit for itself, and misjudge one that is newer than it is.
fn cuda_mode(
    PlanContext { request, facts, .. }: PlanContext,
    side: Side,
    arch: Target,
) -> Vec<OsString> {
    let (clang, release) = (facts.clang.release, facts.toolkit.release());
    let mut flags = vec![
        "-x".into(),
        "cuda".into(),
        match side {
            Side::Host => "--cuda-host-only".into(),
            Side::Device => "--cuda-device-only".into(),
        },
        format!("--cuda-gpu-arch={arch}").into(),
        glued("--cuda-path=", &facts.view.root),
        "--no-cuda-version-check".into(),
        "-nocudalib".into(),
    ];
    if let Some(runtime) = clang.runtime_for(release) {
        let version = format!("-target-sdk-version={runtime}");
        flags.extend(["-Xclang".into(), version.into()]);
    }
    // For a target that is newer than the table, clang chooses.
    let has_known_target = side == Side::Device && ClangRelease::first_with(arch).is_some();
    if let Some(ptx) = clang.ptx_for(release).filter(|_| has_known_target) {
        let feature = format!("+ptx{}{}", ptx.major, ptx.minor);
        if clang.has_feature_option() {
            flags.push(glued("--cuda-feature=", feature));
        } else {
            flags.extend(["-Xclang", "-target-feature", "-Xclang", &feature].map(Into::into));
        }
    }
    flags.extend(request.is_rdc().then(|| "-fgpu-rdc".into()));
    flags
}

/// The flags that name the processor and the C library of a host compiler that is for another machine.
fn cross_target(host: &HostCompilerFacts) -> Vec<OsString> {
    let Some(triple) = &host.cross_target else {
        return Vec::new();
    };
    let dirs = host
        .c_library_dirs
        .iter()
        .flat_map(|dir| ["-idirafter".into(), dir.into()]);
    let flags = [glued("--target=", triple), "-nostdlibinc".into()];
    flags.into_iter().chain(dirs).collect()
}

/// The flags that the toolchain's quirks add.
fn quirk_flags(facts: &ClangFacts, side: Side) -> Vec<OsString> {
    let quirks = facts.quirks.iter();
    let flags = quirks
        .flat_map(|quirk| quirk.effects)
        .flat_map(move |it| match it {
            QuirkEffect::Flags(flags) => *flags,
            QuirkEffect::DeviceFlags(flags) if side == Side::Device => flags,
            _ => &[],
        });
    let current = |&flag: &&'static str| match flag {
        CLASSIC_DRIVER if facts.has_nvcc_abi => NVCC_ABI,
        _ => flag,
    };
    flags.map(current).map(OsString::from).collect()
}

/// The value of clang's `-std`. There always is one, since nvcc's default is the host compiler's,
/// and older clangs have an older one.
fn standard(PlanContext { request, facts, .. }: PlanContext<'_>) -> &OsStr {
    match request.value(Opt::Std) {
        Some(named) if named == "c++23" => "c++2b".as_ref(),
        Some(named) => named,
        None if facts.toolkit.release().major < 11 => "gnu++14".as_ref(),
        None => "gnu++17".as_ref(),
    }
}

/// Whether the standard is C++20 or later. One among the host's flags comes last, and so holds.
fn has_cxx20(context: PlanContext) -> bool {
    let hosts = context.request.host_flags().iter();
    let named = hosts.rev().find(|flag| flag.name() == "-std");
    let standard = named.and_then(Flag::value).unwrap_or(standard(context));
    standard.to_string_lossy().contains("++2")
}

/// The flags for the headers of the C++ library that the host compiler will link. clang would
/// take the newest that is installed.
fn cxx_library(PlanContext { request, facts, .. }: PlanContext) -> Vec<OsString> {
    let is_named = request.has(Opt::Stdlib) || request.host_flags().has(FlagEffect::CxxLibrary);
    let can_choose = !is_named && facts.clang.release.has_library_option();
    let host = &facts.host;
    // clang drops the first flag's directories under -nostdlibinc.
    let flag = host
        .cross_target
        .as_ref()
        .map_or("-stdlib++-isystem", |_| "-idirafter");
    let dirs = host.cxx_library_dirs.iter();
    dirs.filter(|_| can_choose)
        .flat_map(|dir| [flag.into(), dir.into()])
        .collect()
}
