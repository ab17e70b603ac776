//! The flags for clangd.

use std::ffi::OsString;

use super::cuda_source::cuda_source;
use super::host::host_source;
use super::side::Side;
use super::warnings::warnings;
use crate::args::{InputKind, Request};
use crate::error::Result;
use crate::flags::{FlagEffect, FlagList, Tool};
use crate::frontend::clang::context::PlanContext;
use crate::frontend::clang::facts::ClangFacts;
use crate::frontend::clang::targets::PlannedImages;

/// The flags with which an editor's clang reads a source. It reads CUDA as the host pass does, which
/// sees the device's code too. A request that a compile would refuse still gets flags.
pub fn editor_flags(
    request: &Request,
    facts: &ClangFacts,
    kind: InputKind,
) -> Result<Vec<OsString>> {
    let toolkit = &facts.toolkit;
    let images_of = |request| PlannedImages::of(request, &toolkit.targets, toolkit.default_target);
    let default = Request::default();
    let images = images_of(request).or_else(|_| images_of(&default))?;
    let (clang, wanted) = (facts.clang.release, images.first_arch());
    let arch = Some(wanted).filter(|&arch| clang.has(arch));
    let arch = arch.or(clang.stand_in(wanted)).unwrap_or(wanted);
    let context = PlanContext {
        request,
        facts,
        images: &images,
    };
    let words = match kind {
        InputKind::Cuda => [
            cuda_source(context, Side::Host, arch),
            vec!["-D__CUDRIVE_EDITOR__".into()],
        ]
        .concat(),
        _ => [host_source(context, kind), warnings(request)].concat(),
    };
    let flags = FlagList::parse(Tool::CudaClang, words);
    Ok(flags.words_where(|flag| {
        use FlagEffect::{GccOnly, GccTuning, PartOfCxx20};
        let is_gccs = [GccTuning, GccOnly, PartOfCxx20]
            .into_iter()
            .any(|it| flag.has(it));
        // Warnings are made errors with another compiler's warnings in mind.
        !is_gccs && !flag.has(FlagEffect::WarningsAsErrors)
    }))
}
