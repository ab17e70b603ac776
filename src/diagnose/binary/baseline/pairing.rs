//! Which kernel of the new build is which of the old.
//!
//! A name is not enough: several units can each have a `static` kernel of one name. Such namesakes
//! are paired only on evidence. Without any, they are reported as gone and added.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use super::build::{UnitKernel, hash_of};
use crate::binary::{source_in, without_ids};

/// The kernels of both builds that have one name, once module ids are taken out of it.
#[derive(Debug, Default)]
pub struct Namesakes<'a> {
    /// Each kernel that both builds have, as it was and as it is.
    pub pairs: Vec<[UnitKernel<'a>; 2]>,
    /// Those that only the old build has, and those that only the new one has.
    pub unpaired: [Vec<UnitKernel<'a>>; 2],
}

/// Pairs the kernels of the old and the new build.
pub fn pair<'a>(builds: [Vec<UnitKernel<'a>>; 2]) -> impl Iterator<Item = Namesakes<'a>> {
    let mut by_name: BTreeMap<Cow<str>, Namesakes> = BTreeMap::new();
    for (side, kernels) in builds.into_iter().enumerate() {
        for kernel in kernels {
            let namesakes = by_name.entry(without_ids(kernel.copy.symbol)).or_default();
            namesakes.unpaired[side].push(kernel);
        }
    }
    let groups = by_name.into_values().flat_map(Namesakes::split_by_unit);
    groups.map(Namesakes::paired)
}

impl Namesakes<'_> {
    /// A kernel whose symbol names its source belongs to that source alone.
    fn split_by_unit(self) -> Vec<Self> {
        let source = |kernel: &UnitKernel| source_in(kernel.copy.symbol);
        if self
            .unpaired
            .iter()
            .flatten()
            .any(|it| source(it).is_none())
        {
            return vec![self];
        }
        let mut by_source: BTreeMap<_, Self> = BTreeMap::new();
        for (side, kernels) in self.unpaired.into_iter().enumerate() {
            for kernel in kernels {
                by_source.entry(source(&kernel)).or_default().unpaired[side].push(kernel);
            }
        }
        by_source.into_values().collect()
    }

    /// Pairs by the strongest evidence first.
    fn paired(mut self) -> Self {
        self.pair_unique(|it| Some(hash_of((it.places[0], it.neighbours, it.copy.symbol))));
        for place in 0..3 {
            self.pair_unique(|it| Some(hash_of((it.places[place], source(it), it.neighbours))));
            self.pair_unique(|it| Some(hash_of((it.places[place], source(it)))));
            self.pair_unique(|it| Some(hash_of((it.places[place], it.neighbours))));
        }
        self.pair_unique(|it| source(it).map(hash_of));
        self.pair_unique(|it| Some(it.neighbours));
        self.pair_where(|it| Some(measures(it)), |_| true);
        self.pair_where(|_| Some(0), order_is_of_no_account);
        self
    }

    /// Pairs the kernels whose `key` no other on their side has.
    fn pair_unique(&mut self, key: impl Fn(&UnitKernel) -> Option<u64>) {
        self.pair_where(key, |[old, new]| old.len() == 1 && new.len() == 1);
    }

    /// Groups the unpaired kernels by `key`, and pairs those of each group that `is_sure`, in order.
    fn pair_where(
        &mut self,
        key: impl Fn(&UnitKernel) -> Option<u64>,
        is_sure: impl Fn(&[Vec<UnitKernel>; 2]) -> bool,
    ) {
        if self.unpaired.iter().any(Vec::is_empty) {
            return;
        }
        let mut indices = HashMap::new();
        let mut groups: Vec<[Vec<UnitKernel>; 2]> = Vec::new();
        for side in 0..2 {
            for kernel in std::mem::take(&mut self.unpaired[side]) {
                let Some(key) = key(&kernel) else {
                    self.unpaired[side].push(kernel);
                    continue;
                };
                let index = *indices.entry(key).or_insert(groups.len());
                groups.resize_with(indices.len(), Default::default);
                groups[index][side].push(kernel);
            }
        }
        for group in groups {
            let count = group[0].len().min(group[1].len()) * usize::from(is_sure(&group));
            let [mut old, mut new] = group;
            let pairs = old.drain(..count).zip(new.drain(..count));
            self.pairs.extend(pairs.map(<[_; 2]>::from));
            self.unpaired[0].extend(old);
            self.unpaired[1].extend(new);
        }
    }
}

/// Whether every way to pair these gives the same changes: the kernels of one side are all alike,
/// and enough to go round.
fn order_is_of_no_account([old, new]: &[Vec<UnitKernel>; 2]) -> bool {
    let serves = |side: &[UnitKernel], other: &[UnitKernel]| {
        side.len() >= other.len()
            && side
                .windows(2)
                .all(|it| measures(&it[0]) == measures(&it[1]))
    };
    serves(old, new) || serves(new, old)
}

/// The source's name as a module id would have it, which is the same in every checkout.
fn source(kernel: &UnitKernel) -> Option<String> {
    let name = kernel.source.as_deref()?.rsplit('/').next()?;
    Some(name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

fn measures(kernel: &UnitKernel) -> u64 {
    let each = (kernel.copy.code()).map(|code| hash_of((code.target, code.size, code.resources)));
    each.fold(0, u64::wrapping_add)
}
