//! Why a result is not reused or not stored. These are the words of `--explain` and the rows of `cache stats`.

use std::ffi::OsStr;
use std::path::PathBuf;

/// Why a step that could have been found was not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Miss {
    New,
    /// Another checkout has the result. With this base directory it would have served.
    Elsewhere(PathBuf),
    ToolChanged(PathBuf),
    FileChanged(PathBuf),
    /// The directory gained or lost a file that an include could resolve to.
    SearchChanged(PathBuf),
    Evicted,
    Damaged,
}

/// Why a step's result is not stored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Uncacheable {
    /// The step's policy rules it out, as for a link or for `publish`.
    NeverStored,
    /// A helper, or a step that one expands into. What those find out has records of its own.
    Helper,
    Shell,
    UnknownTool,
    Wrapper(PathBuf),
    /// The tool writes outside the scratch directory, or to the terminal.
    DirectOutput,
    /// A flag or variable that makes the tool read or write what the plan does not show.
    Flag(String),
    /// Not a plain file that can be read twice.
    SpecialInput(PathBuf),
    Clock(PathBuf),
    Embeds(PathBuf),
    Unresolved(PathBuf),
    TooNew(PathBuf),
    Failed,
    Unwritable,
}

/// A reason's stable name in the statistics, and what it means.
pub type Reason = (&'static str, &'static str);

macro_rules! reasons {
    ($list:ident, $type:ident: $($pattern:pat => $name:literal, $meaning:literal;)*) => {
        pub const $list: &[Reason] = &[$(($name, $meaning)),*];

        impl $type {
            pub fn reason(&self) -> Reason {
                match self {
                    $($pattern => ($name, $meaning)),*
                }
            }
        }
    };
}

reasons! { MISSES, Miss:
    Self::New => "new", "no result for this input and these flags";
    Self::Elsewhere(_) => "other-directory", "the result is there for another directory; --base-dir would have given a hit";
    Self::ToolChanged(_) => "tool-changed", "a tool, or something that it loads, changed";
    Self::FileChanged(_) => "file-changed", "a header or another file that the step reads changed";
    Self::SearchChanged(_) => "search-changed", "a header appeared in, or left, a directory that is searched";
    Self::Evicted => "evicted", "the result was evicted";
    Self::Damaged => "damaged", "the stored result is damaged";
}

reasons! { REFUSALS, Uncacheable:
    Self::NeverStored => "final", "a step of this kind is never stored";
    Self::Helper => "helper", "the step only serves another";
    Self::Shell => "shell", "a flag needs the shell";
    Self::UnknownTool => "unknown-tool", "what the tool reads is not known";
    Self::Wrapper(_) => "wrapper", "the tool is a script or a launcher";
    Self::DirectOutput => "direct-output", "the tool writes its output in place";
    Self::Flag(_) => "flag", "a flag or variable has effects outside the plan";
    Self::SpecialInput(_) => "special-input", "an input is not a plain, readable file";
    Self::Clock(_) => "clock", "the text uses __TIME__, __DATE__ or __TIMESTAMP__";
    Self::Embeds(_) => "embeds", "the text uses #embed or .incbin";
    Self::Unresolved(_) => "unresolved-include", "where a header is looked for cannot be worked out";
    Self::TooNew(_) => "too-new", "an input changed during the step, or is dated in the future";
    Self::Failed => "failed", "the step failed";
    Self::Unwritable => "unwritable", "the cache cannot be written to";
}

impl Miss {
    /// The file that caused it, if one did.
    pub fn culprit(&self) -> Option<&OsStr> {
        match self {
            Self::ToolChanged(path) | Self::FileChanged(path) | Self::SearchChanged(path) => {
                Some(path.as_ref())
            }
            Self::New | Self::Elsewhere(_) | Self::Evicted | Self::Damaged => None,
        }
    }
}

impl Uncacheable {
    /// The file or the flag that caused it, if one did.
    pub fn culprit(&self) -> Option<&OsStr> {
        match self {
            Self::Wrapper(path)
            | Self::SpecialInput(path)
            | Self::Clock(path)
            | Self::Embeds(path)
            | Self::Unresolved(path)
            | Self::TooNew(path) => Some(path.as_ref()),
            Self::Flag(flag) => Some(flag.as_ref()),
            _ => None,
        }
    }
}
