//! The kinds of step: one row each, with its name in messages and its usual policy.

use std::fmt;

use serde::Serialize;

use super::policy::{Caching, InPlace, MIB, Order, Overwrite, Policy, PtxRole};
use crate::flags::Tool;

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident: $worker:literal, $policy:expr;)*) => {
        /// What a step does.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum StepKind { $($(#[$doc])* $kind,)* }

        impl StepKind {
            /// What does the work, as a message names it.
            pub fn worker(self) -> &'static str {
                match self { $(Self::$kind => $worker,)* }
            }

            pub fn policy(self) -> Policy {
                match self { $(Self::$kind => $policy,)* }
            }
        }
    };
}

/// A step of cudrive's own whose result is stored.
const STORED: Policy = Policy {
    caching: Caching::DeclaredInputs,
    ..Policy::LIGHT
};

/// A tool of NVIDIA's that reads only what the plan names. Memory is about what a Thrust unit takes.
const fn device_tool(tool: Tool, cost: u64, mebibytes: u64) -> Policy {
    Policy {
        tool: Some(tool),
        may_run_elsewhere: true,
        cost,
        memory: mebibytes * MIB,
        ..STORED
    }
}

/// gcc or clang on a source.
const fn compiler(tool: Tool, cost: u64, mebibytes: u64) -> Policy {
    Policy {
        caching: Caching::Headers,
        may_run_elsewhere: false,
        huge_pages: true,
        ..device_tool(tool, cost, mebibytes)
    }
}

/// A tool that takes libraries or archives, which no plan lists.
const fn linker(tool: Tool, cost: u64, mebibytes: u64, overwrite: Overwrite) -> Policy {
    Policy {
        caching: Caching::Never,
        huge_pages: false,
        overwrite,
        ..compiler(tool, cost, mebibytes)
    }
}

kinds! {
    /// Saves standard input, which several passes read.
    Stdin: "cudrive", Policy::LIGHT;
    /// The host compiler or clang with `-E` or `-M`.
    Preprocess: "the preprocessor", Policy { writes_source_text: true, ..compiler(Tool::Compiler, 50, 64) };
    /// Works out a module id, or stamps it into a tool's output.
    ModuleId: "cudrive", STORED;
    /// Gives the sources in a text or in PTX their names under the base directory.
    BaseDir: "cudrive", STORED;
    /// Merges the header lists of a source's passes into the user's Make rule.
    Depfile: "cudrive", STORED;
    /// cudafe++, which splits off the host code.
    Cudafe: "cudafe++", Policy { huge_pages: true, ..device_tool(Tool::Cudafe, 350, 512) };
    /// cicc, which turns preprocessed source into PTX.
    Cicc: "cicc", Policy { ptx: PtxRole::Writes, ..device_tool(Tool::Cicc, 400, 1024) };
    /// clang, as it turns a source into PTX.
    ClangDevice: "clang", Policy { ptx: PtxRole::Writes, ..compiler(Tool::CudaClang, 400, 1024) };
    /// clang, as it compiles the host side of a CUDA source.
    ClangHost: "clang", Policy { overwrite: Overwrite::Name, ..compiler(Tool::CudaClang, 400, 512) };
    /// ptxas, which turns PTX into a cubin.
    Ptxas: "ptxas", Policy { ptx: PtxRole::Assembles, failure_status: 255, ..device_tool(Tool::Ptxas, 150, 512) };
    /// Packs cubins and PTX into a fatbin.
    Fatbinary: "fatbinary", Policy { may_run_elsewhere: false, ..device_tool(Tool::Fatbinary, 5, 64) };
    /// The host compiler with `-c`.
    HostCompile: "the host compiler", Policy { assembles: true, in_place: InPlace::AsHostCompiler, overwrite: Overwrite::Name, ..compiler(Tool::Compiler, 350, 512) };
    /// Puts the fatbin and the module id into a host object, or the module id into clang's PTX.
    Rewrite: "cudrive", STORED;
    /// nvlink, which links relocatable device code.
    Nvlink: "nvlink", linker(Tool::Nvlink, 50, 256, Overwrite::AppendsToScratch);
    /// The host compiler as the linker.
    Link: "the linker", Policy { in_place: InPlace::AsLinker, ..linker(Tool::Compiler, 150, 256, Overwrite::Name) };
    /// `ar`, for `-lib`.
    Archive: "ar", Policy { in_place: InPlace::Always, ..linker(Tool::Archiver, 5, 64, Overwrite::RemovedFirst) };
    /// Moves a finished file to where the user wants it.
    Publish: "cudrive", Policy::LIGHT;
    /// The program that `-run` starts.
    Run: "the program", Policy { order: Order::Exec, cost: 5, ..Policy::LIGHT };
    /// Finds out which files a tool consists of, so that a result can be tied to them.
    Identify: "cudrive", Policy::LIGHT;
    /// A run of a tool that only shows something about it.
    Probe: "a tool", Policy::LIGHT;
    /// Finds or builds the precompiled headers for one pass of clang, or for a host compile.
    Precompile: "cudrive", Policy::LIGHT;
    /// clang, as it shows whether, and with which macros, headers can be precompiled.
    PchTrial: "clang", Policy { caching: Caching::Never, ..compiler(Tool::CudaClang, 50, 512) };
    /// clang or gcc, as it writes one precompiled header.
    PchBuild: "the compiler", Policy { caching: Caching::Never, ..compiler(Tool::CudaClang, 400, 1024) };
    /// A tool that cudrive has no table for. It runs alone, uncached, in its place in the order.
    Unknown: "a tool", Policy { caching: Caching::UnknownTool, order: Order::Barrier, in_place: InPlace::Always, cost: 150, memory: 256 * MIB, ..Policy::LIGHT };
}

impl fmt::Display for StepKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
