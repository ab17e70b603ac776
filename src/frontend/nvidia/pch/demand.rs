//! Which prefix is worth building: one that earlier compiles with the same flags would have used.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::cuts::Cut;

/// How many sources, and how many built prefixes, are remembered.
const MOST_SOURCES: usize = 8;
const MOST_BUILT: usize = 32;

/// The start of a prefix's digest. It only guides a choice, so it need not be unique.
type Hint = u64;

fn hint(cut: &Cut) -> Hint {
    let bytes = cut.digest.as_bytes().first_chunk();
    bytes.copied().map_or(0, Hint::from_le_bytes)
}

/// A source's last host compile.
#[derive(Serialize, Deserialize)]
struct Compile {
    source: OsString,
    /// Its cuts. `None` if it printed messages, and so could not have used a prefix.
    cuts: Option<Vec<Hint>>,
    /// A prefix with which the source gets messages that it does not get without.
    unfit: Option<Hint>,
}

/// The latest host compiles with one set of flags, newest first.
#[derive(Default, Serialize, Deserialize)]
pub struct Demand {
    compiles: Vec<Compile>,
    built: Vec<Hint>,
}

impl Demand {
    pub fn had_messages(&self, source: &Path) -> bool {
        (self.compiles.iter()).any(|it| it.source == source && it.cuts.is_none())
    }

    pub fn is_unfit(&self, source: &Path, cut: &Cut) -> bool {
        (self.compiles.iter()).any(|it| it.source == source && it.unfit == Some(hint(cut)))
    }

    /// The longest prefix that this source's last compile had too, or else two other sources. A build
    /// costs as much as two compiles, and a header that is being edited never gives the same text twice.
    /// A source that has a longer prefix already has no use for this one.
    pub fn wanted<'a>(&self, source: &Path, cuts: &'a [Cut]) -> Option<&'a Cut> {
        let shared = |compile: &Compile| {
            let pairs = compile.cuts.iter().flatten().zip(cuts);
            pairs
                .take_while(|(theirs, ours)| **theirs == hint(ours))
                .count()
        };
        let (own, others): (Vec<_>, Vec<_>) =
            self.compiles.iter().partition(|it| it.source == source);
        let unserved = others.into_iter().filter_map(|other| {
            let mut longer = other.cuts.iter().flatten().skip(shared(other));
            (!longer.any(|cut| self.built.contains(cut))).then(|| shared(other))
        });
        let mut others = Vec::from_iter(unserved);
        others.sort_unstable();
        let count = own
            .into_iter()
            .map(shared)
            .chain(others.into_iter().rev().nth(1))
            .max()?;
        cuts[..count].last()
    }

    /// The cuts whose prefixes have been built, longest first.
    pub fn built<'a>(&self, cuts: &'a [Cut]) -> impl Iterator<Item = &'a Cut> {
        cuts.iter()
            .rev()
            .filter(|cut| self.built.contains(&hint(cut)))
    }

    pub fn note_built(&mut self, cut: &Cut) {
        self.built.retain(|built| *built != hint(cut));
        self.built.insert(0, hint(cut));
        self.built.truncate(MOST_BUILT);
    }

    pub fn note_compile(
        &mut self,
        source: &Path,
        cuts: &[Cut],
        had_messages: bool,
        unfit: Option<&Cut>,
    ) {
        let earlier = self
            .compiles
            .iter()
            .find(|earlier| earlier.source == source);
        let compile = Compile {
            source: source.into(),
            cuts: (!had_messages).then(|| cuts.iter().map(hint).collect()),
            unfit: unfit
                .map(hint)
                .or(earlier.and_then(|earlier| earlier.unfit)),
        };
        self.compiles.retain(|earlier| earlier.source != source);
        self.compiles.insert(0, compile);
        self.compiles.truncate(MOST_SOURCES);
    }
}

#[cfg(test)]
mod tests {
    use super::super::cuts::Cuts;
    use super::*;

    /// The cuts of a text that has one large header, and then a small one for each letter.
    fn cuts(letters: &str) -> Vec<Cut> {
        let headers = letters.chars().map(|it| format!("# 1 \"h\"\nint {it};\n"));
        let (large, small) = (" ".repeat(2 << 20), String::from_iter(headers));
        let text = format!("# 1 \"k\"\n{large}\n{small}# 1 \"k\"\n");
        Cuts::of(text.as_bytes()).unwrap().all
    }

    #[test]
    fn sources_with_a_longer_prefix_do_not_ask_for_a_shorter_one() {
        let (common, odd, mut demand) = (cuts("ab"), cuts("ax"), Demand::default());
        let wanted = |demand: &Demand| Some(demand.wanted("3".as_ref(), &odd)?.offset);
        for source in ["1", "2"] {
            assert_eq!(wanted(&demand), None);
            demand.note_compile(source.as_ref(), &common, false, None);
        }
        assert_eq!(wanted(&demand), Some(odd[1].offset));
        demand.note_built(&common[2]);
        assert_eq!(wanted(&demand), None);
    }
}
