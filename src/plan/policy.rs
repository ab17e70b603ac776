//! How a step may be run, stored and ordered. The runners and the cache go by this, and never by
//! the step's kind.

use serde::Serialize;

use crate::flags::Tool;

/// The rules for running one step. Its kind gives the usual ones, which a planner may change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Policy {
    /// Whose flags the command has, if the table of flags knows the tool.
    pub tool: Option<Tool>,
    pub caching: Caching,
    /// Whether the tool needs nothing of this machine but its own files and the step's inputs.
    pub may_run_elsewhere: bool,
    /// The usual time, in no unit. Only the proportions matter: the longest path runs first.
    pub cost: u64,
    /// The bytes of memory to expect until the step has been seen to run.
    pub memory: u64,
    /// Whether the tool gets its heap in huge pages, which saves a parser most of its page faults.
    /// NVIDIA's tools that make device code keep the heap that they have under nvcc.
    pub huge_pages: bool,
    /// The tool's exit status where it cannot write its output.
    pub failure_status: u8,
    pub order: Order,
    pub overwrite: Overwrite,
    pub in_place: InPlace,
    /// Whether the output is source text, which spells out the paths of the inputs.
    pub writes_source_text: bool,
    /// Whether the tool runs the `as` on its `PATH`.
    pub assembles: bool,
    pub ptx: PtxRole,
    pub paths: PathUse,
}

/// Whether a step's result may be stored, and how much of what it reads is known beforehand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Caching {
    /// The step is never worth storing, or has effects beyond its outputs.
    Never,
    /// What the tool reads and writes is not known.
    UnknownTool,
    /// It reads only its inputs, and the files that its flags name.
    DeclaredInputs,
    /// It also reads headers, which it finds as it goes.
    Headers,
}

/// What a step waits for, beyond the steps that write its inputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    Free,
    /// It runs after all steps before it, and before all after it. It may touch any scratch file.
    Barrier,
    /// It takes the place of cudrive's process, once the scratch directory is gone.
    Exec,
}

/// What a tool does to an output that is there already. The difference matters when the old output
/// is a link, or has other names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Overwrite {
    /// The name gets a new file, as from an assembler or a linker.
    Name,
    /// The file gets new content, which all its names show, as from a tool that just opens it.
    Content,
    /// Like `Content`, but the tool adds to its scratch outputs, so those that `--keep` left must go.
    AppendsToScratch,
    /// The tool would keep the old file's members, so that file is removed first.
    RemovedFirst,
}

/// When a tool must write the user's file itself, under its real name. Otherwise it writes a
/// scratch file, which is then published.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum InPlace {
    /// When one of its flags depends on the output's name, as `--coverage` does.
    ForFlags,
    /// For such flags, and when the host compiler is a wrapper, which may add any flag.
    AsHostCompiler,
    /// As for the host compiler, and when the user has flags for the linker. Linkers take any
    /// abbreviation of theirs, and many record the output's name.
    AsLinker,
    /// Always. A thin archive, for one, names its members from where it lies.
    Always,
}

/// Whether a step writes or reads PTX. With line information, PTX names its sources, and the tool
/// may look at those files, so the cache must watch them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum PtxRole {
    None,
    /// It writes PTX, and may note each source's date in it.
    Writes,
    /// It reads PTX, and always notes each source's date.
    Assembles,
}

/// What a step does with the directories in its arguments, and in the line markers of its inputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum PathUse {
    /// It may write any of them into its output.
    Records,
    /// It repeats them only in line markers and messages, unless a flag or the code asks for more.
    /// A compiler of this kind does the same with line numbers, and ignores the lines that it skips.
    Reports,
    /// The same, but it may garble a name that needs an escape in a line marker.
    ReportsPlainNames,
}

pub const MIB: u64 = 1 << 20;

impl Policy {
    /// The memory of a step that always stays small. Its real peak is not worth a record.
    pub const SMALL: u64 = 64 * MIB;

    /// A small and quick step that is never stored.
    pub const LIGHT: Self = Self {
        tool: None,
        caching: Caching::Never,
        may_run_elsewhere: false,
        cost: 1,
        memory: Self::SMALL,
        huge_pages: false,
        failure_status: 1,
        order: Order::Free,
        overwrite: Overwrite::Content,
        in_place: InPlace::ForFlags,
        writes_source_text: false,
        assembles: false,
        ptx: PtxRole::None,
        paths: PathUse::Records,
    };
}
