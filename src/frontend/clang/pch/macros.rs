//! Which `-D` and `-U` flags a precompiled header can do without.
//!
//! clang accepts a header that was built without a macro which would have changed it. So a flag is
//! left out only if clang has preprocessed the headers with its name poisoned, which makes any use
//! of the name an error, also one that `##` puts together.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use serde::{Deserialize, Serialize};

use crate::inputs::scan::{split_word, words};

/// The names of some macros.
pub type IdentifierSet = BTreeSet<Vec<u8>>;

/// A `-D` or `-U` flag, as one word.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Macro(pub OsString);

impl Macro {
    fn name_and_value(&self) -> (&[u8], &[u8]) {
        split_word(self.0.as_bytes().get(2..).unwrap_or_default())
    }

    pub fn name(&self) -> &[u8] {
        self.name_and_value().0
    }

    /// What follows `-D`.
    pub fn definition(&self) -> Option<&OsStr> {
        self.0.as_bytes().strip_prefix(b"-D").map(OsStr::from_bytes)
    }

    /// Whether poisoning can show anything. Reserved names occur in clang's predefined macros,
    /// which are read before the poison.
    fn can_be_poisoned(&self) -> bool {
        let (name, value) = self.name_and_value();
        name.first().is_some_and(u8::is_ascii_alphabetic) && matches!(value, [] | [b'=' | b'(', ..])
    }
}

/// The flags of a compile, parted into those that its precompiled headers need and the rest.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MacroUse {
    pub used: Vec<Macro>,
    pub unused: IdentifierSet,
}

impl MacroUse {
    /// The names of `flags`.
    pub fn names<'a>(flags: impl IntoIterator<Item = &'a Macro>) -> IdentifierSet {
        flags.into_iter().map(|flag| flag.name().to_vec()).collect()
    }

    /// Takes every flag for unused but those in `known`, and those that their values name.
    pub fn guess(all: &[Macro], known: &IdentifierSet) -> Self {
        let mut names = known.clone();
        loop {
            let is_used = |flag: &&Macro| !flag.can_be_poisoned() || names.contains(flag.name());
            let (used, unused): (Vec<_>, Vec<_>) = all.iter().partition(is_used);
            let count = names.len();
            let values = used.iter().flat_map(|flag| words(flag.name_and_value().1));
            names.extend(values.map(<[u8]>::to_vec));
            if names.len() == count {
                return Self {
                    used: used.into_iter().cloned().collect(),
                    unused: unused.iter().map(|flag| flag.name().to_vec()).collect(),
                };
            }
        }
    }

    /// Whether a header that uses macros like this serves a compile with `all` these flags.
    pub fn are_met_by(&self, all: &[Macro]) -> bool {
        let needed = all.iter().filter(|flag| !self.unused.contains(flag.name()));
        needed.eq(&self.used)
    }

    /// Whether it would, if the names that it has not met proved to be unused.
    pub fn may_be_met_by(&self, all: &[Macro]) -> bool {
        let names: BTreeSet<_> = self.used.iter().map(Macro::name).collect();
        let needed = all.iter().filter(|flag| names.contains(flag.name()));
        needed.eq(&self.used)
    }

    /// The text that makes any use of an unused name an error.
    pub fn poison(&self) -> Vec<u8> {
        let line = |name: &Vec<u8>| [b"#pragma GCC poison ", &name[..], b"\n"].concat();
        self.unused.iter().flat_map(line).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(list: &str) -> Vec<Macro> {
        list.split(' ').map(|flag| Macro(flag.into())).collect()
    }

    #[test]
    fn a_used_macro_brings_those_that_its_value_names() {
        let all = flags("-DLAST=1 -DNEXT=LAST -DUSE -DUSED=(NEXT) -UGONE -D_OWN -DMINE=USED -DA$");
        let usage = MacroUse::guess(&all, &[b"USED".to_vec(), b"GONE".to_vec()].into());
        assert_eq!(
            usage.used,
            flags("-DLAST=1 -DNEXT=LAST -DUSED=(NEXT) -UGONE -D_OWN -DA$")
        );
        assert_eq!(
            usage.poison(),
            b"#pragma GCC poison MINE\n#pragma GCC poison USE\n"
        );
    }

    #[test]
    fn only_a_name_that_was_tried_may_differ() {
        let usage = MacroUse::guess(&flags("-DUSED=1 -DMINE=1"), &[b"USED".to_vec()].into());
        for (line, is_met, may_be) in [
            ("-DUSED=1", true, true),
            ("-DMINE=2 -DUSED=1", true, true),
            ("-DUSED=1 -DNEW", false, true),
            ("-DUSED=2", false, false),
            ("-DMINE=1", false, false),
        ] {
            let all = flags(line);
            assert_eq!(
                (usage.are_met_by(&all), usage.may_be_met_by(&all)),
                (is_met, may_be),
                "{line}"
            );
        }
    }
}
