//! The shape of a row in the option table.

use std::fmt;

use super::{Opt, SPECS};

/// What follows an option's name, as `=VALUE` or as the next word.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    /// `true` or `false`.
    Boolean,
    Choice(&'static [&'static str]),
    /// One value; the last given holds.
    Value(&'static str),
    /// Values between commas, which add up over repeats.
    List(&'static str),
}

/// What an option means under the clang front end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnClang {
    Translated,
    /// Accepted, and without effect on what the program does.
    Harmless,
    Refused(&'static str),
}

#[derive(Debug)]
pub struct Spec {
    pub opt: Opt,
    pub group: &'static str,
    /// The name after two dashes.
    pub long: &'static str,
    /// The name after one dash; empty if there is none.
    pub short: &'static str,
    pub takes: Takes,
    pub on_clang: OnClang,
    pub help: &'static str,
}

macro_rules! options {
    ($($group:literal { $($opt:ident: $long:literal, $short:literal, $takes:expr, $on_clang:expr, $help:literal;)* })*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Opt { $($($opt,)*)* }

        /// In the order of `Opt`.
        pub static SPECS: &[Spec] = &[$($(Spec {
            opt: Opt::$opt,
            group: $group,
            long: $long,
            short: $short,
            takes: $takes,
            on_clang: $on_clang,
            help: $help,
        },)*)*];
    };
}
pub(super) use options;

impl Opt {
    pub fn spec(self) -> &'static Spec {
        &SPECS[self as usize]
    }

    /// The option with exactly this name, dashes included.
    pub(super) fn named(name: &[u8]) -> Option<Self> {
        let spec = match name {
            [b'-', b'-', long @ ..] => SPECS.iter().find(|spec| spec.long.as_bytes() == long),
            [b'-', short @ ..] if !short.is_empty() => {
                SPECS.iter().find(|spec| spec.short.as_bytes() == short)
            }
            _ => None,
        };
        spec.map(|spec| spec.opt)
    }
}

/// The name that people write: `-arch`.
impl fmt::Display for Opt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.spec() {
            Spec {
                short: "", long, ..
            } => write!(f, "--{long}"),
            Spec { short, .. } => write!(f, "-{short}"),
        }
    }
}

impl Takes {
    /// The only values allowed, if they are few.
    pub fn choices(self) -> Option<&'static [&'static str]> {
        match self {
            Self::Boolean => Some(&["true", "false"]),
            Self::Choice(choices) => Some(choices),
            Self::Nothing | Self::Value(_) | Self::List(_) => None,
        }
    }
}

impl Spec {
    /// `-I, --include-path DIR,...`
    pub fn synopsis(&self) -> String {
        let value = match self.takes {
            Takes::Nothing => String::new(),
            Takes::Value(name) => format!(" {name}"),
            Takes::List(name) => format!(" {name},..."),
            few => format!(" {}", few.choices().unwrap_or_default().join("|")),
        };
        match self.short {
            "" => format!("--{}{value}", self.long),
            short => format!("-{short}, --{}{value}", self.long),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_finds_its_own_row() {
        for spec in SPECS {
            assert_eq!(
                Opt::named(format!("--{}", spec.long).as_bytes()),
                Some(spec.opt)
            );
            assert_eq!(Opt::named(spec.opt.to_string().as_bytes()), Some(spec.opt));
            assert!(spec.help.ends_with('.'), "{}", spec.opt);
        }
    }
}
