//! Steps that cudrive does itself. Each reads its step's inputs and writes its step's one output.

use std::ffi::OsString;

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
    /// Puts the scratch input in place, whole or not at all.
    Publish,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DepfileSpec {
    /// The rule's left side, already escaped for Make.
    pub target: OsString,
    /// `-M` and `-MD` list system headers; `-MM` and `-MMD` do not.
    pub system_headers: bool,
    /// `-MP`: an empty rule for each header.
    pub phony_targets: bool,
}
