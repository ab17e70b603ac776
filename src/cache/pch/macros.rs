//! Which `-D` and `-U` flags matter to a precompiled header: those whose name occurs in its text.
//!
//! clang does not check this. It accepts a header that was built without a macro which would have
//! changed it, such as `CUDA_API_PER_THREAD_DEFAULT_STREAM`.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use serde::{Deserialize, Serialize};

use crate::cache::scan::{is_word, split_word};

/// The words of some text, as sorted hashes. A collision only makes one more macro matter.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Vocabulary(Vec<u32>);

/// FNV-1a, which unlike the standard library's hash is the same in every build.
fn hash(word: &[u8]) -> u32 {
    word.iter().fold(0x811c_9dc5, |hash, &byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word(byte))
        .filter(|word| !word.is_empty())
}

impl Vocabulary {
    pub fn of(texts: impl IntoIterator<Item = Vec<u8>>) -> Self {
        let mut hashes = std::collections::HashSet::new();
        texts
            .into_iter()
            .for_each(|text| hashes.extend(words(&text).map(hash)));
        let mut sorted = Vec::from_iter(hashes);
        sorted.sort_unstable();
        Self(sorted)
    }

    pub fn has(&self, word: &[u8]) -> bool {
        self.0.binary_search(&hash(word)).is_ok()
    }
}

/// A `-D` or `-U` flag, as one word.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Macro(pub OsString);

impl Macro {
    fn name_and_value(&self) -> (&[u8], &[u8]) {
        split_word(self.0.as_bytes().get(2..).unwrap_or_default())
    }

    /// What follows `-D`.
    pub fn definition(&self) -> Option<&OsStr> {
        self.0.as_bytes().strip_prefix(b"-D").map(OsStr::from_bytes)
    }

    /// The implementation's own names, which its headers also put together with `##`.
    pub fn is_reserved(&self) -> bool {
        self.name_and_value().0.starts_with(b"_")
    }
}

/// The macros that text with these vocabularies can see, directly or through another's value.
pub fn that_matter(macros: &[Macro], vocabularies: &[&Vocabulary]) -> Vec<Macro> {
    let mut through_values = BTreeSet::new();
    loop {
        let matters = |flag: &&Macro| {
            let name = flag.name_and_value().0;
            flag.is_reserved()
                || through_values.contains(name)
                || vocabularies.iter().any(|words| words.has(name))
        };
        let found: Vec<&Macro> = macros.iter().filter(matters).collect();
        let known = through_values.len();
        through_values.extend(found.iter().flat_map(|flag| words(flag.name_and_value().1)));
        if through_values.len() == known {
            return found.into_iter().cloned().collect();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_macro_matters_if_the_text_can_reach_it() {
        let flags = |list: &str| {
            list.split(' ')
                .map(|flag| Macro(flag.into()))
                .collect::<Vec<_>>()
        };
        let text = Vocabulary::of([b"#if USED+F(1) // GONE".to_vec()]);
        let all =
            flags("-DLAST=1 -DNEXT=LAST -DUSE -DUSED=(NEXT) -DF(x)=x -UGONE -D_OWN -DMINE=USED");
        assert_eq!(
            that_matter(&all, &[&text]),
            flags("-DLAST=1 -DNEXT=LAST -DUSED=(NEXT) -DF(x)=x -UGONE -D_OWN")
        );
    }
}
