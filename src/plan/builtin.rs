//! Steps that cudrive does itself. Each reads its step's inputs and writes its step's outputs.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::binary::FatbinSpec;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Builtin {
    /// Copies standard input.
    Stdin,
    /// Writes what stands for the module id of a source named `stem` while the heavy tools run.
    Placeholder { stem: String },
    /// Hashes `seed` and the inputs, and notes whether they show a public symbol.
    Fingerprint {
        seed: blake3::Hash,
        witnesses: Vec<Witness>,
    },
    /// Makes the module id of a fingerprint, and of `place` if there is no public symbol.
    ModuleId { stem: String, place: blake3::Hash },
    /// Copies the inputs after the first to the outputs, with the first, an id, for the placeholder.
    Stamp { is_kept: bool },
    /// From the id, cudafe++'s own and its host code, writes the host code and the id that is in it.
    /// With `may_defer` that can be the placeholder, which `FillFatbin` replaces.
    HostText { may_defer: bool },
    /// Merges into one Make rule the files that the inputs name: preprocessed text, or Make rules
    /// if they end in `.d`. With no output, the rule is printed.
    Depfile(DepfileSpec),
    /// Replaces the empty fatbin in the first input, a host object, with the second. A third input
    /// is the module id to stamp.
    FillFatbin,
    /// Copies clang's relocatable PTX, the first input, without its list of what the host side
    /// uses, and with the module id, the second.
    FinishPtx,
    /// Packs the inputs, one for each image, into a fatbin.
    Fatbin(FatbinSpec),
    /// Gives a host object from clang, the first input, its module id and its fatbin, the other two.
    FinishModule,
    /// Puts the scratch input in place, whole or not at all.
    Publish(Overwrite),
}

/// A file that shows what a unit holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Witness {
    /// Source text, preprocessed or not.
    Text,
    /// The id that cudafe++ made.
    GeneratedId,
    /// The host code that cicc writes to register and launch the kernels.
    Stub,
    Ptx,
    /// From clang.
    HostObject,
}

/// What the tool that makes a file does to an old one. It shows where that is a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overwrite {
    /// The name gets a new file, as from an assembler or a linker.
    Name,
    /// The file gets new content, which all its names show, as from a tool that just opens it.
    Content,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DepfileSpec {
    /// The rule's left side, already escaped for Make.
    pub target: OsString,
    /// `-M` and `-MD` list system headers; `-MM` and `-MMD` do not.
    pub system_headers: bool,
    /// Where system headers lie, for inputs that are Make rules, which do not mark them.
    pub system_dirs: Vec<PathBuf>,
    /// `-MP`: an empty rule for each header.
    pub phony_targets: bool,
}
