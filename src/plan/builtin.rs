//! Steps that cudrive does itself. Each reads its step's inputs and writes its step's one output.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::binary::FatbinSpec;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Builtin {
    /// Copies standard input.
    Stdin,
    /// Writes the module id: `stem`, then a hash of `seed` and of the inputs without line markers.
    ModuleId { stem: String, seed: Vec<u8> },
    /// Merges into one Make rule the files that the inputs name: preprocessed text, or Make rules
    /// if they end in `.d`. With no output, the rule is printed.
    Depfile(DepfileSpec),
    /// Replaces the empty fatbin in the first input, a host object, with the second.
    FillFatbin,
    /// Copies clang's relocatable PTX without its list of what the host side uses.
    DropHostReferences,
    /// Packs the inputs, one for each image, into a fatbin.
    Fatbin(FatbinSpec),
    /// Gives a host object from clang, the first input, its module id and its fatbin, the other two.
    FinishModule,
    /// Puts the scratch input in place, whole or not at all.
    Publish(Overwrite),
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
