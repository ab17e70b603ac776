//! The flags for clangd.

use std::ffi::{OsStr, OsString};

use super::{Flags, Side, gcc_only};
use crate::args::{InputKind, Request};
use crate::error::Result;
use crate::frontend::clang::{ClangFacts, Images};
use crate::text::starts_with_any;

/// The flags with which an editor's clang reads a source: CUDA as the host's pass does, which sees
/// the device's code too. What a compile would refuse is no obstacle to reading.
pub fn editor_flags(
    request: &Request,
    facts: &ClangFacts,
    kind: InputKind,
) -> Result<Vec<OsString>> {
    let asked = Images::asked(
        request,
        &facts.toolkit.targets,
        facts.toolkit.default_target,
    );
    let images = asked.or_else(|_| {
        Images::asked(
            &Request::default(),
            &facts.toolkit.targets,
            facts.toolkit.default_target,
        )
    })?;
    let (clang, wanted) = (facts.clang.release, images.first_arch());
    let arch = Some(wanted).filter(|&arch| clang.has(arch));
    let arch = arch.or(clang.stand_in(wanted)).unwrap_or(wanted);
    let flags = Flags {
        request,
        facts,
        images: &images,
    };
    let mut words = match kind {
        InputKind::Cuda => [
            flags.language(Side::Host, arch),
            vec!["-D__CUDRIVE_EDITOR__".into()],
        ]
        .concat(),
        _ => [flags.plain(kind == InputKind::Cxx), flags.warnings()].concat(),
    };
    // Warnings are made errors with another compiler's warnings in mind.
    let is_strict = |word: &OsStr| starts_with_any(word, &["-Werror", "-pedantic-errors"]);
    words.retain(|word| !gcc_only::is_unknown_to_clang(word) && !is_strict(word));
    Ok(words)
}
