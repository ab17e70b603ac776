//! The environment variables that the tools read.
//!
//! A key holds only these, so a new terminal or CI job, which changes others, still finds its results.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::tool::Tool;

/// Who reads a variable, and what for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VariableUse {
    /// The loader, the C library or one of NVIDIA's tools reads it.
    AnyTool,
    /// It chooses the language and the character set of messages.
    Locale,
    /// It changes which programs gcc or clang runs, or where it looks for headers.
    CompilerSearch,
    /// It changes the messages or the checks of gcc or clang.
    CompilerMessages,
    /// It makes gcc or clang write a file of its own accord.
    CompilerWritesFile,
    /// nvcc itself reads it, or hands it to the host compiler that it probes.
    Nvcc,
}

/// The names of each use. A `*` stands for any beginning or any end.
#[rustfmt::skip]
const VARIABLES: &[(VariableUse, &[&str])] = &[
    (VariableUse::AnyTool, &[
        "BINUTILS_ROOT*", "EDG_*", "FINALIZER_*", "GCC_ROOT*", "LD_LIBRARY_PATH*", "LD_PRELOAD*",
        "LIBNVVM*", "LLVM_OVERRIDE_PRODUCER", "NVVM*", "NV_NVVM*", "USR_INCLUDE*",
    ]),
    (VariableUse::Locale, &["LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_MESSAGES"]),
    (VariableUse::CompilerSearch, &[
        "CCC_OVERRIDE_OPTIONS", "CLANG_NO_DEFAULT_CONFIG", "COMPILER_PATH", "CPATH",
        "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH", "GCC_EXEC_PREFIX",
    ]),
    (VariableUse::CompilerMessages, &[
        "GCC_COLORS", "GCC_COMPARE_DEBUG", "GCC_EXTRA_DIAGNOSTIC_OUTPUT", "GCC_URLS", "TERM_URLS",
    ]),
    (VariableUse::CompilerWritesFile, &[
        "DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES", "CC_LOG_DIAGNOSTICS", "CC_PRINT_HEADERS",
        "CC_PRINT_HEADERS_FORMAT", "CC_PRINT_INTERNAL_STAT", "CC_PRINT_OPTIONS",
        "CC_PRINT_PROC_STAT", "EXPERIMENTAL_SARIF_SOCKET",
    ]),
    (VariableUse::Nvcc, &[
        "NV*", "_NV*", "__NV*", "_TARGET_*", "_CUDA*", "CUDA*", "CICC*", "GCC_*", "CCC_*", "PATH*",
        "LD_*", "LC_*", "*_FLAGS", "*INCLUDES", "*LIBRARIES", "*INCLUDE_PATH",
    ]),
];

impl VariableUse {
    /// The names with this use. Those of the compilers and the locale are whole names, with no `*`.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let rows = VARIABLES.iter().filter(move |(listed, _)| *listed == self);
        rows.flat_map(|(_, names)| names.iter().copied())
    }

    pub fn covers(self, name: &OsStr) -> bool {
        self.names().any(|pattern| match pattern.as_bytes() {
            [start @ .., b'*'] => name.as_bytes().starts_with(start),
            [b'*', end @ ..] => name.as_bytes().ends_with(end),
            whole => name.as_bytes() == whole,
        })
    }
}

/// Whether the variable can change what the tool writes or prints.
pub fn tool_reads_variable(tool: Tool, name: &OsStr) -> bool {
    use VariableUse::{AnyTool, CompilerMessages, CompilerSearch, Locale};
    AnyTool.covers(name)
        || Locale.covers(name)
        || (tool.is_compiler() && (CompilerSearch.covers(name) || CompilerMessages.covers(name)))
}

/// Whether the variable can change nvcc's dry run. Its profile may name further ones.
pub fn nvcc_reads_variable(name: &OsStr) -> bool {
    VariableUse::Nvcc.covers(name)
        || VariableUse::CompilerSearch.covers(name)
        || VariableUse::AnyTool.covers(name)
        || VariableUse::Locale.covers(name)
}

#[test]
fn each_reader_has_its_own_variables() {
    let reads = |tool, name: &str| tool_reads_variable(tool, name.as_ref());
    assert!(reads(Tool::Compiler, "CPATH") && !reads(Tool::Ptxas, "CPATH"));
    assert!(reads(Tool::Ptxas, "LANGUAGE") && !reads(Tool::Compiler, "PTXAS_FLAGS"));
    assert!(nvcc_reads_variable("PTXAS_FLAGS".as_ref()) && nvcc_reads_variable("CPATH".as_ref()));
    assert!(!nvcc_reads_variable("TERM".as_ref()));
}
