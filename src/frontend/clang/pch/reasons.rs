//! Why the layers end where they do. These are the words of `--explain`.

use std::ffi::OsString;
use std::fmt;

use serde::{Deserialize, Serialize};

/// Why headers would not give the same result if they were precompiled.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unfit {
    Errors,
    OpenPragma,
    UnknownPragma,
    GlobalLambda,
    DeviceVariable,
    /// They use a macro whose value depends on the file that includes them.
    NamesIncluder,
    /// A condition of the source's own may ask for a header beside it, through a macro.
    ProbesBeside,
    /// What this header reads or does cannot be followed.
    Untracked(OsString),
    /// This header's name cannot be given back.
    Name(OsString),
    Messages,
    OtherCode,
    Rejected,
}

impl fmt::Display for Unfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Errors => "the headers have errors",
            Self::OpenPragma => "a header leaves a pragma open",
            Self::UnknownPragma => "a header has a pragma that cudrive does not know",
            Self::GlobalLambda => "a header has a lambda at global scope",
            Self::DeviceVariable => "a header has host code that names a device variable",
            Self::NamesIncluder => "a header uses __BASE_FILE__ or __INCLUDE_LEVEL__",
            Self::ProbesBeside => "a condition may look for a header beside the source",
            Self::Untracked(path) => {
                return write!(f, "what {} depends on cannot be tracked", path.display());
            }
            Self::Name(path) => {
                return write!(f, "clang would change the name of {}", path.display());
            }
            Self::Messages => "the headers' warnings cannot be replayed",
            Self::OtherCode => {
                "clang compiles the headers' definitions differently when they are precompiled"
            }
            Self::Rejected => "clang rejected the precompiled header",
        })
    }
}

/// Why no further include is precompiled.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Stop {
    NoMoreIncludes,
    Small,
    FirstSight,
    Edited(OsString),
    Unfit(Unfit),
    /// The flag asks for warnings that clang forgets for a precompiled header.
    Flag(&'static str),
    NoRoom,
    /// The build came to no end, or a header changed meanwhile.
    Unfinished,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoMoreIncludes => f.write_str("the leading includes end there"),
            Self::Small => f.write_str("the rest is too small to be worth it"),
            Self::FirstSight => f.write_str("the rest has not been asked for before"),
            Self::Edited(path) => write!(f, "{} is being edited", path.display()),
            Self::Unfit(unfit) => unfit.fmt(f),
            Self::Flag(flag) => write!(f, "clang would lose warnings of -W{flag}"),
            Self::NoRoom => f.write_str("the cache is read-only or too small"),
            Self::Unfinished => {
                f.write_str("a build did not finish, or a header changed during it")
            }
        }
    }
}
