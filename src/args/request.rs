//! One call of the compiler, with option files and variables expanded.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{Opt, words};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Item {
    Option {
        opt: Opt,
        /// Empty for a switch. A list is not yet cut at its commas.
        value: OsString,
        /// The one or two words that gave it.
        spelling: Vec<OsString>,
    },
    /// A word with a dash that the table lacks.
    Unknown(OsString),
    Input(PathBuf),
}

impl Item {
    pub fn words(&self) -> Vec<OsString> {
        match self {
            Self::Option { spelling, .. } => spelling.clone(),
            Self::Unknown(word) => vec![word.clone()],
            Self::Input(path) => vec![path.into()],
        }
    }

    /// The items of its value if it is the list option `wanted`, and else none.
    pub fn list(&self, wanted: Opt) -> Vec<OsString> {
        match self {
            Self::Option { opt, value, .. } if *opt == wanted => words::of_list(value.as_bytes()),
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputKind {
    /// `.cu`, `.cup`.
    Cuda,
    /// `.c`, `.i`.
    C,
    /// `.cc`, `.cpp`, `.cxx`, `.ii`.
    Cxx,
    Assembly,
    /// Objects and libraries.
    Linkable,
    Ptx,
    /// `.cubin`, `.fatbin`, `.ltoir`.
    DeviceImage,
    /// nvcc refuses these.
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Input<'a> {
    /// `-` is standard input.
    pub path: &'a Path,
    pub kind: InputKind,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Request {
    items: Vec<Item>,
}

impl Request {
    pub fn new(items: Vec<Item>) -> Self {
        Self { items }
    }

    /// Everything, in command-line order.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// The command line as nvcc should get it.
    pub fn words(&self) -> Vec<OsString> {
        self.items.iter().flat_map(Item::words).collect()
    }

    /// The value of each mention of an option, uncut.
    pub fn values(&self, wanted: Opt) -> impl DoubleEndedIterator<Item = &OsStr> {
        self.items.iter().filter_map(move |item| match item {
            Item::Option { opt, value, .. } if *opt == wanted => Some(value.as_os_str()),
            _ => None,
        })
    }

    pub fn has(&self, opt: Opt) -> bool {
        self.value(opt).is_some()
    }

    /// The value that holds: the last one.
    pub fn value(&self, opt: Opt) -> Option<&OsStr> {
        self.values(opt).next_back()
    }

    pub fn path(&self, opt: Opt) -> Option<&Path> {
        self.value(opt).map(Path::new)
    }

    pub fn boolean(&self, opt: Opt) -> Option<bool> {
        self.value(opt).map(|value| value == "true")
    }

    /// The items of a list option, over all its mentions. Double quotes in them stay: nvcc
    /// leaves them to the shell, except in a macro, of which they are a part.
    pub fn list(&self, opt: Opt) -> Vec<OsString> {
        self.items.iter().flat_map(|item| item.list(opt)).collect()
    }

    pub fn unknown(&self) -> impl Iterator<Item = &OsStr> {
        self.items.iter().filter_map(|item| match item {
            Item::Unknown(word) => Some(word.as_os_str()),
            _ => None,
        })
    }

    /// `-x` covers every input, earlier ones and objects too.
    pub fn inputs(&self) -> impl Iterator<Item = Input<'_>> {
        let language = self.value(Opt::Language);
        self.items.iter().filter_map(move |item| match item {
            Item::Input(path) => Some(Input {
                path,
                kind: InputKind::of(path, language),
            }),
            _ => None,
        })
    }

    /// Whether device code is relocatable.
    pub fn is_rdc(&self) -> bool {
        self.has(Opt::DeviceC) || self.boolean(Opt::Rdc) == Some(true)
    }

    /// With `--keep`, where intermediate files go.
    pub fn keep_dir(&self) -> Option<&Path> {
        (self.has(Opt::Keep) || self.has(Opt::SaveTemps))
            .then(|| self.path(Opt::KeepDir).unwrap_or(Path::new("")))
    }

    /// The most steps that may run at once, if `-t` caps it.
    pub fn thread_cap(&self) -> Option<usize> {
        self.value(Opt::Threads)?
            .to_str()?
            .parse()
            .ok()
            .filter(|&threads| threads > 1)
    }
}

impl Input<'_> {
    /// Whether it has its language's suffix for text that is not preprocessed again.
    pub fn is_preprocessed(self) -> bool {
        let suffix = self.path.extension().unwrap_or_default();
        matches!(
            (self.kind, suffix.as_bytes()),
            (InputKind::Assembly, b"s") | (InputKind::C, b"i") | (InputKind::Cxx, b"ii")
        )
    }
}

impl InputKind {
    pub fn is_source(self) -> bool {
        matches!(self, Self::Cuda | Self::C | Self::Cxx | Self::Assembly)
    }

    fn of(path: &Path, language: Option<&OsStr>) -> Self {
        match language.or(path.extension()).unwrap_or_default().as_bytes() {
            b"cu" | b"cup" => Self::Cuda,
            b"c" | b"i" => Self::C,
            b"c++" if language.is_some() => Self::Cxx,
            b"cc" | b"cpp" | b"cxx" | b"ii" => Self::Cxx,
            b"s" | b"S" => Self::Assembly,
            b"o" | b"obj" | b"a" | b"lib" | b"so" | b"res" => Self::Linkable,
            b"ptx" => Self::Ptx,
            b"cubin" | b"fatbin" | b"ltoir" => Self::DeviceImage,
            _ => Self::Unknown,
        }
    }
}
