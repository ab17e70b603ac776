//! What a row of the table can say about a flag.

/// One thing that a flag does. A flag that has none only changes the code that the tool writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FlagEffect {
    // Files
    /// It may touch a file that no cache key holds, or print timings. Every unknown flag has this.
    Untracked,
    /// It reads the file that its value names, and no other.
    ReadsFile,
    /// It writes a file that is named after the output, or it records the output's name.
    WritesBesideOutput,
    /// It may read a file that is named after the output.
    ReadsBesideOutput,
    /// It brings in further flags from a file, which a planner cannot see.
    HidesFlags,
    /// It is one of `-M`, `-MD`, `-MF` and `-MT`, with which cudrive itself asks for the headers.
    ListsHeaders,
    /// It includes a header before the source's first line.
    ForcesInclude,
    /// Its value is a directory that is searched for headers.
    SearchesHeaders,
    /// Its value is a directory that is searched for the compiler's own programs.
    SearchesPrograms,
    /// Its value names a directory that a compile does not read: one of libraries, or one to rename.
    NamesUnreadDirectory,
    /// It changes neither the programs that a compiler runs nor where it looks for headers.
    KeepsSearchPaths,

    // Which phase a compiler runs
    /// The compiler only preprocesses.
    StopsAfterPreprocessing,
    /// The compiler writes an object, and does not link.
    StopsBeforeLinking,
    /// It opens a group of libraries, as every link line of nvcc's does.
    OpensLibraryGroup,

    // What the output holds
    /// It sets the level or the form of debug information.
    Debug,
    /// It puts the working directory, or a source's date, into the output.
    RecordsDirectory,
    /// It copies lines of the sources into the PTX, so the tool reads those files again.
    QuotesSources,
    /// It changes how a message shows a file's name, or makes its layout follow the name's length.
    ShapesMessages,
    /// It makes a compiler print its own command.
    EchoesCommand,
    /// It records the sources' paths, or matches them against patterns, where no prefix map reaches.
    RecordsSourcePath,
    /// It records the command line. clang includes the scratch names, and gcc leaves paths out.
    RecordsCommandLine,
    /// The object may hold names compressed or hashed, so that they cannot be replaced afterwards.
    HidesNames,
    /// The compiler may write something other than an object with machine code.
    NoOrdinaryObject,
    /// It asks for link-time optimisation, under which gcc names sections after a random number.
    Lto,
    /// It fixes the tool's random numbers.
    RandomSeed,
    /// It turns a sanitizer on, or tunes one.
    Sanitizes,
    /// It describes the processor, and the value `native` stands for this machine's.
    Processor,

    // Who gets it
    /// It hands the linker flags of the user's. Linkers take any abbreviation of theirs, and many
    /// record the output's name.
    ForLinker,
    /// clang's device passes do not get it, as nvcc gives it only to the preprocessor there. Every
    /// other flag reaches both sides, since one such as `-fshort-enums` changes shared layouts.
    HostOnly,
    /// It says itself which pass or tool gets the flag that it carries, so no pass leaves it out.
    NamesItsPass,
    /// clang rejects it and can go without: it tunes gcc's passes, or turns off what clang never does.
    GccTuning,
    /// clang rejects it, and it changes the language, the ABI or the files written. So a compile
    /// passes it on and fails; only the flags for clangd leave it out.
    GccOnly,
    /// It has gcc turn on a feature of C++20. clang may reject it, and needs it no more from C++20 on.
    PartOfCxx20,
    /// It rules out a precompiled header: it brings headers of its own, or their text shows in the result.
    NoPrecompiledHeader,

    // The language
    /// It defines or undefines the macro that is its value.
    Macro,
    /// It chooses the C++ library.
    CxxLibrary,
    /// It turns warnings into errors.
    WarningsAsErrors,
    /// Its value is clang's id of the translation unit.
    UnitId,

    // NVIDIA's tools
    /// The tool starts as many threads as this machine or its jobserver allows.
    UsesThreads,
    /// Its value is the GPU target.
    GpuTarget,
    /// cicc writes binary code, for the link-time optimiser or for OptiX.
    WritesIr,
    /// The tool writes the module id's file, which it would otherwise read.
    GeneratesModuleId,
    /// It puts an image into the fatbin.
    AddsImage,
    /// fatbinary writes the fatbin as C text.
    EmbedsFatbin,
    /// Its value is the directory in which nvlink finds libnvvm.
    NvvmDirectory,
}

/// What a flag's value is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueKind {
    /// The table does not say. If the value is a file's path, the tool may read that file.
    Unspecified,
    /// Text that names no file.
    Text,
    /// A path that is none of the step's own files: a directory, a header or a list of headers.
    Path,
    /// A directory, an `=`, and the name that the output is to have for it.
    PrefixMap,
    /// A file that the step reads.
    Input,
    /// A file that the step writes.
    Output,
    /// The bare name of a generated file, which the step's output has an `#include` of.
    Included,
    /// A file's name, which the tool only records.
    Mention,
    /// The source's absolute path, which the tool only records.
    Location,
    /// The module id's file. See [`FlagEffect::GeneratesModuleId`].
    ModuleId,
    /// Files that hold further flags.
    OptionFiles,
    /// Further flags, for the preprocessor, the assembler or the compiler proper.
    Flags,
    /// Further flags, for the linker.
    LinkerFlags,
}

/// A set of [`FlagEffect`]s.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct EffectSet(u64);

impl EffectSet {
    /// The effects that call for care. They hold however the flag reaches the compiler: within a
    /// list such as `-Wp,`, or in one of gcc's long spellings.
    pub const HAZARDS: Self = {
        use FlagEffect::*;
        Self::of(&[
            Untracked,
            WritesBesideOutput,
            ReadsBesideOutput,
            HidesFlags,
            SearchesPrograms,
            Debug,
            RecordsDirectory,
            RecordsSourcePath,
            RecordsCommandLine,
            HidesNames,
            NoOrdinaryObject,
            Lto,
            RandomSeed,
            Sanitizes,
            Processor,
            NoPrecompiledHeader,
        ])
    };

    /// The effects for which a flag is left out of a command. The `-Xclang` that carries it goes too.
    pub const REASONS_TO_DROP: Self = {
        use FlagEffect::*;
        Self::of(&[HostOnly, GccTuning, GccOnly, WarningsAsErrors, UnitId])
    };

    pub const fn of(effects: &[FlagEffect]) -> Self {
        match effects {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << *first as u64 | Self::of(rest).0),
        }
    }

    pub fn has(self, effect: FlagEffect) -> bool {
        self.0 & 1 << effect as u64 != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
