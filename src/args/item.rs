//! The items of a command line: options with their values, unknown words, and inputs.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::table::Opt;
use super::words;
use crate::text::shell;

/// One option with its value, one unknown word, or one input.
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
    /// An option that the user did not write, as two words.
    pub(super) fn option(opt: Opt, value: impl ToString) -> Self {
        let value = OsString::from(value.to_string());
        Self::Option {
            opt,
            spelling: vec![opt.to_string().into(), value.clone()],
            value,
        }
    }

    /// The words that gave it.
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

/// The items of one call, in command-line order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct ItemList(pub Vec<Item>);

impl ItemList {
    pub fn values(&self, wanted: Opt) -> impl DoubleEndedIterator<Item = &OsStr> {
        self.0.iter().filter_map(move |item| match item {
            Item::Option { opt, value, .. } if *opt == wanted => Some(value.as_os_str()),
            _ => None,
        })
    }

    pub fn value(&self, opt: Opt) -> Option<&OsStr> {
        self.values(opt).next_back()
    }

    pub fn has(&self, opt: Opt) -> bool {
        self.value(opt).is_some()
    }

    pub fn list(&self, opt: Opt) -> Vec<OsString> {
        self.0.iter().flat_map(|item| item.list(opt)).collect()
    }

    pub fn shell_words(&self, opt: Opt) -> Vec<OsString> {
        let line = self.list(opt).join(OsStr::new(" "));
        shell::split(line.as_bytes(), &[]).words
    }

    pub fn unknown(&self) -> impl Iterator<Item = &OsStr> {
        self.0.iter().filter_map(|item| match item {
            Item::Unknown(word) => Some(word.as_os_str()),
            _ => None,
        })
    }

    /// The words for a host tool: those of `list`, then the unknown options if `forward` or
    /// `-forward-unknown-opts` sends them on.
    pub fn words_for(&self, list: Opt, forward: Opt) -> Vec<OsString> {
        let mut words = self.shell_words(list);
        if self.has(forward) || self.has(Opt::ForwardUnknown) {
            words.extend(self.unknown().map(OsStr::to_owned));
        }
        words
    }
}
