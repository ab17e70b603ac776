//! Limits of the system that stop a tool from starting, and how each is raised.

use std::io;

/// A resource that the system rations, and that a process can run out of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    OpenFiles,
    Processes,
    Memory,
}

impl Limit {
    /// The limit that a failure to start a tool, or to open a file, ran into.
    pub fn behind(error: &io::Error) -> Option<Self> {
        // Libraries wrap the system's error, and keep only its text.
        Self::named_in(&error.to_string())
    }

    /// The limit that a message tells of, in the words of the C library, the loader or a shell.
    pub fn named_in(text: &str) -> Option<Self> {
        const WORDS: [(&str, Limit); 5] = [
            ("Too many open files", Limit::OpenFiles),
            ("cannot open shared object file: Error 24", Limit::OpenFiles),
            ("Resource temporarily unavailable", Limit::Processes),
            ("Cannot fork", Limit::Processes),
            ("Cannot allocate memory", Limit::Memory),
        ];
        let found = WORDS.iter().find(|(words, _)| text.contains(words));
        found.map(|&(_, limit)| limit)
    }

    pub fn what(self) -> &'static str {
        match self {
            Self::OpenFiles => "open files",
            Self::Processes => "processes",
            Self::Memory => "memory",
        }
    }

    pub fn fix(self) -> &'static str {
        match self {
            Self::OpenFiles => "raise the limit on open files, as with `ulimit -n 4096`",
            Self::Processes => {
                "raise the limit on processes (`ulimit -u`, or a container's pids.max), or run fewer jobs at once"
            }
            Self::Memory => "raise the limit on memory (`ulimit -v`), or run fewer jobs at once",
        }
    }
}
